//! What a block keeps beside its lines.

use crate::blocks::{Block, Notes, Record, Shift, SplitPoint, same_notes};
use crate::file::SharedFile;

/// Both lists name a record by its line number, so they stay true when the block's bytes move.
#[derive(Default)]
pub struct LineNotes {
    pub overflows: Vec<Overflow>,
    /// One for each record that has a descriptor, in the order of their lines.
    pub offsets: Vec<LineOffset>,
}

/// The rest of a line that is too long to hold in memory. It belongs between the record's content and its separator.
#[derive(Clone)]
pub struct Overflow {
    pub line: u64,
    pub file: SharedFile,
}

/// Where a record starts in its file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LineOffset {
    pub line: u64,
    pub offset: u64,
}

impl LineNotes {
    pub fn overflow<'a>(block: &'a Block, record: &Record) -> Option<&'a SharedFile> {
        let overflows = &block.notes::<LineNotes>()?.overflows;
        overflows.iter().find(|overflow| overflow.line == record.line).map(|overflow| &overflow.file)
    }

    pub fn offset(block: &Block, record: &Record) -> Option<u64> {
        let offsets = &block.notes::<LineNotes>()?.offsets;
        offsets.binary_search_by_key(&record.line, |known| known.line).ok().map(|at| offsets[at].offset)
    }

    /// The notes as a block keeps them. Most blocks need none.
    pub fn for_block(self) -> Option<Box<dyn Notes>> {
        if self.overflows.is_empty() && self.offsets.is_empty() { None } else { Some(Box::new(self)) }
    }
}

impl Notes for LineNotes {
    fn shift(&mut self, _: Shift) {}

    fn append(&mut self, next: Box<dyn Notes>) {
        let next = same_notes::<LineNotes>(next);
        self.overflows.extend(next.overflows);
        self.offsets.extend(next.offsets);
    }

    fn split_off(&mut self, at: &SplitPoint<'_>) -> (Box<dyn Notes>, u32) {
        let of_ancestors = self.overflows.iter().filter(|overflow| at.ancestor_lines.contains(&overflow.line));
        let mut overflows: Vec<_> = of_ancestors.cloned().collect();
        overflows.extend(self.overflows.extract_if(.., |overflow| overflow.line >= at.line));
        let offsets = self.offsets.split_off(self.offsets.partition_point(|known| known.line < at.line));
        (Box::new(LineNotes { overflows, offsets }), at.byte)
    }

    fn size(&self) -> usize {
        0
    }
}
