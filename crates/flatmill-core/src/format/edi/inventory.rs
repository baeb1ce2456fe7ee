//! Notes what an input holds, so that this can be named if the job finds nothing in it.

use std::collections::BTreeSet;

use super::settings::Edi;
use super::tag::Tag;
use crate::problem::show::{Quoted, first_chars};

/// How many segments are looked at.
const MAX_SEGMENTS: usize = 1000;
/// How many tags, and how many types of message, are named.
const MAX_NAMES: usize = 30;
/// How many characters of a message's type are shown.
const MAX_TYPE_CHARS: usize = 20;

#[derive(Default)]
pub(super) struct Inventory {
    segments_noted: usize,
    /// The tags inside the messages that are read.
    tags: BTreeSet<Tag>,
    /// The types of the messages that `message` leaves out.
    skipped_types: BTreeSet<String>,
}

impl Inventory {
    #[inline(always)]
    pub(super) fn note_segment(&mut self, tag: Tag) {
        if self.segments_noted < MAX_SEGMENTS && self.tags.len() < MAX_NAMES {
            self.segments_noted += 1;
            self.tags.insert(tag);
        }
    }

    pub(super) fn note_skipped_message(&mut self, message_type: &str) {
        if self.skipped_types.len() < MAX_NAMES {
            self.skipped_types.insert(first_chars(message_type, MAX_TYPE_CHARS).into());
        }
    }

    /// Says which segments the job needs, and what the input holds instead. `None` if the input holds nothing at all.
    pub(super) fn describe_mismatch(&self, edi: &Edi) -> Option<String> {
        let mut found = Vec::new();
        if !self.tags.is_empty() {
            let tags: Vec<_> = self.tags.iter().map(Tag::to_string).collect();
            found.push(format!("its messages hold {}", tags.join(", ")));
        }
        if !self.skipped_types.is_empty() {
            let types: Vec<_> = self.skipped_types.iter().map(|name| Quoted(name).to_string()).collect();
            found.push(format!("`message` leaves out {}", types.join(", ")));
        }
        if found.is_empty() {
            return None;
        }
        let describe_type = |&record_type: &usize| {
            let segment_type = &edi.segment_types[record_type];
            let condition = if segment_type.when.is_empty() { "" } else { " that fits its `when`" };
            format!("{}{condition}", edi.tag_of(segment_type))
        };
        let mut needed: Vec<_> = edi.needed_types.iter().map(describe_type).collect();
        needed.dedup();
        Some(format!("no `segment` {} was read: {}", needed.join(" or "), found.join(", and ")))
    }
}
