//! What is wrong with a draft, and what was put right in it.

use std::collections::HashSet;

use super::field_id::FieldId;
use crate::cleanse::RecordRules;
use crate::problem::show::Quoted;
use crate::problem::{Cause, Kind};
use crate::unique::KeyColumns;
use crate::value::Value;

/// Why a value cannot be written, in words that follow the value.
pub(super) struct Objection {
    pub kind: Kind,
    pub words: String,
}

impl Objection {
    pub(super) fn new(kind: Kind, words: impl Into<String>) -> Objection {
        Objection { kind, words: words.into() }
    }

    pub(super) fn reads_back_as(found: &Value<'_>) -> Objection {
        let found = if *found == Value::Null { "null".into() } else { Quoted(&found.to_string()).to_string() };
        Objection::new(Kind::ProcessingError, format!("would be read back as {found}"))
    }
}

/// The reader's words for a problem with this text, which should have been what `expected` says.
pub(super) fn cause_words(cause: &Cause, text: &str, expected: &str) -> String {
    std::fmt::from_fn(|f| cause.word(f, text, expected)).to_string()
}

pub(super) struct Fault {
    /// The index of its draft. That of a header's field is `NO_PARENT`.
    pub draft: u32,
    pub field: Option<FieldId>,
    /// The row that is to blame, if that is not the one from which the draft takes the field.
    pub row: Option<u32>,
    pub value: Option<String>,
    pub kind: Kind,
    pub words: String,
}

pub(super) struct DraftRepair {
    pub draft: u32,
    pub field: FieldId,
    pub kind: Kind,
    pub old: Option<String>,
    pub new: String,
}

/// What the work on one unit has found.
#[derive(Default)]
pub(super) struct Log {
    pub faults: Vec<Fault>,
    pub repairs: Vec<DraftRepair>,
    /// The drafts and fields in which a `write` or a `pad` has turned the given value into another.
    pub conversions: Vec<(u32, FieldId)>,
    /// The unique keys of the drafts that rows of this block give, by the numbers of those rows.
    pub keys: Vec<KeyColumns>,
    /// The drafts and fields that have a fault.
    faulty: HashSet<(u32, Option<FieldId>)>,
}

impl Log {
    pub(super) fn add(&mut self, fault: Fault) {
        self.faulty.insert((fault.draft, fault.field));
        self.faults.push(fault);
    }

    /// Notes what is found in the rows of one record type, whose drafts are `drafts`.
    pub(super) fn findings<'a>(
        &'a mut self,
        rules: &'a RecordRules,
        record_type: usize,
        drafts: &'a [u32],
    ) -> Findings<'a> {
        Findings { log: self, rules, record_type, drafts, field: None }
    }
}

/// Adds to a log by the numbers of the rows of a column.
pub(super) struct Findings<'a> {
    log: &'a mut Log,
    rules: &'a RecordRules,
    record_type: usize,
    drafts: &'a [u32],
    field: Option<FieldId>,
}

impl Findings<'_> {
    pub(super) fn of_field(&mut self, field: usize) -> Findings<'_> {
        Findings { log: self.log, field: Some(FieldId { record_type: self.record_type, field }), ..*self }
    }

    fn add(&mut self, row: usize, value: Option<String>, kind: Kind, words: String) {
        self.log.add(Fault { draft: self.drafts[row], field: self.field, row: None, value, kind, words });
    }

    pub(super) fn say(&mut self, row: usize, kind: Kind, words: impl Into<String>) {
        self.add(row, None, kind, words.into());
    }

    /// For a fault that may only follow from an earlier one in the same field, which has left it null.
    pub(super) fn say_if_new(&mut self, row: usize, kind: Kind, words: impl Into<String>) {
        if !self.log.faulty.contains(&(self.drafts[row], self.field)) {
            self.say(row, kind, words);
        }
    }

    pub(super) fn object(&mut self, row: usize, value: &Value<'_>, Objection { kind, words }: Objection) {
        let value = value.to_string();
        let words = format!("{} {words}", Quoted(&value));
        self.add(row, Some(value), kind, words);
    }

    /// Notes a problem in the reader's own words.
    pub(super) fn problem(&mut self, row: usize, text: &str, cause: &Cause) {
        let expected = self.field.map_or("", |id| &self.rules.fields[id.field].label.expected);
        let words = cause_words(cause, text, expected);
        match text {
            "" => self.say_if_new(row, cause.kind(), words),
            _ => self.add(row, Some(text.into()), cause.kind(), words),
        }
    }

    pub(super) fn repair(&mut self, row: usize, kind: Kind, old: &Value<'_>, new: &Value<'_>) {
        let field = self.field.expect("a repair is of a field");
        let old = (*old != Value::Null).then(|| old.to_string());
        self.log.repairs.push(DraftRepair { draft: self.drafts[row], field, kind, old, new: new.to_string() });
    }
}
