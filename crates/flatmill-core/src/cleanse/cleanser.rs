//! All that a job says about its records' verdicts.

use std::sync::Arc;

use super::document::Document;
use super::policy::Policies;
use super::rules::{Computation, RecordRules};
use super::total::Total;
use crate::blocks::{Record, RecordTree};
use crate::job::Action;
use crate::problem::Kind;

/// All that a worker needs to reach final verdicts on a block.
pub struct Cleanser {
    pub tree: Arc<RecordTree>,
    /// One for each record type.
    pub rules: Vec<RecordRules>,
    /// The order of work, in which nothing comes before what it uses.
    pub computations: Vec<Computation>,
    pub policies: Policies,
    pub document: Document,
    pub totals: Vec<Total>,
    /// Whether a parent, or the file, must have its trailer.
    pub wants_trailers: bool,
    /// Whether a reject file has each reject's ancestors too.
    pub context: bool,
    /// Whether the clean path takes the records themselves, and no columns.
    pub copies_source: bool,
    /// Whether `_line` or `_index` is used.
    pub numbers_records: bool,
    /// Whether any field of the job is `sensitive`, in a header too.
    pub has_sensitive_fields: bool,
    /// What `_file` is, if it is not the input's name.
    pub file: Option<Arc<str>>,
}

impl Cleanser {
    /// A cleanser with the usual policies, for which each record is a document and nothing is added up.
    pub fn new(tree: Arc<RecordTree>, rules: Vec<RecordRules>, computations: Vec<Computation>) -> Cleanser {
        Cleanser {
            tree,
            rules,
            computations,
            policies: Policies::default(),
            document: Document::Record,
            totals: Vec::new(),
            wants_trailers: false,
            context: false,
            copies_source: false,
            numbers_records: false,
            has_sensitive_fields: false,
            file: None,
        }
    }

    /// The rules of a record's type. A line that no type takes has none.
    pub(super) fn rules_of(&self, record: &Record) -> Option<&RecordRules> {
        self.rules.get(usize::from(record.record_type))
    }

    pub fn has_unique_keys(&self) -> bool {
        self.rules.iter().any(|rules| !rules.unique.is_empty())
    }

    /// Whether there are totals or trailers to check.
    pub fn has_totals(&self) -> bool {
        !self.totals.is_empty() || self.wants_trailers
    }

    /// Whether a file as a whole has totals or a trailer.
    pub fn has_file_totals(&self) -> bool {
        let has_file_trailer =
            self.wants_trailers && self.tree.types.iter().any(|own| own.trailer && own.parents.is_empty());
        has_file_trailer || self.totals.iter().any(|total| total.scopes.is_empty())
    }

    /// Whether an input's end can stop the run.
    pub fn stops_late(&self) -> bool {
        self.has_totals() && self.policies.of(Kind::ControlTotal).action == Action::Stop
    }

    pub(super) fn discards_by_total(&self) -> bool {
        self.has_totals() && self.policies.of(Kind::ControlTotal).action == Action::Discard
    }

    /// Whether an input can be discarded whole, so that its verdict must be found before any of it is delivered.
    pub fn judges_files(&self) -> bool {
        let by_envelope = self.policies.of(Kind::Envelope).action == Action::Discard;
        by_envelope || self.document == Document::File || (self.has_file_totals() && self.discards_by_total())
    }

    /// Whether a record can be both delivered and rejected.
    pub fn keeps_rejected(&self) -> bool {
        self.policies.kept_and_rejected().next().is_some()
    }

    /// Whether a record could join the wrong parent in a copy that lacks some of the records before it.
    pub fn may_have_strays(&self) -> bool {
        self.tree.records_stand_alone() && self.tree.has_parents()
    }

    /// Whether a record of this type can stand in a reject file only for the sake of others.
    pub fn may_be_context(&self, record_type: u16) -> bool {
        let own = &self.tree.types[usize::from(record_type)];
        let is_in = |document: u16| record_type == document || self.tree.is_under(record_type, document);
        let is_rejected_with_its_children = match self.document {
            Document::Record => false,
            Document::Type(document) => is_in(document),
            Document::Section => !own.encloses_documents,
            Document::Keyed => {
                (0..).zip(&self.tree.types).any(|(index, keyed)| !keyed.document_key.is_empty() && is_in(index))
            }
            Document::File => true,
        };
        let encloses_others = own.has_children || own.opens_envelope;
        let is_copied = self.context || !self.tree.records_stand_alone();
        encloses_others && is_copied && (!is_rejected_with_its_children || self.keeps_rejected())
    }

    /// Whether a reasons file needs its last line, which lists the reject file's records, to be read rightly.
    pub fn lists_records(&self) -> bool {
        self.keeps_rejected()
            || self.rules.len() > 1
            || self.tree.copies_hold_unchosen_records()
            || self.has_file_totals()
    }
}
