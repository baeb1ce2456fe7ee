//! A value that broke a restriction, and that the job put right.

use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::{Kind, Label};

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
}

fn text<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(text)
}

fn name<S: Serializer>(label: &Label, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&label.name)
}
