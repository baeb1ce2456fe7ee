//! A value that broke a restriction, and that the job put right.

use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::show::last_chars;
use super::{Excerpt, Kind, Label, Secrecy};

/// One repair of one value. It serialises as a line of the repairs file.
#[derive(Clone, Debug, Serialize)]
pub struct Repair {
    #[serde(serialize_with = "text")]
    pub file: Arc<str>,
    pub line: u64,
    #[serde(serialize_with = "text")]
    pub record: Arc<str>,
    #[serde(serialize_with = "name")]
    pub field: Arc<Label>,
    pub error: Kind,
    pub value: Option<Box<str>>,
    pub repaired: Box<str>,
    /// Its record's `_index`. A header's value has none.
    #[serde(skip)]
    pub index: Option<u64>,
    /// Only the first repairs of each block in a detailed reading have one.
    #[serde(skip)]
    pub excerpt: Option<Box<Excerpt>>,
}

impl Repair {
    pub(crate) fn masked(self, secrecy: Secrecy) -> Repair {
        if secrecy == Secrecy::Open {
            return self;
        }
        // A repair that cuts a value's end gives it another, and two ends would show too much.
        let is_end_kept = self.value.as_deref().is_none_or(|old| self.repaired.ends_with(last_chars(old, 4)));
        let repaired = if is_end_kept { secrecy } else { Secrecy::Hidden }.mask(&self.repaired).into();
        Repair { value: self.value.map(|value| secrecy.mask(&value).into()), repaired, ..self }
    }

    /// How many values these repairs are of. A value may have several, which must stand together.
    pub fn count_values(repairs: &[Repair]) -> u64 {
        repairs.chunk_by(|a, b| a.line == b.line && Arc::ptr_eq(&a.field, &b.field)).count() as u64
    }
}

fn text<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(text)
}

fn name<S: Serializer>(label: &Label, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&label.name)
}
