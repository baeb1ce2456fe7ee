//! Cuts rows into cells, and judges the rows that have too few or too many.

use std::ops::Range;

use super::marks::Span;
use super::scan::{Quotes, scan};
use super::{Columns, RowType, USUAL};
use crate::blocks::{Block, BlockProblem, Cell, Grid, Role};
use crate::job::Action;
use crate::problem::show::{Quoted, counted, first_chars};
use crate::problem::{Cause, Hint, Kind};
use crate::vector::tuned;

pub(super) fn cut(
    input: &Columns,
    layout: &RowType<usize>,
    block: &mut Block,
    rows: &[u32],
    problems: &mut Vec<BlockProblem>,
) -> Grid {
    let stride = Grid::stride(rows.len());
    let cells = vec![Cell::default(); stride * layout.columns.len()];
    let (Some(&first), Some(&last)) = (rows.first(), rows.last()) else { return Grid::of_columns(cells, stride, 0) };
    let spanned = block.records[first as usize].start as usize..block.records[last as usize].end as usize;
    let read = layout.columns.iter().enumerate().filter_map(|(field, column)| Some((field * stride, (*column)?)));
    let (starts, spans, bad, scratch) = Default::default();
    let bytes = &mut block.bytes;
    let mut cutter =
        RowCutter { input, layout, read: read.collect(), bytes, cells, problems, starts, spans, bad, scratch };
    let all_text = cutter.is_text(spanned);
    let (records, role) = (&block.records, block.role);
    tuned(
        #[inline(always)]
        || {
            for (row, &index) in rows.iter().enumerate() {
                let record = &records[index as usize];
                if role == Role::Header && input.heading_lines.contains(&record.line) {
                    continue;
                }
                let raw = input.readable(cutter.bytes, record);
                cutter.bad.clear();
                let text = if all_text || cutter.is_text(raw.clone()) { raw } else { cutter.decode(raw) };
                if record.long {
                    cutter.long_row(text, row, index);
                } else if !cutter.bad.is_empty() || !cutter.usual_row(text.clone(), row) {
                    cutter.any_row(text.clone(), row);
                    cutter.judge(text, index);
                }
            }
        },
    );
    Grid::of_columns(cutter.cells, stride, rows.len())
}

struct RowCutter<'a> {
    input: &'a Columns,
    layout: &'a RowType<usize>,
    /// For each field that is read, where its cells start in `cells`, and its column.
    read: Vec<(usize, usize)>,
    bytes: &'a mut Vec<u8>,
    cells: Vec<Cell>,
    problems: &'a mut Vec<BlockProblem>,
    /// Where each cell of a usual row starts, and where one more would.
    starts: Vec<u32>,
    spans: Vec<Span>,
    /// Offsets in the row's text of the characters that stand for forbidden bytes.
    bad: Vec<usize>,
    scratch: Vec<u8>,
}

impl RowCutter<'_> {
    /// Whether these bytes are UTF-8 as they stand.
    fn is_text(&self, raw: Range<usize>) -> bool {
        match (self.input.measure.encoding, &self.bytes[raw]) {
            (encoding, raw) if encoding.is_utf8() => simdutf8::basic::from_utf8(raw).is_ok(),
            (encoding, raw) => encoding.is_ascii_compatible() && raw.is_ascii(),
        }
    }

    fn decode(&mut self, raw: Range<usize>) -> Range<usize> {
        self.scratch.clear();
        self.input.measure.encoding.decode(&self.bytes[raw], &mut self.scratch, &mut self.bad);
        self.keep_scratch()
    }

    fn unquote(&mut self, cell: Range<usize>) -> Cell {
        self.scratch.clear();
        self.input.marks.unquote(&self.bytes[cell], &mut self.scratch);
        Cell::new(self.keep_scratch())
    }

    fn keep_scratch(&mut self) -> Range<usize> {
        self.bytes.extend_from_slice(&self.scratch);
        self.bytes.len() - self.scratch.len()..self.bytes.len()
    }

    /// Takes a row in which nothing is wrong or rare, or else returns false.
    #[inline(always)]
    fn usual_row(&mut self, text: Range<usize>, row: usize) -> bool {
        if self.starts.len() < text.len() + 2 {
            self.starts.resize(text.len() + 2, 0);
        }
        let (starts, mut count) = (&mut self.starts[..], 1);
        starts[0] = text.start as u32;
        let quotes = scan(
            &self.input.marks,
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
        let (least, most) = (self.layout.least, self.layout.most);
        let fits = count >= least && (count <= most || (starts[count] - starts[most]) as usize == count - most);
        let (Some(quotes), true) = (quotes, fits) else { return false };
        let (cells, bytes, quote) = (&mut self.cells[row..], &self.bytes[..], self.input.marks.quote);
        for &(place, column) in &self.read {
            let (start, len) = (starts[column], starts[column + 1] - starts[column] - 1);
            let quoted = u32::from(quotes != Quotes::None && (len > 0) & (bytes.get(start as usize) == quote.as_ref()));
            cells[place] = Cell { start: start + quoted, len: len - 2 * quoted };
        }
        if let (Quotes::Doubled, Some(quote)) = (quotes, quote) {
            for field in 0..self.read.len() {
                let place = self.read[field].0 + row;
                let inside = self.cells[place].range();
                if self.bytes[inside.clone()].contains(&quote) {
                    self.cells[place] = self.unquote(inside.start - 1..inside.end + 1);
                }
            }
        }
        true
    }

    #[inline(never)]
    fn any_row(&mut self, text: Range<usize>, row: usize) {
        self.spans.clear();
        self.spans.extend(self.input.marks.spans(&self.bytes[text.clone()]));
        for field in 0..self.read.len() {
            let (place, column) = self.read[field];
            self.cells[place + row] = self.spans.get(column).copied().map_or(Cell::VOID, |span| {
                let first_bad = self.bad.get(self.bad.partition_point(|&at| at < span.start));
                let damaged = first_bad.is_some_and(|&at| at < span.closed);
                self.unquote(text.start + span.start..text.start + span.closed).damaged_if(damaged)
            });
        }
    }

    #[cold]
    fn long_row(&mut self, text: Range<usize>, row: usize, record: u32) {
        let lines = &self.input.job.lines;
        let words = format!("the row is longer than `max_line_length`, {}; raise it", lines.max_length);
        self.problems.push(BlockProblem {
            record,
            field: None,
            value: None,
            cause: Cause::Said(Kind::LongLine, words.into()),
        });
        match lines.on_long {
            Action::ReadPossible => self.any_row(text, row),
            _ => self.read.iter().for_each(|&(place, _)| self.cells[place + row] = Cell::VOID),
        }
    }

    /// Reports the first thing that is wrong with the row in `spans`.
    #[inline(never)]
    fn judge(&mut self, text: Range<usize>, record: u32) {
        let (text, marks, RowType { least, most, .. }) = (&self.bytes[text], &self.input.marks, self.layout);
        let mut report = |value: Option<Range<usize>>, cause| {
            let value = value.map(|value| first_chars(&String::from_utf8_lossy(&text[value]), 1000).into());
            self.problems.push(BlockProblem { record, field: None, value, cause });
        };
        let mut spans = self.spans.iter().zip(1usize..);
        if let Some((span, column)) = spans.clone().find(|(span, _)| span.has_stray(text)) {
            let words = format!(
                "follows the closing quote in column {column}; a quote inside a quoted cell must be doubled, or follow \
                 `escape`"
            );
            report(Some(span.closed..span.end), Cause::Value(Kind::ExtraData, words.into()));
        } else if self.spans.len() < *least {
            let (found, hint) = (counted(self.spans.len() as u64, "cell"), hint(self.input, text, *least));
            let words = format!("the row has {found}, and needs {least}{hint}");
            report(None, Cause::Said(Kind::ShortLine, words.into()));
        } else if let Some((span, column)) = spans.find(|&(span, at)| at > *most && !marks.is_vacant(text, *span)) {
            let words = format!(
                "is in column {column}, past the last, {most}; a cell that holds {} must start with a quote{}",
                Quoted(&marks.delimiter),
                hint(self.input, text, usize::MAX)
            );
            report(Some(span.start..span.end), Cause::Value(Kind::ExtraData, words.into()));
        }
    }
}

/// The likely reason that a row does not have `wanted` cells.
fn hint(input: &Columns, row: &[u8], wanted: usize) -> String {
    let mut cells = input.marks.spans(row).map(|span| &row[span.value()]);
    if cells.any(|cell| !input.marks.is_quoted(cell) && memchr::memchr2(b'\r', b'\n', cell).is_some()) {
        return Hint::LineEnd.to_string();
    }
    let other = USUAL.into_iter().find(|&other| input.job.marks(other).spans(row).count() >= wanted);
    other.map_or(String::new(), |other| format!("; it has enough with `delimiter = {:?}`", other.to_string()))
}
