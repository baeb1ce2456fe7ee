//! All that follows from a layout alone, before any table is known.

use std::sync::Arc;

use super::canvas::Framing;
use super::draw::LineWriter;
use super::fault::{Findings, Log};
use super::field::FieldWriter;
use super::field_id::FieldId;
use crate::blocks::{Origin, RecordTree};
use crate::cleanse::{Cleanser, RecordRules};
use crate::layout::Named;
use crate::plan::Plan;

/// A fixed-width job, checked for writing.
pub struct Writer {
    /// The job without its `[preprocess]` rules and strict totals, which reads lines just as they are written.
    pub(super) plan: Arc<Plan>,
    /// The job with those, which must be able to read the whole file.
    pub(super) whole_plan: Arc<Plan>,
    /// The origin of the blocks that are read back.
    pub(super) origin: Arc<Origin>,
    pub(super) framing: Framing,
    /// One for each record type, and then one for all headers together.
    pub(super) types: Vec<TypeWriter>,
    /// Each header or footer line that has fields, with its number. A negative one counts from the end.
    pub(super) edge_lines: Vec<(i64, LineWriter)>,
    /// Parents come before their children. The last is that of the headers.
    pub(super) units: Vec<Unit>,
    /// The indexes of the units that are drawn a second time, in order.
    pub(super) second_rounds: Vec<usize>,
    /// Whether a block depends on those before it. The layout is called plain if none does.
    pub(super) is_sequential: bool,
}

pub(super) struct TypeWriter {
    pub fields: Vec<FieldWriter>,
    pub line: LineWriter,
    /// What a table may call its values.
    pub columns: Vec<(String, Named)>,
    /// How many repetitions its group with `rows = true` has, or 0.
    pub repetitions: usize,
    /// The field that counts those.
    pub repetition_count: Option<usize>,
    /// The indexes of the totals that it states.
    pub totals: Vec<usize>,
    /// The indexes of its unique keys that follow from a row alone. Any other is about places in one file, and is left
    /// to the reading of that file.
    pub row_keys: Vec<usize>,
    /// The types of the trailers that can close it. Those of the headers' type close the file.
    pub trailers: Vec<u16>,
    /// The type whose records balance its own.
    pub balanced_by: Option<u16>,
}

/// A record type with those that are merged into it. Their values depend on each other, so they are worked out together.
pub(super) struct Unit {
    /// The outermost comes first.
    pub types: Vec<usize>,
    pub order: Vec<FieldId>,
    /// Whether any expression must be evaluated for its values.
    pub has_expressions: bool,
    /// Whether reading a line back could show anything that spelling each cell does not.
    pub is_read_back: bool,
}

impl Writer {
    pub(super) fn tree(&self) -> &RecordTree {
        &self.plan.cleanser.tree
    }

    /// The index among `types` that stands for the headers.
    pub(super) fn header_type(&self) -> usize {
        self.plan.cleanser.rules.len()
    }

    /// What reads the fields of this type, and the index that the type has there.
    pub(super) fn cleanser(&self, record_type: usize) -> (&Cleanser, usize) {
        match &self.plan.headers {
            Some(headers) if record_type == self.header_type() => (&headers.picker.cleanser, 0),
            _ => (&self.plan.cleanser, record_type),
        }
    }

    pub(super) fn rules(&self, record_type: usize) -> &RecordRules {
        let (cleanser, index) = self.cleanser(record_type);
        &cleanser.rules[index]
    }

    pub(super) fn field(&self, id: FieldId) -> &FieldWriter {
        &self.types[id.record_type].fields[id.field]
    }

    pub(super) fn field_ids(&self, record_type: usize) -> impl Iterator<Item = FieldId> + use<> {
        (0..self.types[record_type].fields.len()).map(move |field| FieldId { record_type, field })
    }

    /// Notes in `log` what is found in the rows of one record type, whose drafts are `drafts`.
    pub(super) fn findings<'a>(&'a self, log: &'a mut Log, record_type: usize, drafts: &'a [u32]) -> Findings<'a> {
        log.findings(self.rules(record_type), record_type, drafts)
    }
}
