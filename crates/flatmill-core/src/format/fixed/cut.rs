//! Cuts lines into cells, and judges the lines whose length is wrong.

use super::bytewise::Bytewise;
use super::habit::{Habit, Line};
use super::regular::Regular;
use super::row::Row;
use super::{Fixed, LineType};
use crate::blocks::{Block, BlockProblem, Cell, Grid, Record};
use crate::job::Action;
use crate::layout::{FieldPositions, LineLayout, Slot, Truncation};
use crate::problem::show::{first_chars, hex};
use crate::problem::{Cause, Hint, Kind, OddLine};

pub(super) fn cut(
    fixed: &Fixed,
    record_type: usize,
    block: &mut Block,
    rows: &[u32],
    problems: &mut Vec<BlockProblem>,
) -> Grid {
    let (layout, habit) = (&fixed.types[record_type].layout, fixed.habits.get(record_type).unwrap_or(&Habit::Ragged));
    let raws = rows.iter().map(|&row| block.records[row as usize].start);
    let grid = Grid::new(layout.slots.clone(), rows.len()).with_stored(&layout.stored, raws);
    let (Some(&first), Some(&last)) = (rows.first(), rows.last()) else { return grid };
    let spanned = block.records[first as usize].start as usize..block.records[last as usize].end as usize;
    let measure = fixed.measure(block);
    let mut row = Row::new(measure, &block.bytes[spanned.clone()]);
    if row.all_utf8 && !row.all_ascii && fixed.lines.ends.is_counted() {
        // With no separator between them, a neighbour or a descriptor could complete a record's broken character.
        let is_boundary = |at: usize| at == spanned.end || block.bytes[at] & 0xC0 != 0x80;
        let mut contents = rows.iter().map(|&row| block.records[row as usize].content());
        row.all_utf8 = contents.all(|content| is_boundary(content.start) && is_boundary(content.end));
    }
    let is_usual = row.all_ascii || (row.all_utf8 && !measure.counts_bytes() && !layout.open_ended);
    let mut regular = (is_usual && layout.optional.is_empty())
        .then(|| Regular::new(&block.bytes, spanned, row.all_ascii, layout.length));
    let bytewise = (!is_usual && measure.counts_bytes() && measure.encoding.unit() == 1)
        .then(|| Bytewise::new(block, measure.encoding, layout, rows));
    let (bytes, positions, line_type) = (&mut block.bytes, FieldPositions::default(), &fixed.types[record_type]);
    let mut cutter = LineCutter { fixed, line_type, layout, habit, bytes, row, positions, grid, problems, record: 0 };
    let (mut left, takes_in_bulk) = (rows, habit.trusts(layout));
    loop {
        left = &left[match (&mut regular, &bytewise) {
            _ if !takes_in_bulk => 0,
            (Some(regular), _) => regular.take(&block.records, left, &mut cutter.grid),
            (_, Some(bytewise)) => bytewise.take(cutter.bytes, &block.records, left, &mut cutter.grid),
            _ => 0,
        }..];
        let Some(&index) = left.split_off_first() else { break };
        let text = bytewise.as_ref().map(|bytewise| bytewise.texts[rows.len() - left.len() - 1] as usize);
        let record = &block.records[index as usize];
        let mut raw = record.content();
        cutter.record = index;
        if record.long {
            let limit = fixed.lines.max_length;
            raw.end = raw.start
                + cutter.row.measure.prefix(&cutter.bytes[raw.clone()], limit as usize, true).unwrap_or(raw.len());
            cutter.row.load(cutter.bytes, raw, text);
            let hint = Some(cutter.hint(layout.length)).filter(|&hint| hint == Hint::LineEnd);
            cutter.report(None, None, Cause::LongLine { limit, hint: hint.unwrap_or(Hint::None) });
            if fixed.lines.on_long != Action::ReadPossible {
                cutter.grid.push_cells(layout.slots.iter().map(|_| Cell::VOID));
                continue;
            }
        } else {
            cutter.row.load(cutter.bytes, raw, text);
        }
        cutter.line(record);
    }
    cutter.grid
}

struct LineCutter<'a> {
    fixed: &'a Fixed,
    line_type: &'a LineType,
    layout: &'a LineLayout,
    habit: &'a Habit,
    bytes: &'a mut Vec<u8>,
    row: Row,
    positions: FieldPositions,
    grid: Grid,
    problems: &'a mut Vec<BlockProblem>,
    record: u32,
}

impl LineCutter<'_> {
    fn line(&mut self, record: &Record) {
        let LineCutter { line_type, layout, bytes, row, positions, .. } = self;
        positions.find(layout, |field, slot| {
            let cell = row.field(bytes, slot, layout.stored[field]);
            line_type.count(field, &bytes[cell.range()])
        });
        let (least, most) = positions.lengths(layout);
        let line = Line {
            raw: &bytes[row.raw.clone()],
            measure: row.measure,
            layout,
            positions,
            length: row.len as u32,
            layout_end: least,
            unended: record.unended,
        };
        // A long line and one with a wrong count have their problems already.
        let odd = if record.long || positions.lost_from.is_some() { None } else { self.habit.judge(&line) };
        if line.length < least {
            let is_right_in_bytes = line.length < line.raw.len() as u32 && line.is_padded_in_other_unit(least);
            self.short_line(least, odd, is_right_in_bytes)
        } else {
            self.whole_line(most, odd)
        }
    }

    fn whole_line(&mut self, expected: u32, mut odd: Option<OddLine>) {
        let (found, layout) = (self.row.len as u32, self.layout);
        if found > expected {
            let surplus = self.row.cell(self.bytes, expected as usize, usize::MAX);
            if !surplus.text(self.bytes).trim_matches([' ', '\0']).is_empty() {
                let hint = self.hint(expected);
                self.report(None, Some(surplus), Cause::ExtraData { found, expected, hint });
                // A line that is reported as long need not be so twice.
                odd = odd.filter(|odd| odd.kind() != Kind::ExtraData);
            }
        }
        if let Some(odd) = odd {
            self.report_odd(odd);
        }
        if self.row.ascii && self.positions.is_full() {
            return self.grid.push_regular(self.row.text.clone());
        }
        self.grid.push_cells(layout.slots.iter().zip(&*layout.stored).map(|(&slot, &stored)| {
            placed(&self.positions, slot).map_or_else(|cell| cell, |slot| self.row.field(self.bytes, slot, stored))
        }));
    }

    fn short_line(&mut self, expected: u32, odd: Option<OddLine>, is_right_in_bytes: bool) {
        let (len, layout) = (self.row.len, self.layout);
        let cause = |hint| Cause::ShortLine { found: len as u32, expected, hint };
        let hint = match self.hint(expected) {
            Hint::Tab => Hint::Tab,
            _ if is_right_in_bytes => Hint::RightInBytes,
            hint => hint,
        };
        let shifted = matches!(hint, Hint::Tab | Hint::RightInBytes);
        let mut action = self.fixed.on_short.or(shifted.then_some(Action::Discard));
        let before = self.problems.len();
        if action.is_some() {
            self.report(None, None, cause(hint));
        }
        // A line that is reported as short need not be so twice.
        if let Some(odd) = odd.filter(|odd| action.is_none() || odd.kind() != Kind::ShortLine) {
            self.report_odd(odd);
            if odd.kind() == Kind::ShortLine {
                action = Some(Action::Discard);
            }
        }
        let cells = layout.slots.iter().zip(&layout.truncations).enumerate().map(|(field, (&slot, fit))| {
            let (slot, stored) = match placed(&self.positions, slot) {
                Ok(slot) => (slot, layout.stored[field]),
                Err(cell) => return cell,
            };
            let cell = self.row.field(self.bytes, slot, stored);
            let left = &self.bytes[cell.range()];
            let mut cut_short = |hint| {
                let value = if stored { hex(left) } else { cell.text(self.bytes).trim_start_matches(' ').into() };
                let (field, value) = (Some(field as u32), Some(value.into()));
                self.problems.push(BlockProblem { record: self.record, field, value, cause: cause(hint) });
                Cell::VOID
            };
            match (action, fit) {
                _ if slot.end() <= len => cell,
                (Some(Action::ReadPossible), _) if (slot.offset as usize) < len && !stored => cell,
                (Some(_), _) => Cell::VOID,
                (None, Truncation::MayLoseDigits) if left.iter().any(u8::is_ascii_digit) => cut_short(Hint::CutValue),
                (None, Truncation::LosesValue) if left.iter().any(|&byte| stored || byte != b' ') => {
                    cut_short(Hint::CutNumber)
                }
                (None, Truncation::LosesSpaces) if slot.width.is_some() => {
                    let start = self.bytes.len();
                    self.bytes.extend_from_within(cell.range());
                    self.bytes.resize(self.bytes.len() + slot.end() - len.max(slot.offset as usize), b' ');
                    Cell::new(start..self.bytes.len()).damaged_if(cell.is_damaged())
                }
                (None, _) => cell,
            }
        });
        self.grid.push_cells(cells);
        self.grid.padded_records.extend((self.problems.len() == before).then_some(self.record));
    }

    /// The likely reason that the line's length is not the layout's.
    fn hint(&mut self, length: u32) -> Hint {
        let (row, length, binary) = (&mut self.row, length as usize, self.fixed.lines.binary);
        if binary && row.measure.counts_bytes() {
            return Hint::None;
        }
        let whole = row.cell(self.bytes, 0, usize::MAX);
        let text = if binary { &[] } else { &self.bytes[whole.range()] };
        if row.len < length && memchr::memchr(b'\t', text).is_some() {
            Hint::Tab
        } else if row.len < length && self.fixed.on_short.is_none() {
            Hint::None
        } else if memchr::memchr2(b'\r', b'\n', text).is_some() {
            Hint::LineEnd
        } else if row.len > length && whole.text(self.bytes).chars().count() == length {
            Hint::RightInChars
        } else {
            Hint::None
        }
    }

    fn report_odd(&mut self, odd: OddLine) {
        let text = self.row.measure.encoding.decode_lossy(&self.bytes[self.row.raw.clone()]);
        let value = Some(first_chars(&text, 1000).into());
        self.problems.push(BlockProblem { record: self.record, field: None, value, cause: Cause::OddLine(odd) });
    }

    fn report(&mut self, field: Option<u32>, value: Option<Cell>, cause: Cause) {
        let value = value.map(|cell| first_chars(cell.text(self.bytes), 1000).into());
        self.problems.push(BlockProblem { record: self.record, field, value, cause });
    }
}

/// Where a field is in this record, or else its cell.
#[inline]
fn placed(positions: &FieldPositions, slot: Slot) -> Result<Slot, Cell> {
    positions.slot(slot).ok_or(if positions.is_lost(slot) { Cell::VOID } else { Cell::default() })
}
