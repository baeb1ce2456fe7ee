//! Joins and splits blocks, so that their ends can be moved to where a document ends.

use super::block::Block;
use super::notes::{Shift, SplitPoint};
use super::problem::BlockProblem;
use super::record::Record;

impl Block {
    /// Takes over the next block, whose records' parents are indexes in the joined block already.
    pub fn append(&mut self, next: Block) {
        if next.is_only_filler() {
            return;
        }
        let shift = Shift { bytes: self.bytes.len() as u32, records: self.records.len() as u32 };
        // The spare room is for what cutting appends.
        self.bytes.reserve(next.bytes.len() + 256);
        self.bytes.extend_from_slice(&next.bytes);
        self.records.extend(next.records.iter().map(|record| record.shifted(shift.bytes)));
        self.skipped.extend(next.skipped.iter().map(|line| line.shifted(shift.bytes)));
        let moved = |problem: BlockProblem| BlockProblem { record: problem.record + shift.records, ..problem };
        self.problems.extend(next.problems.into_iter().map(moved));
        self.warnings.extend(next.warnings);
        if let Some(mut notes) = next.notes {
            notes.shift(shift);
            match &mut self.notes {
                Some(own) => own.append(notes),
                None => self.notes = Some(notes),
            }
        }
    }

    /// Whether nothing refers to the block's bytes, so that a long run of blank lines need not be held.
    fn is_only_filler(&self) -> bool {
        let notes_need_bytes = self.notes.as_ref().is_some_and(|notes| notes.needs_bytes());
        self.records.is_empty() && self.skipped.is_empty() && self.warnings.is_empty() && !notes_need_bytes
    }

    /// Moves the records from the index `at` on to a new block, behind copies of the ancestors of the first of them.
    pub fn split_off(&mut self, at: usize) -> Block {
        let mut ancestors: Vec<u32> = self.ancestors(at as u32).collect();
        ancestors.reverse();
        self.split_under(at, &ancestors)
    }

    /// Splits as [`Block::split_off`] does, given the ancestors from the outermost on. `at` may be the block's end.
    pub fn split_under(&mut self, at: usize, ancestors: &[u32]) -> Block {
        let mut tail = self.copy_of_ancestors(ancestors);
        tail.sequence.first_index = self.index_in_input(at as u32);
        self.sequence.still_open = ancestors.len();

        let ancestor_lines: Vec<u64> = tail.records.iter().map(|ancestor| ancestor.line).collect();
        let first = self.records.get(at);
        let point = SplitPoint {
            record: at as u32,
            byte: first.map_or(self.bytes.len() as u32, |record| record.start),
            line: first.map_or(u64::MAX, |record| record.line),
            ancestor_lines: &ancestor_lines,
        };
        let (notes, start) = match self.notes.as_mut().map(|notes| notes.split_off(&point)) {
            Some((notes, start)) => (Some(notes), start),
            None => (None, point.byte),
        };
        let shift = Shift {
            bytes: (tail.bytes.len() as u32).wrapping_sub(start),
            records: (ancestors.len() as u32).wrapping_sub(at as u32),
        };
        tail.notes = notes;
        tail.notes.iter_mut().for_each(|notes| notes.shift(shift));
        tail.bytes.extend(self.bytes.drain(start as usize..));

        let new_index = |old: u32| match old {
            Record::NO_PARENT => old,
            _ if old >= at as u32 => old.wrapping_add(shift.records),
            _ => ancestors.partition_point(|&ancestor| ancestor < old) as u32,
        };
        let moved = |record: Record| Record { parent: new_index(record.parent), ..record.shifted(shift.bytes) };
        tail.records.extend(self.records.drain(at..).map(moved));
        let skipped = self.skipped.extract_if(.., |line| line.line > point.line);
        tail.skipped.extend(skipped.map(|line| line.shifted(shift.bytes)));
        let problems = self.problems.extract_if(.., |problem| problem.record >= at as u32);
        tail.problems.extend(problems.map(|problem| BlockProblem { record: new_index(problem.record), ..problem }));
        tail
    }

    /// A new block that holds only copies of these records, each of which is the parent of the next.
    fn copy_of_ancestors(&self, ancestors: &[u32]) -> Block {
        let mut block = Block::new(self.origin.clone(), self.role);
        for (&ancestor, depth) in ancestors.iter().zip(0u32..) {
            let parent = depth.checked_sub(1).unwrap_or(Record::NO_PARENT);
            let mut copy = Record { parent, ..*self.record(ancestor) };
            copy.move_to(&self.bytes, &mut block.bytes);
            block.records.push(copy);
            block.sequence.ancestor_indexes.push(self.index_in_input(ancestor));
        }
        block
    }
}
