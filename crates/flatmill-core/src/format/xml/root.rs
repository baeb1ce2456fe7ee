//! What the framer tells the copier of an input's root element.

use crate::format::nested::{Enclosure, NestedNotes};

// The kinds of `Landmark`: the tags of a root that is no record.
pub(super) const ROOT_START: u8 = 1;
pub(super) const ROOT_END: u8 = 2;
/// A root that is one tag, such as `<orders/>`.
pub(super) const EMPTY_ROOT: u8 = 3;

/// A record's outermost enclosure is the input's declaration, which may be empty. The next is the root.
pub(super) const ENCLOSURES_TO_ROOT: usize = 2;

/// Whether a block's first record is the root element itself.
pub(super) fn root_is_record(notes: &NestedNotes) -> bool {
    notes.top_records.first().is_some_and(|top| Enclosure::chain(&top.enclosure).len() < ENCLOSURES_TO_ROOT)
}
