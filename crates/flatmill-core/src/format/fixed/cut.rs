//! Cuts lines into cells, and judges the lines whose length is wrong.

use super::regular::Regular;
use super::row::Row;
use super::{Fit, Fixed, Layout};
use crate::format::{Block, Cell, Fault, Grid};
use crate::job::Action;
use crate::problem::show::first_chars;
use crate::problem::{Cause, Hint};

pub fn cut(fixed: &Fixed, layout: &Layout, block: &mut Block, rows: &[u32], faults: &mut Vec<Fault>) -> Grid {
    let grid = Grid::new(layout.slots.clone(), rows.len());
    let (Some(&first), Some(&last)) = (rows.first(), rows.last()) else { return grid };
    let spanned = block.records[first as usize].start as usize..block.records[last as usize].end as usize;
    let row = Row::new(fixed.measure(block), &block.bytes[spanned.clone()]);
    let is_usual = row.all_ascii || (row.all_utf8 && !row.measure.counts_bytes() && !layout.open_ended);
    let mut regular = is_usual.then(|| Regular::new(&block.bytes, spanned, row.all_ascii, layout.length));
    let mut knife =
        Knife { fixed, layout, bytes: &mut block.bytes, row, grid, faults, record: 0, padded: &mut block.padded };
    let length = layout.length as usize;
    let mut left = rows;
    loop {
        left = &left[regular.as_mut().map_or(0, |regular| regular.take(&block.records, left, &mut knife.grid))..];
        let Some(&index) = left.split_off_first() else { break };
        let record = &block.records[index as usize];
        let mut raw = record.content();
        knife.record = index;
        if record.long {
            let limit = fixed.lines.max_length;
            raw.end = raw.start
                + knife.row.measure.prefix(&knife.bytes[raw.clone()], limit as usize, true).unwrap_or(raw.len());
            knife.row.load(knife.bytes, raw);
            let hint = Some(knife.hint()).filter(|&hint| hint == Hint::LineEnd);
            knife.report(None, None, Cause::LongLine { limit, hint: hint.unwrap_or(Hint::None) });
            if fixed.lines.on_long != Action::ReadPossible {
                knife.grid.push_cells(layout.slots.iter().map(|_| Cell::VOID));
                continue;
            }
        } else {
            knife.row.load(knife.bytes, raw);
        }
        if knife.row.len < length { knife.short_line() } else { knife.whole_line() }
    }
    knife.grid
}

struct Knife<'a> {
    fixed: &'a Fixed,
    layout: &'a Layout,
    bytes: &'a mut Vec<u8>,
    row: Row,
    grid: Grid,
    faults: &'a mut Vec<Fault>,
    record: u32,
    padded: &'a mut Vec<u32>,
}

impl Knife<'_> {
    fn whole_line(&mut self) {
        let (found, expected) = (self.row.len as u32, self.layout.length);
        if found > expected && !self.layout.open_ended {
            let surplus = self.row.cell(self.bytes, expected as usize, usize::MAX);
            if !surplus.text(self.bytes).trim_matches([' ', '\0']).is_empty() {
                let hint = self.hint();
                self.report(None, Some(surplus), Cause::ExtraData { found, expected, hint });
            }
        }
        self.row.push_whole(self.bytes, &self.layout.slots, &mut self.grid);
    }

    fn short_line(&mut self) {
        let (len, layout) = (self.row.len, self.layout);
        let cause = |hint| Cause::ShortLine { found: len as u32, expected: layout.length, hint };
        let hint = self.hint();
        let shifted = matches!(hint, Hint::Tab | Hint::RightInBytes);
        let action = self.fixed.on_short.or(shifted.then_some(Action::Discard));
        let before = self.faults.len();
        if action.is_some() {
            self.report(None, None, cause(hint));
        }
        let cells = layout.slots.iter().zip(&layout.fits).enumerate().map(|(field, (slot, fit))| {
            let cell = self.row.cell(self.bytes, slot.offset as usize, slot.end());
            match (action, fit) {
                _ if slot.end() <= len => cell,
                (Some(Action::ReadPossible), _) if (slot.offset as usize) < len => cell,
                (Some(_), _) => Cell::VOID,
                (None, Fit::Digits) if self.bytes[cell.range()].iter().any(u8::is_ascii_digit) => {
                    let value = Some(cell.text(self.bytes).trim_start_matches(' ').into());
                    let field = Some(field as u32);
                    self.faults.push(Fault { record: self.record, field, value, cause: cause(Hint::CutValue) });
                    Cell::VOID
                }
                (None, Fit::Spaces) if slot.width.is_some() => {
                    let start = self.bytes.len();
                    self.bytes.extend_from_within(cell.range());
                    self.bytes.resize(self.bytes.len() + slot.end() - len.max(slot.offset as usize), b' ');
                    Cell::new(start..self.bytes.len()).damaged_if(cell.is_damaged())
                }
                (None, _) => cell,
            }
        });
        self.grid.push_cells(cells);
        self.padded.extend((self.faults.len() == before).then_some(self.record));
    }

    /// The likely reason that the line's length is not the layout's.
    fn hint(&mut self) -> Hint {
        let (row, length) = (&mut self.row, self.layout.length as usize);
        let whole = row.cell(self.bytes, 0, usize::MAX);
        let text = &self.bytes[whole.range()];
        if row.len < length && memchr::memchr(b'\t', text).is_some() {
            Hint::Tab
        } else if !row.ascii && row.measure.encoding.unit() == 1 && row.len < length && row.raw.len() == length {
            Hint::RightInBytes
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

    fn report(&mut self, field: Option<u32>, value: Option<Cell>, cause: Cause) {
        let value = value.map(|cell| first_chars(cell.text(self.bytes), 1000).into());
        self.faults.push(Fault { record: self.record, field, value, cause });
    }
}
