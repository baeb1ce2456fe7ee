//! What a job says of its XML inputs.

use std::sync::Arc;

use crate::encoding::Encoding;
use crate::format::nested::{KnownNames, PathStep, Paths};

/// The XML format, set up for one job.
pub(super) struct Xml {
    pub paths: Paths,
    /// It is set under `extra_columns = "stop"`.
    pub known_names: Option<Arc<KnownNames>>,
    /// For each record type, each of its fields.
    pub fields: Vec<Vec<XmlField>>,
    pub encoding: JobEncoding,
    /// Whether what lies between records is wanted, for a `source` output.
    pub keeps_all_bytes: bool,
    /// Whether the input is a reject file, which may lack any path and hold nothing but unknown records.
    pub is_reject_file: bool,
}

/// What the job has to do with an input's encoding.
#[derive(Clone, Copy, Default)]
pub(super) struct JobEncoding {
    /// The job's `encoding`, if it sets one.
    pub stated: Option<Encoding>,
    /// Whether pre-processing rules apply. They run before the declaration is read, so they cannot go by it.
    pub has_rules: bool,
}

#[derive(Default)]
pub(super) struct XmlField {
    /// The names from its record to its value. It is `None` for a computed field.
    pub path: Option<Vec<PathStep>>,
    /// Whether white space is taken from the ends of its value.
    pub trims: bool,
    /// Whether the job says what it is when it is empty.
    pub has_default: bool,
    /// Whether it is a number, a date or the like. Such a value cannot be joined from the texts of several elements.
    pub is_typed: bool,
}
