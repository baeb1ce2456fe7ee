//! Which records are rejected together.

use std::ops::Range;

use crate::blocks::{Block, Record, RecordTree};

/// The job's `document`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Document {
    Record,
    /// A record of this type, with all under it.
    Type(u16),
    /// Each of the input's own [`Section`](crate::blocks::Section)s.
    Section,
    /// Consecutive records with equal keys.
    Keyed,
    File,
}

/// Finds the documents of one block.
pub(super) struct Documents<'a> {
    pub document: Document,
    pub tree: &'a RecordTree,
    pub block: &'a Block,
    /// For each record, whether it has the key of the one before it. It is empty unless documents are keyed.
    pub continues: &'a [bool],
}

impl Documents<'_> {
    /// The indexes of the records that are discarded together with this one.
    pub(super) fn around(&self, record: u32) -> Range<usize> {
        if self.document == Document::Section
            && let Some(section) = self.block.section_of(record as usize).filter(|section| section.is_document)
        {
            return section.records;
        }
        let mut start = self.outermost(record) as usize;
        while self.continues(start) {
            start -= 1;
        }
        let belongs = |&index: &usize| {
            let parent = self.block.records[index].parent;
            self.continues(index) || (parent != Record::NO_PARENT && parent as usize >= start)
        };
        let later = (start + 1..self.block.records.len()).take_while(belongs).count();
        start..start + 1 + later
    }

    /// Whether a record is part of the document that these records make, and not of one under it.
    pub(super) fn is_in(&self, record: u32, document: &Range<usize>) -> bool {
        let has_parts = matches!(self.document, Document::Keyed | Document::Section);
        document.contains(&(record as usize)) && (has_parts || self.outermost(record) as usize <= document.start)
    }

    /// The record itself, or else the ancestor that it is merged into or that is its document, whichever lies further out.
    fn outermost(&self, record: u32) -> u32 {
        let upwards = || std::iter::once(record).chain(self.block.ancestors(record));
        let unmerged = upwards().find(|&index| !self.tree.is_merged(self.block.record(index)));
        let of_document_type = match self.document {
            Document::Type(wanted) => upwards().find(|&index| self.block.record(index).record_type == wanted),
            _ => None,
        };
        unmerged.into_iter().chain(of_document_type).min().unwrap_or(record)
    }

    fn continues(&self, index: usize) -> bool {
        self.continues.get(index) == Some(&true)
    }
}
