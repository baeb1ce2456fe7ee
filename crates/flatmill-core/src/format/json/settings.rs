//! What a job says of its JSON inputs.

use super::spelling::NativeSpelling;
use crate::encoding::Encoding;
use crate::format::nested::{PathStep, Paths};

/// The JSON format, set up for one job.
pub(super) struct Json {
    pub encoding: Encoding,
    pub paths: Paths,
    /// For each record type, each of its fields.
    pub fields: Vec<Vec<JsonField>>,
    /// Whether what lies between records is wanted, for a `source` output.
    pub keeps_all_bytes: bool,
    /// Whether the input is a reject file, which may hold nothing but unknown records.
    pub is_reject_file: bool,
}

#[derive(Clone, Default)]
pub struct JsonField {
    /// The keys from its record to its value. It is `None` for a computed field.
    pub path: Option<Vec<PathStep>>,
    pub spelling: NativeSpelling,
}
