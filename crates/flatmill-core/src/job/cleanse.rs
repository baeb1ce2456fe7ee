//! The `[cleanse]` table, and a field's repairs.

use serde::Deserialize;

use super::{List, Literal};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Cleanse {
    pub document: Option<Document>,
    pub max_rejects: Option<Literal>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "a `document` is \"record\", \"file\", a record type, or a table such as { key = [\"order_id\"] }")]
pub enum Document {
    Named(String),
    Keyed { key: List<String> },
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a repair such as { default = \"0\" }")]
pub struct UseDefault {
    pub default: Literal,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a repair such as { prepend = \"0\" } or { append = \"X\" }")]
pub struct Pad {
    pub prepend: Option<String>,
    pub append: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a repair such as { trim = \"end\" }")]
pub struct Shorten {
    pub trim: Side,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Start,
    End,
}
