//! The `[cleanse]` table, and a field's repairs.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{List, Literal};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Cleanse {
    /// What is rejected together: "record", "file", a record type, or consecutive records with one `key`.
    pub document: Option<Document>,
    /// Stops the run if more records are discarded than this count or share, such as 10 or "5%".
    pub max_rejects: Option<Literal>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "a `document` is \"record\", \"file\", a record type, or a table such as { key = [\"order_id\"] }")]
pub enum Document {
    Named(String),
    Keyed {
        /// The fields that are equal in all records of a document.
        key: List<String>,
    },
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a repair such as { default = \"0\" }")]
pub struct UseDefault {
    /// The value to use instead.
    pub default: Literal,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a repair such as { prepend = \"0\" } or { append = \"X\" }")]
pub struct Pad {
    /// What to put before the value until it is long enough.
    pub prepend: Option<String>,
    /// What to put after the value until it is long enough.
    pub append: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a repair such as { trim = \"end\" }")]
pub struct Shorten {
    /// The side that loses characters.
    pub trim: Side,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Start,
    End,
}
