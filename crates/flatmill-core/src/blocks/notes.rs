//! What a format notes of a block for its own later use.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use super::record::Record;

/// What a framer knows of a block besides its records, and only the same format's cutter and copier understand.
///
/// Blocks are joined and split so that none ends inside a document. The first four methods keep the notes in step.
pub trait Notes: Any + Send {
    /// Follows the block's bytes and records, which have moved.
    fn shift(&mut self, by: Shift);

    /// Takes over the notes of the next block, which are shifted already. [`same_notes`] gives them their type.
    fn append(&mut self, next: Box<dyn Notes>);

    /// Takes out the notes of the records from `at` on, without shifting them. Also gives the offset from which the
    /// block's bytes go with those records.
    fn split_off(&mut self, at: &SplitPoint<'_>) -> (Box<dyn Notes>, u32);

    /// The memory that the notes take.
    fn size(&self) -> usize;

    /// Whether the notes refer to bytes outside any record, so that even a block without records must be kept.
    fn needs_bytes(&self) -> bool {
        false
    }

    /// The section that holds the record with this index, in a format that has sections.
    fn section_of(&self, _records: &[Record], _record: usize) -> Option<Section> {
        None
    }

    /// The sections whose envelope is wrong, in input order.
    fn sections_with_problems(&self, _records: &[Record]) -> Vec<Section> {
        Vec::new()
    }
}

/// Gives notes the type that they are known to have, since all blocks of an input come from one framer.
pub fn same_notes<N: Notes>(notes: Box<dyn Notes>) -> Box<N> {
    let notes: Box<dyn Any> = notes;
    notes.downcast().expect("the blocks of one input have one kind of notes")
}

/// How far a block's bytes and records have moved. Both numbers wrap, so that they can stand for a move backwards too.
#[derive(Clone, Copy)]
pub struct Shift {
    pub bytes: u32,
    pub records: u32,
}

/// The first record that moves to a new block. Where none does, this is the end of the block.
pub struct SplitPoint<'a> {
    pub record: u32,
    /// The offset at which that record starts.
    pub byte: u32,
    pub line: u64,
    /// The lines of the record's ancestors, which are copied into the new block and so need their notes in both.
    pub ancestor_lines: &'a [u64],
}

/// A stretch of input that its format holds together, so that no block ends inside it.
///
/// A top record of XML with all under it is one. So is an EDI message, and each segment of the envelopes around messages.
#[derive(Clone)]
pub struct Section {
    /// The indexes of its records in the block. It may have none.
    pub records: Range<usize>,
    /// Whether it is a document by default. Any other section is part of what encloses documents.
    pub is_document: bool,
    pub problem: Option<EnvelopeProblem>,
}

/// A count or control number in an envelope that disagrees with what the envelope holds.
#[derive(Clone)]
pub struct EnvelopeProblem {
    pub line: u64,
    pub words: Arc<str>,
}
