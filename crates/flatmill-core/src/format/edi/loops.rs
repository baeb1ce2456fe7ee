//! Notices a segment that would join a record across the start of another loop.
//!
//! If a type takes only the N1 of a ship-to party, the N3 behind the next N1 is probably not that party's address.

use crate::blocks::{Block, BlockProblem, Record};
use crate::problem::show::{Quoted, first_chars};
use crate::problem::{Cause, Kind};

/// It follows one block, which holds whole messages.
pub(super) struct Loops {
    /// The place of the block's first record among all that are held.
    first: u32,
    /// The open records of message bodies that can have children.
    parents: Vec<Parent>,
}

struct Parent {
    place: u32,
    tag: u16,
    /// A later segment with the same tag that no type took.
    rival: Option<Record>,
}

impl Loops {
    pub(super) fn new(first: u32) -> Loops {
        Loops { first, parents: Vec::new() }
    }

    /// Notes a record that can have children. `open` has the places of those above it.
    pub(super) fn open(&mut self, place: u32, tag: u16, open: &[u32]) {
        self.parents.retain(|parent| open.contains(&parent.place));
        self.parents.push(Parent { place, tag, rival: None });
    }

    /// Notes a segment that no type takes.
    pub(super) fn pass(&mut self, tag: u16, segment: &Record) {
        for parent in self.parents.iter_mut().filter(|parent| parent.tag == tag) {
            parent.rival = Some(*segment);
        }
    }

    /// The problem of a record's parent, if the record may be another's. A segment may nest in its like, as HL does.
    ///
    /// The problem is the parent's so that its reject holds the rival too, and reads the same way again.
    #[inline]
    pub(super) fn problem(&mut self, block: &Block, record: &Record, tag: u16) -> Option<BlockProblem> {
        let place = self.parents.iter().position(|parent| parent.place == record.parent && parent.tag != tag)?;
        let rival = self.parents[place].rival?;
        // A whole interchange may be one line.
        let [segment, rival] = [record, &rival]
            .map(|segment| format!("{} of line {}", Quoted(first_chars(&block.text(segment), 30)), segment.line));
        let parent = self.parents.remove(place);
        let words = format!(
            "the segment {segment} would join this record, but may belong to the segment {rival}, \
             which no type takes; give that a type with no fields to end this record there, or with `ignore = true` to go on"
        );
        let cause = Cause::Said(Kind::UnknownRecord, words.into());
        Some(BlockProblem { record: parent.place - self.first, field: None, value: None, cause })
    }
}
