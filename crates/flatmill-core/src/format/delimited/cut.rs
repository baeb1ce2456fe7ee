//! Cuts rows into cells, and judges the rows that have too few or too many.

use std::ops::Range;

use super::input::DelimitedInput;
use super::scan::{Quotes, scan};
use super::settings::{RowType, USUAL_DELIMITERS};
use super::syntax::CellSpan;
use crate::blocks::{Block, BlockProblem, Cell, Grid, Role, shown_value};
use crate::job::Action;
use crate::problem::show::{Quoted, counted};
use crate::problem::{Cause, Kind};
use crate::vector::tuned;

pub(super) fn cut(
    input: &DelimitedInput,
    row_type: &RowType<usize>,
    block: &mut Block,
    rows: &[u32],
    problems: &mut Vec<BlockProblem>,
) -> Grid {
    let stride = Grid::stride(rows.len());
    let cells = vec![Cell::default(); stride * row_type.columns.len()];
    let (Some(&first), Some(&last)) = (rows.first(), rows.last()) else { return Grid::of_columns(cells, stride, 0) };
    let spanned = block.records[first as usize].start as usize..block.records[last as usize].end as usize;
    let read_fields = row_type
        .columns
        .iter()
        .enumerate()
        .filter_map(|(field, &column)| Some(ReadField { first_cell: field * stride, column: column? }));
    let mut cutter = RowCutter {
        input,
        row_type,
        read_fields: read_fields.collect(),
        bytes: &mut block.bytes,
        cells,
        problems,
        starts: Vec::new(),
        spans: Vec::new(),
        forbidden: Vec::new(),
        scratch: Vec::new(),
    };
    let all_utf8 = cutter.is_utf8_already(spanned);
    let records = &block.records;
    let role = block.role;
    tuned(
        #[inline(always)]
        || {
            for (row, &index) in rows.iter().enumerate() {
                let record = &records[index as usize];
                if role == Role::Header && input.heading_lines.contains(&record.line) {
                    continue;
                }
                let raw = input.readable(cutter.bytes, record);
                cutter.forbidden.clear();
                let text = if all_utf8 || cutter.is_utf8_already(raw.clone()) { raw } else { cutter.decode(raw) };
                if record.long {
                    cutter.cut_long_row(text, row, index);
                } else if !cutter.forbidden.is_empty() || !cutter.cut_usual_row(text.clone(), row) {
                    cutter.cut_any_row(text.clone(), row);
                    cutter.judge(text, index);
                }
            }
        },
    );
    Grid::of_columns(cutter.cells, stride, rows.len())
}

/// A field that is read from a column, and not computed.
#[derive(Clone, Copy)]
struct ReadField {
    /// The index in the grid's cells of its cell in the first row.
    first_cell: usize,
    column: usize,
}

struct RowCutter<'a> {
    input: &'a DelimitedInput,
    row_type: &'a RowType<usize>,
    read_fields: Vec<ReadField>,
    /// The block's bytes. Text that had to be decoded or unquoted is appended to them.
    bytes: &'a mut Vec<u8>,
    cells: Vec<Cell>,
    problems: &'a mut Vec<BlockProblem>,
    /// Where each cell of a usual row starts, and then where one more cell would start.
    starts: Vec<u32>,
    /// The cells of a row that is not usual.
    spans: Vec<CellSpan>,
    /// Offsets in the row's text of the characters that stand for forbidden bytes.
    forbidden: Vec<usize>,
    scratch: Vec<u8>,
}

impl RowCutter<'_> {
    /// Whether these bytes are UTF-8 as they stand.
    fn is_utf8_already(&self, raw: Range<usize>) -> bool {
        match (self.input.measure.encoding, &self.bytes[raw]) {
            (encoding, raw) if encoding.is_utf8() => simdutf8::basic::from_utf8(raw).is_ok(),
            (encoding, raw) => encoding.is_ascii_compatible() && raw.is_ascii(),
        }
    }

    fn decode(&mut self, raw: Range<usize>) -> Range<usize> {
        self.scratch.clear();
        self.input.measure.encoding.decode(&self.bytes[raw], &mut self.scratch, &mut self.forbidden);
        self.keep_scratch()
    }

    fn unquote(&mut self, cell: Range<usize>) -> Cell {
        self.scratch.clear();
        self.input.syntax.unquote(&self.bytes[cell], &mut self.scratch);
        Cell::new(self.keep_scratch())
    }

    /// Appends `scratch` to the block, and says where it is there.
    fn keep_scratch(&mut self) -> Range<usize> {
        self.bytes.extend_from_slice(&self.scratch);
        self.bytes.len() - self.scratch.len()..self.bytes.len()
    }

    /// Cuts a row that [`scan`] can read and that has the right number of cells. For any other it returns false.
    #[inline(always)]
    fn cut_usual_row(&mut self, text: Range<usize>, row: usize) -> bool {
        if self.starts.len() < text.len() + 2 {
            self.starts.resize(text.len() + 2, 0);
        }
        let starts = &mut self.starts[..];
        let mut count = 1;
        starts[0] = text.start as u32;
        let quotes = scan(
            &self.input.syntax,
            self.bytes,
            text.clone(),
            #[inline(always)]
            |window, mut delimiters| {
                let more = delimiters.count_ones() as usize;
                for start in &mut starts[count..count + more] {
                    *start = window as u32 + delimiters.trailing_zeros() + 1;
                    delimiters &= delimiters.wrapping_sub(1);
                }
                count += more;
            },
        );
        starts[count] = text.end as u32 + 1;
        let RowType { least_cells: least, most_cells: most, .. } = *self.row_type;
        // The cells past `most` are empty if they take one byte each, which is their delimiter.
        let fits = count >= least && (count <= most || (starts[count] - starts[most]) as usize == count - most);
        let Some(quotes) = quotes.filter(|_| fits) else { return false };
        let cells = &mut self.cells[row..];
        let bytes = &self.bytes[..];
        let quote = self.input.syntax.quote;
        for &ReadField { first_cell, column } in &self.read_fields {
            let start = starts[column];
            let len = starts[column + 1] - start - 1;
            let quoted = u32::from(quotes != Quotes::None && (len > 0) & (bytes.get(start as usize) == quote.as_ref()));
            cells[first_cell] = Cell { start: start + quoted, len: len - 2 * quoted };
        }
        if let (Quotes::Doubled, Some(quote)) = (quotes, quote) {
            self.undouble_quotes(row, quote);
        }
        true
    }

    /// Replaces each of a usual row's cells that holds doubled quotes with an unquoted copy.
    #[inline(always)]
    fn undouble_quotes(&mut self, row: usize, quote: u8) {
        for field in 0..self.read_fields.len() {
            let index = self.read_fields[field].first_cell + row;
            let inside = self.cells[index].range();
            if self.bytes[inside.clone()].contains(&quote) {
                self.cells[index] = self.unquote(inside.start - 1..inside.end + 1);
            }
        }
    }

    /// Cuts any row, a character at a time, and leaves its cells in `spans`.
    #[inline(never)]
    fn cut_any_row(&mut self, text: Range<usize>, row: usize) {
        self.spans.clear();
        self.spans.extend(self.input.syntax.spans(&self.bytes[text.clone()]));
        for field in 0..self.read_fields.len() {
            let ReadField { first_cell, column } = self.read_fields[field];
            self.cells[first_cell + row] = self.spans.get(column).copied().map_or(Cell::VOID, |span| {
                let first_forbidden = self.forbidden.get(self.forbidden.partition_point(|&at| at < span.start));
                let damaged = first_forbidden.is_some_and(|&at| at < span.closed);
                self.unquote(text.start + span.start..text.start + span.closed).damaged_if(damaged)
            });
        }
    }

    #[cold]
    fn cut_long_row(&mut self, text: Range<usize>, row: usize, record: u32) {
        let lines = &self.input.job.lines;
        let words = format!("the row is longer than the limit, {}", lines.max_length);
        let cause = Cause::Advised(Kind::LongLine, words.into(), "raise `max_line_length`".into());
        self.problems.push(BlockProblem::of_record(record, cause));
        match lines.on_long {
            Action::ReadPossible => self.cut_any_row(text, row),
            _ => self.read_fields.iter().for_each(|field| self.cells[field.first_cell + row] = Cell::VOID),
        }
    }

    /// Reports the first thing that is wrong with the row in `spans`.
    #[inline(never)]
    fn judge(&mut self, text: Range<usize>, record: u32) {
        let text = &self.bytes[text];
        let syntax = &self.input.syntax;
        let RowType { least_cells: least, most_cells: most, .. } = *self.row_type;
        let mut report = |value: Option<Range<usize>>, cause| {
            let value = value.map(|value| shown_value(&String::from_utf8_lossy(&text[value])));
            self.problems.push(BlockProblem { record, field: None, value, cause });
        };
        let mut spans = self.spans.iter().zip(1usize..);
        if let Some((span, column)) = spans.clone().find(|(span, _)| span.has_text_after_quote(text)) {
            let words = format!("text follows the closing quote in column {column}");
            let advice = "a quote inside a quoted cell must be doubled, or follow `escape`";
            report(Some(span.closed..span.end), Cause::Advised(Kind::ExtraData, words.into(), advice.into()));
        } else if self.spans.len() < least {
            let words = format!("the row has {}, and needs {least}", counted(self.spans.len() as u64, "cell"));
            let cause = match advice(self.input, text, Some(least)) {
                Some(advice) => Cause::Advised(Kind::ShortLine, words.into(), advice.into()),
                None => Cause::Said(Kind::ShortLine, words.into()),
            };
            report(None, cause);
        } else if let Some((span, column)) = spans.find(|&(span, at)| at > most && !syntax.is_blank_cell(text, *span)) {
            let words = format!(
                "is in column {column}, past the last, {most}; a cell that holds {} must start with a quote",
                Quoted(&syntax.delimiter),
            );
            let cause = match advice(self.input, text, None) {
                Some(advice) => Cause::Advised(Kind::ExtraData, format!("a value {words}").into(), advice.into()),
                None => Cause::Value(Kind::ExtraData, words.into()),
            };
            report(Some(span.start..span.end), cause);
        }
    }
}

/// The key that is likely to blame for a row's number of cells. If it has too few, `needed` is how many it needs.
fn advice(input: &DelimitedInput, row: &[u8], needed: Option<usize>) -> Option<String> {
    let mut cells = input.syntax.spans(row).map(|span| &row[span.value()]);
    if cells.any(|cell| input.syntax.has_bare_line_end(cell)) {
        return Some("it holds a line end of another kind, so check `line_separator`".into());
    }
    let needed = needed?;
    let other = USUAL_DELIMITERS.into_iter().find(|&other| input.job.syntax(other).spans(row).count() >= needed)?;
    Some(format!("it has enough with `delimiter = {:?}`", other.to_string()))
}
