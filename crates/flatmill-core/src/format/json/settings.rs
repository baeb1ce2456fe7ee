//! What a job says of its JSON inputs.

use std::sync::Arc;

use super::spelling::NativeSpelling;
use crate::encoding::Encoding;
use crate::format::nested::{KnownNames, PathStep, Paths};

/// The JSON format, set up for one job.
pub(super) struct Json {
    pub encoding: Encoding,
    pub paths: Paths,
    /// It is set under `extra_columns = "stop"`.
    pub known_names: Option<Arc<KnownNames>>,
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
