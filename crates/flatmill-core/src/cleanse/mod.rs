//! From cells to verdicts: typing, restrictions, error actions, documents, totals and routing, once for every format.

mod envelope;
mod field;
mod frame;
mod header;
mod kernel;
mod ledger;
mod policy;
mod read;
mod reasons;
mod restrict;
mod route;
mod scope;
mod settle;
mod source;
mod stray;
mod total;
mod verdict;

use std::sync::Arc;

use arrow_schema::SchemaRef;

pub use field::{Field, Typist};
pub use header::{Picked, Picker, Picks};
pub use ledger::Ledger;
pub use policy::{Policies, Policy};
pub use reasons::write_reason;
pub use restrict::{Notes, Restrictions};
pub use settle::{Baton, Setting};
pub use source::{Bound, Source};
pub use total::{Stated, Total};
pub use verdict::too_many;

use crate::format::Tree;
use crate::job::Action;
use crate::problem::{Cause, Kind};

/// All that a worker needs to reach final verdicts on a block.
pub struct Cleanser {
    pub tree: Arc<Tree>,
    /// One for each record type.
    pub tables: Vec<Table>,
    /// The order of work, in which nothing comes before what it uses.
    pub steps: Vec<Step>,
    pub policies: Policies,
    pub document: Document,
    pub totals: Vec<Total>,
    /// Whether a parent, or the file, must have its trailer.
    pub wants_trailers: bool,
    /// Whether rejects stand behind their ancestors.
    pub context: bool,
    /// Whether the clean path takes the records themselves, and no columns.
    pub copies_source: bool,
    /// Whether `_line` or `_index` is used.
    pub numbers_records: bool,
    /// What `_file` is, if not the input's name.
    pub file: Option<Arc<str>>,
}

impl Cleanser {
    /// One with the usual policies, in which each record is a document and nothing is added up.
    pub fn new(tree: Arc<Tree>, tables: Vec<Table>, steps: Vec<Step>) -> Cleanser {
        let (policies, totals, wants_trailers, context, copies_source, numbers_records, file) = Default::default();
        Cleanser {
            tree,
            tables,
            steps,
            policies,
            document: Document::Record,
            totals,
            wants_trailers,
            context,
            copies_source,
            numbers_records,
            file,
        }
    }

    /// Whether there are totals or trailers to check.
    pub fn reckons(&self) -> bool {
        !self.totals.is_empty() || self.wants_trailers
    }

    /// Whether an input's end can stop the run.
    pub fn stops_late(&self) -> bool {
        self.reckons() && self.policies.of(Kind::ControlTotal).action == Action::Stop
    }

    fn discards_by_total(&self) -> bool {
        self.reckons() && self.policies.of(Kind::ControlTotal).action == Action::Discard
    }

    /// Whether a file as a whole has totals or a trailer.
    pub fn reckons_files(&self) -> bool {
        let file_trailer =
            self.wants_trailers && self.tree.types.iter().any(|node| node.trailer && node.parents.is_empty());
        file_trailer || self.totals.iter().any(|total| total.scopes.is_empty())
    }

    /// Whether an input can be discarded whole, so that its verdict must be found before it is read.
    pub fn judges_files(&self) -> bool {
        let by_envelope = self.policies.of(Kind::Envelope).action == Action::Discard;
        by_envelope || self.document == Document::File || (self.reckons_files() && self.discards_by_total())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Field(usize, usize),
    /// Turns a record type's repetitions into rows.
    Rows(usize),
}

/// What is rejected together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Document {
    Record,
    Type(u16),
    /// A top record with all under it, or an EDI message.
    Top,
    Keyed,
    File,
}

pub struct Table {
    pub name: Arc<str>,
    pub fields: Vec<Field>,
    pub rows: Option<Repetitions>,
    /// Each test, and the cause of its being false.
    pub checks: Vec<(Bound, Cause)>,
    pub filter: Option<Bound>,
    /// `None` if the type is not asked for, or has no table of its own.
    pub output: Option<Output>,
}

/// A group with `rows = true`.
pub struct Repetitions {
    /// For each repetition, the tests that say whether it is there.
    pub present: Vec<Vec<Bound>>,
    /// For each of the group's columns, its field in each repetition.
    pub members: Vec<Vec<usize>>,
}

pub struct Output {
    /// Its place among the plan's outputs.
    pub index: u16,
    pub schema: SchemaRef,
    pub columns: Vec<Source>,
    /// Whether a row says where its record stood, so that the record read from another file is another row.
    pub tells_place: bool,
    /// Whether the rows of a type under it say that too, and so refer to its row by its place.
    pub lends_place: bool,
    /// See [`crate::sink::OutputTable::longest`].
    pub longest: Vec<Option<u32>>,
}
