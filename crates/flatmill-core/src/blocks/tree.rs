//! How a job's record types stand to each other.

use std::sync::Arc;

use super::record::Record;

/// How a format shows which record stands under which.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    /// Records follow each other, and a record's parent is the last one before it that can be.
    ByOrder,
    /// Records follow each other in sections, which stand in envelopes. Each record has a tag, and one that no record
    /// type takes stays among the bytes of its section.
    InEnvelopes,
    /// A child's bytes lie inside its parent's, so the framer finds types and parents itself. Its blocks hold whole top
    /// records, have no header or footer lines, and may have no records.
    Inside,
}

#[derive(Clone)]
pub struct RecordTree {
    pub types: Vec<RecordType>,
    pub nesting: Nesting,
    /// Whether the lines of types with `ignore = true` are kept, for a `source` output to copy.
    pub keeps_skipped: bool,
}

/// One `[[record]]`, as far as it bears on the others.
#[derive(Clone, Default)]
pub struct RecordType {
    pub name: Arc<str>,
    /// Whether it takes only the records that pass a test.
    pub has_when: bool,
    pub parents: Vec<u16>,
    pub has_children: bool,
    pub trailer: bool,
    pub merge: bool,
    pub ignore: bool,
    /// Whether its records open an envelope, and so enclose the records after them even if the job gives it no children.
    pub opens_envelope: bool,
    /// Whether that envelope stands around the input's documents, and is not one of them.
    pub encloses_documents: bool,
    /// Set if the verdict on such a record depends on the records under it, so that they must all be in one block.
    /// The text tells the user how to change the job if they take more memory than the limit allows.
    pub held_whole: Option<&'static str>,
    /// The fields whose cells join consecutive records into one document.
    pub document_key: Vec<usize>,
}

impl RecordType {
    /// How many of the open records stay open above a record of this type, or `None` if none of them can be its parent.
    /// `open` has their types, outermost first.
    pub fn depth_among(&self, mut open: impl DoubleEndedIterator<Item = u16> + ExactSizeIterator) -> Option<usize> {
        if self.ignore || self.parents.is_empty() {
            return Some(0);
        }
        open.rposition(|record_type| self.parents.contains(&record_type)).map(|at| at + 1)
    }
}

impl RecordTree {
    /// `None` for a line that no type takes.
    pub fn type_of(&self, record: &Record) -> Option<&RecordType> {
        self.types.get(usize::from(record.record_type))
    }

    pub fn has_parents(&self) -> bool {
        self.types.iter().any(|record_type| !record_type.parents.is_empty())
    }

    pub fn has_merges(&self) -> bool {
        self.types.iter().any(|record_type| record_type.merge)
    }

    pub fn is_merged(&self, record: &Record) -> bool {
        self.type_of(record).is_some_and(|record_type| record_type.merge)
    }

    /// Whether documents are made of consecutive records with equal keys.
    pub fn is_keyed(&self) -> bool {
        self.types.iter().any(|record_type| !record_type.document_key.is_empty())
    }

    /// Whether a record can be copied without what encloses it. In such a copy, only the order of the records tells
    /// whose child each one is.
    pub fn records_stand_alone(&self) -> bool {
        self.nesting == Nesting::ByOrder
    }

    /// Whether a copy may hold a record of any type that was not chosen, because its section must stay well-formed.
    pub fn copies_hold_unchosen_records(&self) -> bool {
        self.nesting == Nesting::InEnvelopes
    }

    /// Whether a record of the type `below` can have one of the type `above` among its ancestors.
    pub fn is_under(&self, below: u16, above: u16) -> bool {
        let mut is_ancestor = vec![false; self.types.len()];
        let mut to_visit = vec![below];
        while let Some(next) = to_visit.pop() {
            for &parent in &self.types[usize::from(next)].parents {
                if !std::mem::replace(&mut is_ancestor[usize::from(parent)], true) {
                    to_visit.push(parent);
                }
            }
        }
        is_ancestor[usize::from(above)]
    }
}
