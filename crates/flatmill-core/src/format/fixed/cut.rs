//! Cuts lines into cells, and judges the lines whose length is wrong.

use std::ops::Range;

use super::bulk_bytes::ByteBulk;
use super::bulk_utf8::Utf8Bulk;
use super::line_text::{LineText, is_continuation};
use super::neighbours::{ExpectedLength, MeasuredLine};
use super::settings::{Fixed, LineType};
use crate::blocks::{Block, BlockProblem, Cell, Grid, Record, shown_value};
use crate::job::Action;
use crate::layout::{FieldPositions, LineLayout, Slot, Truncation};
use crate::problem::show::hex;
use crate::problem::{Cause, Hint, Kind, OddLine};

/// Cuts runs of usual lines in bulk, and the lines between those runs one by one.
pub(super) fn cut(
    fixed: &Fixed,
    record_type: usize,
    block: &mut Block,
    rows: &[u32],
    problems: &mut Vec<BlockProblem>,
) -> Grid {
    let line_type = &fixed.types[record_type];
    let layout = &line_type.layout;
    let expected_length = fixed.expected_lengths.get(record_type).unwrap_or(&ExpectedLength::Ragged);
    let raw_starts = rows.iter().map(|&index| block.records[index as usize].start);
    let grid = Grid::new(layout.slots.clone(), rows.len()).with_stored(&layout.stored, raw_starts);
    let (Some(&first), Some(&last)) = (rows.first(), rows.last()) else { return grid };
    let spanned = block.records[first as usize].start as usize..block.records[last as usize].end as usize;
    let mut line_text = LineText::new(fixed.measure(block), &block.bytes[spanned.clone()]);
    if line_text.all_utf8 && !line_text.all_ascii && fixed.lines.ends.is_counted() {
        // With no separator between them, the next record or a descriptor could complete a record's broken character.
        line_text.all_utf8 = have_whole_chars(block, rows, spanned.end);
    }
    let mut bulk = BulkCutter::choose(block, layout, &line_text, rows, spanned);
    let takes_in_bulk = expected_length.accepts_layout_length(layout);
    let mut cutter = LineCutter {
        fixed,
        line_type,
        layout,
        expected_length,
        bytes: &mut block.bytes,
        line_text,
        positions: FieldPositions::default(),
        grid,
        problems,
        record: 0,
    };
    let mut left = rows;
    loop {
        if takes_in_bulk {
            left = &left[bulk.take(cutter.bytes, &block.records, left, &mut cutter.grid)..];
        }
        let nth = rows.len() - left.len();
        let Some(&index) = left.split_off_first() else { break };
        cutter.record = index;
        cutter.cut_line(&block.records[index as usize], bulk.text_start(nth));
    }
    cutter.grid
}

/// Whether each of these records starts and ends between two characters. The block is valid UTF-8 up to `valid_end`.
fn have_whole_chars(block: &Block, rows: &[u32], valid_end: usize) -> bool {
    let is_boundary = |at: usize| at == valid_end || !is_continuation(block.bytes[at]);
    let mut contents = rows.iter().map(|&index| block.records[index as usize].content());
    contents.all(|content| is_boundary(content.start) && is_boundary(content.end))
}

/// The way in which a block's usual lines are taken.
enum BulkCutter {
    Utf8(Utf8Bulk),
    Bytes(ByteBulk),
    /// Every line must be cut on its own.
    None,
}

impl BulkCutter {
    /// `spanned` reaches from the start of the first of `rows` to the end of the last.
    fn choose(
        block: &mut Block,
        layout: &LineLayout,
        line_text: &LineText,
        rows: &[u32],
        spanned: Range<usize>,
    ) -> BulkCutter {
        let measure = line_text.measure;
        let suits_utf8 = line_text.all_ascii || (line_text.all_utf8 && !measure.counts_bytes() && !layout.open_ended);
        if suits_utf8 && layout.optional.is_empty() {
            BulkCutter::Utf8(Utf8Bulk::new(&block.bytes, spanned, line_text.all_ascii, layout.length))
        } else if !suits_utf8 && measure.counts_bytes() && measure.encoding.unit() == 1 {
            BulkCutter::Bytes(ByteBulk::new(block, measure.encoding, layout, rows))
        } else {
            BulkCutter::None
        }
    }

    /// Adds `rows` to the grid up to the first that is not usual, and says how many it added.
    #[inline(always)]
    fn take(&mut self, bytes: &[u8], records: &[Record], rows: &[u32], grid: &mut Grid) -> usize {
        match self {
            BulkCutter::Utf8(bulk) => bulk.take(records, rows, grid),
            BulkCutter::Bytes(bulk) => bulk.take(bytes, records, rows, grid),
            BulkCutter::None => 0,
        }
    }

    /// Where the `nth` line starts as text with one byte for each position, if that is known.
    #[inline(always)]
    fn text_start(&self, nth: usize) -> Option<usize> {
        if let BulkCutter::Bytes(bulk) = self { Some(bulk.text_starts[nth] as usize) } else { None }
    }
}

/// Cuts one line at a time.
struct LineCutter<'a> {
    fixed: &'a Fixed,
    line_type: &'a LineType,
    layout: &'a LineLayout,
    expected_length: &'a ExpectedLength,
    /// The block's bytes. Text that had to be decoded or padded is appended to them.
    bytes: &'a mut Vec<u8>,
    line_text: LineText,
    positions: FieldPositions,
    grid: Grid,
    problems: &'a mut Vec<BlockProblem>,
    /// The index in the block of the record that is being cut.
    record: u32,
}

impl LineCutter<'_> {
    #[inline(always)]
    fn cut_line(&mut self, record: &Record, text_start: Option<usize>) {
        if record.long {
            self.load_long_line(record, text_start);
            if self.fixed.lines.on_long != Action::ReadPossible {
                self.grid.push_cells(self.layout.slots.iter().map(|_| Cell::VOID));
                return;
            }
        } else {
            self.line_text.load(self.bytes, record.content(), text_start);
        }
        self.cut_loaded_line(record);
    }

    /// Loads as much of a long line as `max_line_length` allows, and reports it.
    #[cold]
    fn load_long_line(&mut self, record: &Record, text_start: Option<usize>) {
        let limit = self.fixed.lines.max_length;
        let mut raw = record.content();
        raw.end = raw.start + self.line_text.measure.offset_or_end(&self.bytes[raw.clone()], limit as usize);
        self.line_text.load(self.bytes, raw, text_start);
        let hint = if self.hint(self.layout.length) == Hint::LineEnd { Hint::LineEnd } else { Hint::None };
        self.report(None, Cause::LongLine { limit, hint });
    }

    fn cut_loaded_line(&mut self, record: &Record) {
        let LineCutter { line_type, layout, bytes, line_text, positions, .. } = self;
        positions.find(layout, |field, slot| {
            let cell = line_text.field(bytes, slot, layout.stored[field]);
            line_type.count(field, &bytes[cell.range()])
        });
        let (least, most) = positions.lengths(layout);
        let line = MeasuredLine {
            raw: &bytes[line_text.raw.clone()],
            measure: line_text.measure,
            layout,
            positions,
            length: line_text.len as u32,
            layout_end: least,
            unended: record.unended,
        };
        // A long line, or one with a wrong count of repetitions, has its problem already and is not judged by its
        // length.
        let odd = if record.long || positions.lost_from.is_some() { None } else { self.expected_length.judge(&line) };
        if line.length < least {
            let is_right_in_bytes = line.length < line.raw.len() as u32 && line.is_padded_in_other_unit(least);
            self.cut_short_line(least, odd, is_right_in_bytes)
        } else {
            self.cut_whole_line(most, odd)
        }
    }

    /// Cuts a line that reaches its layout's end. Past the length `expected` it may hold only padding,
    /// and nothing if the layout is exact.
    fn cut_whole_line(&mut self, expected: u32, mut odd: Option<OddLine>) {
        let found = self.line_text.len as u32;
        let layout = self.layout;
        if found > expected {
            let surplus = self.line_text.cell(self.bytes, expected as usize, usize::MAX);
            if layout.is_exact || !surplus.text(self.bytes).trim_matches([' ', '\0']).is_empty() {
                let hint = self.hint(expected);
                self.report(Some(surplus), Cause::ExtraData { found, expected, hint });
                // The line is not reported for extra data a second time.
                odd = odd.filter(|odd| odd.kind() != Kind::ExtraData);
            }
        }
        if let Some(odd) = odd {
            self.report_odd(odd);
        }
        if self.line_text.is_ascii && self.positions.is_full() {
            return self.grid.push_regular(self.line_text.text.clone());
        }
        self.grid.push_cells(layout.slots.iter().zip(&*layout.stored).map(|(&slot, &stored)| {
            match self.positions.slot(slot) {
                Some(slot) => self.line_text.field(self.bytes, slot, stored),
                None => absent_cell(&self.positions, slot),
            }
        }));
    }

    /// Cuts a line that ends before its layout does.
    fn cut_short_line(&mut self, expected: u32, odd: Option<OddLine>, is_right_in_bytes: bool) {
        let hint = match self.hint(expected) {
            Hint::Tab => Hint::Tab,
            _ if is_right_in_bytes => Hint::RightInBytes,
            hint => hint,
        };
        let problems_before = self.problems.len();
        let action = self.judge_short_line(expected, odd, hint);
        self.push_short_cells(expected, action);
        if self.problems.len() == problems_before {
            self.grid.padded_records.push(self.record);
        }
    }

    /// Reports a short line, and gives the action to take. `None` reads it as if it had only lost its trailing spaces.
    #[inline]
    fn judge_short_line(&mut self, expected: u32, odd: Option<OddLine>, hint: Hint) -> Option<Action> {
        // With either of these hints the fields have shifted, so padding the line would give wrong values.
        let is_shifted = matches!(hint, Hint::Tab | Hint::RightInBytes);
        let mut action = self.fixed.on_short.or((is_shifted || self.layout.is_exact).then_some(Action::Discard));
        if action.is_some() {
            self.report(None, Cause::ShortLine { found: self.line_text.len as u32, expected, hint });
        }
        // The line is not reported as short a second time.
        if let Some(odd) = odd.filter(|odd| action.is_none() || odd.kind() != Kind::ShortLine) {
            self.report_odd(odd);
            if odd.kind() == Kind::ShortLine {
                action = Some(Action::Discard);
            }
        }
        action
    }

    /// Adds the cells of a short line to the grid.
    /// With no action, it reports each value that the line's end may have cut.
    #[inline]
    fn push_short_cells(&mut self, expected: u32, action: Option<Action>) {
        let len = self.line_text.len;
        let layout = self.layout;
        let cells = layout.slots.iter().zip(&layout.truncations).enumerate().map(|(field, (&slot, truncation))| {
            let Some(slot) = self.positions.slot(slot) else { return absent_cell(&self.positions, slot) };
            let stored = layout.stored[field];
            let cell = self.line_text.field(self.bytes, slot, stored);
            let remains = &self.bytes[cell.range()];
            let mut report_cut_value = |hint| {
                let value = if stored { hex(remains) } else { cell.text(self.bytes).trim_start_matches(' ').into() };
                self.problems.push(BlockProblem {
                    record: self.record,
                    field: Some(field as u32),
                    value: Some(value.into()),
                    cause: Cause::ShortLine { found: len as u32, expected, hint },
                });
                Cell::VOID
            };
            match (action, truncation) {
                _ if slot.end() <= len => cell,
                (Some(Action::ReadPossible), _) if (slot.offset as usize) < len && !stored => cell,
                (Some(_), _) => Cell::VOID,
                (None, Truncation::MayLoseDigits) if remains.iter().any(u8::is_ascii_digit) => {
                    report_cut_value(Hint::CutValue)
                }
                (None, Truncation::LosesValue) if remains.iter().any(|&byte| stored || byte != b' ') => {
                    report_cut_value(Hint::CutNumber)
                }
                (None, Truncation::LosesSpaces) if slot.width.is_some() => {
                    // The field keeps its spaces, so the cell is a copy with the lost ones put back.
                    let start = self.bytes.len();
                    self.bytes.extend_from_within(cell.range());
                    self.bytes.resize(self.bytes.len() + slot.end() - len.max(slot.offset as usize), b' ');
                    Cell::new(start..self.bytes.len()).damaged_if(cell.is_damaged())
                }
                (None, _) => cell,
            }
        });
        self.grid.push_cells(cells);
    }

    /// The likely reason that the line's length is not the layout's.
    fn hint(&mut self, length: u32) -> Hint {
        let line_text = &mut self.line_text;
        let length = length as usize;
        let binary = self.fixed.lines.binary;
        if binary && line_text.measure.counts_bytes() {
            return Hint::None;
        }
        let whole = line_text.cell(self.bytes, 0, usize::MAX);
        let searched = if binary { &[] } else { &self.bytes[whole.range()] };
        if line_text.len < length && memchr::memchr(b'\t', searched).is_some() {
            Hint::Tab
        } else if line_text.len < length && self.fixed.on_short.is_none() {
            Hint::None
        } else if memchr::memchr2(b'\r', b'\n', searched).is_some() {
            Hint::LineEnd
        } else if line_text.len > length && whole.text(self.bytes).chars().count() == length {
            Hint::RightInChars
        } else {
            Hint::None
        }
    }

    fn report_odd(&mut self, odd: OddLine) {
        let decoded = self.line_text.measure.encoding.decode_lossy(&self.bytes[self.line_text.raw.clone()]);
        let value = Some(shown_value(&decoded));
        self.problems.push(BlockProblem { record: self.record, field: None, value, cause: Cause::OddLine(odd) });
    }

    /// Reports a problem of the whole line.
    fn report(&mut self, value: Option<Cell>, cause: Cause) {
        let value = value.map(|cell| shown_value(cell.text(self.bytes)));
        self.problems.push(BlockProblem { record: self.record, field: None, value, cause });
    }
}

/// The cell of a field that has no place in this record.
/// It is void if a wrong count leaves its place unknown, and empty if it belongs to a repetition that the record lacks.
#[inline]
fn absent_cell(positions: &FieldPositions, slot: Slot) -> Cell {
    if positions.is_lost(slot) { Cell::VOID } else { Cell::default() }
}
