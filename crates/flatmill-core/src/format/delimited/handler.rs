//! What the later stages of a run ask of a block of rows: testing `when`, cutting, copying and pointing at problems.

use std::ops::Range;

use super::input::DelimitedInput;
use super::syntax::{CellSpan, CellState, as_utf8};
use super::{cut, respell};
use crate::blocks::{Block, BlockProblem, Cutter, Explainer, Grid, Record, VALUE_SEPARATOR, WhenTester};
use crate::format::lines::LineCopier;
use crate::problem::Kind;

impl Cutter for DelimitedInput {
    fn when_tester<'a>(&'a self, block: &'a Block) -> WhenTester<'a> {
        let mut decoded = Vec::new();
        let mut value = Vec::new();
        Box::new(move |record: &Record, record_type: usize| {
            let raw = &block.bytes[self.readable(&block.bytes, record)];
            let text = as_utf8(self.measure.encoding, raw, &mut decoded);
            self.row_types[record_type].when.iter().all(|(column, wanted)| {
                value.clear();
                if let Some(span) = self.syntax.spans(text).nth(*column) {
                    self.syntax.unquote(&text[span.value()], &mut value);
                }
                wanted.passes(&String::from_utf8_lossy(&value))
            })
        })
    }

    fn cut(&self, block: &mut Block, record_type: usize, rows: &[u32], problems: &mut Vec<BlockProblem>) -> Grid {
        cut::cut(self, &self.row_types[record_type], block, rows, problems)
    }
}

impl LineCopier for DelimitedInput {
    fn respell(&self, block: &Block, record: &Record, values: &[(usize, &str)]) -> Result<Vec<u8>, String> {
        respell::respell(self, block, record, values)
    }

    fn check_corrected(&self, _: &Block, content: &[u8], _: bool) -> Result<(), String> {
        let mut decoded = Vec::new();
        let row = as_utf8(self.measure.encoding, content, &mut decoded);
        if self.syntax.state_after(CellState::Start, row).past_line_end().is_some() {
            return Err("the row has a quote that is not closed, or ends in an escape".into());
        }
        let is_blank = self.syntax.spans(row).all(|span| self.syntax.is_blank_cell(row, span));
        self.job.lines.check_line(self.measure, content, is_blank)
    }

    /// The values alone, since a spreadsheet may change the delimiter and the quotes, and add empty cells.
    fn line_essence(&self, block: &Block, record: &Record) -> String {
        let text = block.text(record);
        let value = |span: CellSpan| {
            let mut value = Vec::new();
            self.syntax.unquote(&text.as_bytes()[span.start..span.end], &mut value);
            String::from_utf8_lossy(&value).trim().replace('\r', "")
        };
        let values: Vec<_> = self.syntax.spans(text.as_bytes()).map(value).collect();
        values.join(VALUE_SEPARATOR).trim_end_matches(VALUE_SEPARATOR).into()
    }
}

impl Explainer for DelimitedInput {
    fn heading(&self, _: &Block, record_type: usize, field: usize) -> Option<String> {
        let column = (*self.row_types.get(record_type)?.columns.get(field)?)?;
        Some(self.headings.get(column)?.trim().to_owned())
    }

    fn mark(&self, block: &Block, problem: &BlockProblem) -> Range<usize> {
        let record = &block.records[problem.record as usize];
        let row_type = self.row_types.get(usize::from(record.record_type));
        let text = block.text(record);
        let text = text.as_bytes();
        let end = text.len();
        let cell = |column: usize| self.syntax.spans(text).nth(column).map_or(end..end, |span| span.start..span.end);
        match (row_type, problem.field, problem.cause.kind()) {
            (Some(row_type), Some(field), _) => row_type.columns[field as usize].map_or(0..end, cell),
            (Some(row_type), None, Kind::ExtraData) => {
                match self.syntax.spans(text).find(|span| span.has_text_after_quote(text)) {
                    Some(span) => span.closed..span.end,
                    None => cell(row_type.most_cells).start..end,
                }
            }
            (_, _, Kind::ShortLine) => end..end,
            _ => 0..end,
        }
    }
}
