//! What an input holds, to be named if the job finds nothing in it.

use std::collections::BTreeSet;

use super::Edi;
use super::syntax::Tag;
use crate::problem::show::{Quoted, first_chars};

/// How many segments are looked at.
const LOOKS: usize = 1000;
/// How many tags, and how many types of message, are named.
const NAMED: usize = 30;

#[derive(Default)]
pub(super) struct Census {
    looks: usize,
    /// The tags inside the messages that are read.
    tags: BTreeSet<Tag>,
    /// The types of the messages that `message` leaves out.
    others: BTreeSet<String>,
}

impl Census {
    #[inline(always)]
    pub(super) fn note_segment(&mut self, tag: Tag) {
        if self.looks < LOOKS && self.tags.len() < NAMED {
            self.looks += 1;
            self.tags.insert(tag);
        }
    }

    pub(super) fn note_other_message(&mut self, kind: &str) {
        if self.others.len() < NAMED {
            self.others.insert(first_chars(kind, 20).into());
        }
    }

    /// Words for an input in which no needed type took a segment, unless nothing else is there either.
    pub(super) fn instead(&self, job: &Edi) -> Option<String> {
        let mut there = Vec::new();
        if !self.tags.is_empty() {
            let tags: Vec<_> = self.tags.iter().map(Tag::to_string).collect();
            there.push(format!("its messages hold {}", tags.join(", ")));
        }
        if !self.others.is_empty() {
            let others: Vec<_> = self.others.iter().map(|kind| Quoted(kind).to_string()).collect();
            there.push(format!("`message` leaves out {}", others.join(", ")));
        }
        if there.is_empty() {
            return None;
        }
        let needed = job.needed.iter().map(|&record_type| {
            let layout = &job.layouts[record_type];
            let condition = if layout.when.is_empty() { "" } else { " that fits its `when`" };
            format!("{}{condition}", job.tags[usize::from(layout.tag)])
        });
        let mut needed: Vec<_> = needed.collect();
        needed.dedup();
        Some(format!("no `segment` {} was read: {}", needed.join(" or "), there.join(", and ")))
    }
}
