//! Where one record lies in its block.

use std::ops::Range;

use super::listing::Standing;

/// Where a record lies in its block's bytes, and what framing found out about it.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub start: u32,
    pub end: u32,
    /// The end of its separator, where the next record may start.
    pub next: u32,
    /// The index of its type among the job's record types.
    pub record_type: u16,
    /// Whether it is longer than `max_line_length`.
    pub long: bool,
    /// Whether the input lacked its separator, so that framing added one.
    pub unended: bool,
    /// If the input is a reject file: what the run which wrote that file did with this record.
    pub standing: Standing,
    /// How many repetitions of its group with `rows = true` were found. Only a format that leaves out absent
    /// repetitions counts them.
    pub repetitions: u16,
    pub misfit: Option<Misfit>,
    /// The index of its parent in the block.
    pub parent: u32,
    pub line: u64,
}

/// How the structure of a record fails to fit the job's fields.
#[derive(Clone, Copy, Debug)]
pub enum Misfit {
    /// The repetitions of its group with `rows = true` stand in several places.
    Scattered,
    /// It has a plain value where the job expects more structure.
    Scalar,
}

impl Default for Record {
    fn default() -> Record {
        Record {
            start: 0,
            end: 0,
            next: 0,
            record_type: 0,
            long: false,
            unended: false,
            standing: Standing::default(),
            repetitions: 0,
            misfit: None,
            parent: Record::NO_PARENT,
            line: 0,
        }
    }
}

impl Record {
    /// The `parent` of a record that has none.
    pub const NO_PARENT: u32 = u32::MAX;
    /// The `record_type` of a line that no record type takes.
    pub const UNKNOWN: u16 = u16::MAX;

    /// The same record after its bytes have moved. `by` wraps, so that it can stand for a move backwards too.
    pub(super) fn shifted(self, by: u32) -> Record {
        let [start, end, next] = [self.start, self.end, self.next].map(|at| at.wrapping_add(by));
        Record { start, end, next, ..self }
    }

    /// Notes that the repetition with this number, counted from 1, is there.
    pub fn note_repetition(&mut self, number: u32) {
        self.repetitions = self.repetitions.max(number.try_into().unwrap_or(u16::MAX));
    }

    /// Notes a repetition as [`Record::note_repetition`] does, in a format where no number may be met twice.
    pub fn note_next_repetition(&mut self, number: u32) {
        if number <= self.repetitions.into() {
            self.misfit = Some(Misfit::Scattered);
        }
        self.note_repetition(number);
    }

    /// The record's bytes, without its separator.
    pub fn content(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn with_separator(&self) -> Range<usize> {
        self.start as usize..self.next as usize
    }

    /// Copies the record's bytes from one buffer to the end of another, and makes the record point there.
    pub fn move_to(&mut self, from: &[u8], to: &mut Vec<u8>) {
        let length = self.end - self.start;
        let start = to.len() as u32;
        to.extend_from_slice(&from[self.with_separator()]);
        self.start = start;
        self.end = start + length;
        self.next = to.len() as u32;
    }
}
