//! Notices a segment that would join a record although another loop has started since that record.
//!
//! A loop is a run of segments that belong to its first one, as the address N3 belongs to the party N1 before it.
//! If a type takes only the N1 of a ship-to party, the N3 behind the next N1 is probably not that party's address.

use crate::blocks::{Block, BlockProblem, Record};
use crate::problem::show::Quoted;
use crate::problem::{Cause, Kind};

/// Follows one block. That is enough, since a block holds whole messages and no loop leaves its message.
pub(super) struct LoopWatcher {
    /// The index of the block's first record among all that are held.
    first_index: u32,
    /// The open records of message bodies that can have children.
    parents: Vec<OpenParent>,
}

struct OpenParent {
    /// Its index among all records that are held.
    index: u32,
    tag_index: u16,
    /// A later segment with the same tag that no type took. It probably starts another loop.
    untaken_sibling: Option<Record>,
}

impl LoopWatcher {
    pub(super) fn new(first_index: u32) -> LoopWatcher {
        LoopWatcher { first_index, parents: Vec::new() }
    }

    /// Notes a record that can have children. `ancestors` has the indexes of the records above it.
    pub(super) fn note_parent(&mut self, index: u32, tag_index: u16, ancestors: &[u32]) {
        self.parents.retain(|parent| ancestors.contains(&parent.index));
        self.parents.push(OpenParent { index, tag_index, untaken_sibling: None });
    }

    /// Notes a segment that no type takes.
    pub(super) fn note_untaken(&mut self, tag_index: u16, segment: &Record) {
        for parent in self.parents.iter_mut().filter(|parent| parent.tag_index == tag_index) {
            parent.untaken_sibling = Some(*segment);
        }
    }

    /// Gives a record's parent a problem if the record may belong to an untaken sibling of that parent.
    /// A record with the same tag as its parent is not checked, since such segments may nest, as HL does.
    ///
    /// The problem goes to the parent so that the reject holds the sibling too, and has the same problem when it is
    /// read again.
    #[inline]
    pub(super) fn check_parent(&mut self, block: &Block, record: &Record, tag_index: u16) -> Option<BlockProblem> {
        let is_its_parent = |parent: &OpenParent| parent.index == record.parent && parent.tag_index != tag_index;
        let position = self.parents.iter().position(is_its_parent)?;
        let sibling = self.parents[position].untaken_sibling?;
        let parent = self.parents.remove(position);
        let words = format!(
            "the segment {} would join this record, but may belong to the segment {}, which is not expected",
            describe(block, record),
            describe(block, &sibling),
        );
        let advice = "give that a type with no fields to end this record there, or with `ignore = true` to go on";
        let cause = Cause::Advised(Kind::UnknownRecord, words.into(), advice.into());
        // The line alone may not help to find the segment, since a whole interchange can be one line.
        Some(BlockProblem::of_record(parent.index - self.first_index, cause).with_value(&block.text(&sibling)))
    }
}

/// A segment's tag and line, and none of its values.
fn describe(block: &Block, segment: &Record) -> String {
    let tag: String = block.text(segment).chars().take_while(char::is_ascii_alphanumeric).collect();
    format!("{} of line {}", Quoted(&tag), segment.line)
}
