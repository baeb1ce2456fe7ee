//! Delimited input. Framing joins physical lines into rows, and workers cut the rows into cells.

mod cut;
mod dialect;
mod framer;
mod heading;
mod join;
mod marks;
mod plan;
mod repeated;
mod respell;
mod scan;

use std::ops::Range;
use std::sync::Arc;

pub use marks::Marks;
pub use plan::Definition;

use crate::blocks::{Block, BlockProblem, Cutter, Explainer, Grid, Record, VALUE_SEPARATOR, WhenTester};
use crate::format::lines::{LineCopier, Lines, Measure};
use crate::format::{Format, Framer, FramerSettings};
use crate::job::Column;
use crate::layout::TextTest;
use crate::problem::Kind;

/// The delimiters that are tried where a job names none.
pub const USUAL: [char; 4] = [',', ';', '\t', '|'];

/// What a job says of its delimited inputs.
pub struct Delimited {
    pub lines: Lines,
    pub delimiter: Option<char>,
    pub quote: Option<u8>,
    pub escape: Option<u8>,
    pub header: bool,
    /// Whether the job says so itself.
    pub header_is_stated: bool,
    /// Whether `header_lines` says where the heading row is.
    pub heading_is_placed: bool,
    /// One for each record type.
    pub layouts: Vec<RowType<Column>>,
}

/// A record type, whose columns are the job's until an input's headings make them places from 0.
pub struct RowType<C> {
    /// One for each field. A computed field has none.
    pub columns: Vec<Option<C>>,
    pub when: Vec<(C, Arc<TextTest>)>,
    /// A row has at least `least` cells, and only empty ones past `most`.
    pub least: usize,
    pub most: usize,
}

impl<C> RowType<C> {
    fn all_columns(&self) -> impl Iterator<Item = &C> {
        self.columns.iter().flatten().chain(self.when.iter().map(|(column, _)| column))
    }
}

impl Delimited {
    fn marks(&self, delimiter: char) -> Marks {
        Marks::new(delimiter, self.quote, self.escape)
    }
}

impl Format for Delimited {
    fn framer(self: Arc<Self>, FramerSettings { name, size, .. }: FramerSettings<'_>) -> Box<dyn Framer> {
        Box::new(framer::RowFramer::new(self, name, size))
    }
}

/// The cutter of one input.
struct Columns {
    job: Arc<Delimited>,
    measure: Measure,
    marks: Marks,
    layouts: Vec<RowType<usize>>,
    /// The lines that name the columns or the delimiter.
    heading_lines: Vec<u64>,
}

impl Columns {
    /// The part of a row that is read.
    fn readable(&self, bytes: &[u8], record: &Record) -> Range<usize> {
        let (raw, limit) = (record.content(), self.job.lines.max_length as usize);
        let len = record.long.then(|| self.measure.prefix(&bytes[raw.clone()], limit, true)).flatten();
        raw.start..len.map_or(raw.end, |len| raw.start + len)
    }
}

impl Cutter for Columns {
    fn when_tester<'a>(&'a self, block: &'a Block) -> WhenTester<'a> {
        let (mut decoded, mut value) = (Vec::new(), Vec::new());
        Box::new(move |record: &Record, record_type: usize| {
            let raw = &block.bytes[self.readable(&block.bytes, record)];
            let text = marks::legible(self.measure.encoding, raw, &mut decoded);
            self.layouts[record_type].when.iter().all(|(column, wanted)| {
                value.clear();
                if let Some(span) = self.marks.spans(text).nth(*column) {
                    self.marks.unquote(&text[span.value()], &mut value);
                }
                wanted.passes(&String::from_utf8_lossy(&value))
            })
        })
    }

    fn cut(&self, block: &mut Block, record_type: usize, rows: &[u32], problems: &mut Vec<BlockProblem>) -> Grid {
        cut::cut(self, &self.layouts[record_type], block, rows, problems)
    }
}

impl LineCopier for Columns {
    fn respell(&self, block: &Block, record: &Record, values: &[(usize, &str)]) -> Result<Vec<u8>, String> {
        respell::respell(self, block, record, values)
    }

    /// A spreadsheet may change the delimiter and the quotes, and add empty cells.
    fn line_essence(&self, block: &Block, record: &Record) -> String {
        let text = block.text(record);
        let value = |span: marks::Span| {
            let mut value = Vec::new();
            self.marks.unquote(&text.as_bytes()[span.start..span.end], &mut value);
            String::from_utf8_lossy(&value).trim().replace('\r', "")
        };
        let values: Vec<_> = self.marks.spans(text.as_bytes()).map(value).collect();
        values.join(VALUE_SEPARATOR).trim_end_matches(VALUE_SEPARATOR).into()
    }
}

impl Explainer for Columns {
    fn mark(&self, block: &Block, problem: &BlockProblem) -> Range<usize> {
        let record = &block.records[problem.record as usize];
        let (text, layout) = (block.text(record), self.layouts.get(usize::from(record.record_type)));
        let (text, end) = (text.as_bytes(), text.len());
        let cell = |column: usize| self.marks.spans(text).nth(column).map_or(end..end, |span| span.start..span.end);
        match (layout, problem.field, problem.cause.kind()) {
            (Some(layout), Some(field), _) => layout.columns[field as usize].map_or(0..end, cell),
            (Some(layout), None, Kind::ExtraData) => match self.marks.spans(text).find(|span| span.has_stray(text)) {
                Some(span) => span.closed..span.end,
                None => cell(layout.most).start..end,
            },
            (_, _, Kind::ShortLine) => end..end,
            _ => 0..end,
        }
    }
}
