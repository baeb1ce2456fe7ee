//! The `[cleanse]` table, and a field's repairs.

use schemars::JsonSchema;
use serde::Deserialize;

use super::choice::choices;
use super::key::{Control, KeyValue, Preset, ValueType, table};
use super::list::List;
use super::literal::Literal;

table! {
    #[derive(Default)]
    #[serde(default, expecting = "a table")]
    pub struct Cleanse {
        /// What is rejected together: "record", "file", a record type, or consecutive records with one `key`.
        document: Option<Document> => {
            label: "Rejected together",
            unset: Some("As usual for the format"),
            presets: &[
                Preset { label: "Each record", value: r#""record""#, asks: &[] },
                Preset { label: "Records with the same key", value: r#"{ "key": [] }"#, asks: &["key"] },
                Preset { label: "The whole file", value: r#""file""#, asks: &[] },
            ],
        },
        /// Stops the run if more records are discarded than this count or share, such as 10 or "5%".
        max_rejects: Option<Literal> => {
            label: "Most rejects allowed",
            unset: Some("No limit"),
            control: Some(Control::Number),
            hint: Some("A count, or a share such as 5%."),
        },
        /// The same limit for each input by itself.
        max_rejects_per_file: Option<Literal> => {
            label: "Most rejects in one file",
            unset: Some("No limit"),
            control: Some(Control::Number),
        },
        /// Stops the run if an input has fewer records than this.
        min_records: Option<u64> = 0 => { label: "Fewest records in a file" },
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "a `document` is \"record\", \"file\", a record type, or a table such as { key = [\"order_id\"] }")]
pub enum Document {
    Named(String),
    #[schemars(with = "DocumentKey")]
    Keyed {
        key: List<String>,
    },
}

table! {
    // It declares the one key of `Document::Keyed`.
    pub struct DocumentKey {
        /// The fields that are equal in all records of a document.
        key: List<String> => { label: "Key fields", needed: true },
    }
}

impl KeyValue for Document {
    fn value_type() -> ValueType {
        ValueType::Either(vec![ValueType::Text, DocumentKey::value_type()])
    }
}

table! {
    #[serde(expecting = "a repair such as { default = \"0\" }")]
    pub struct UseDefault {
        /// The value to use instead.
        default: Literal => { label: "Default", needed: true },
    }
}

table! {
    #[serde(expecting = "a repair such as { prepend = \"0\" } or { append = \"X\" }")]
    pub struct Pad {
        /// What to put before the value until it is long enough.
        prepend: Option<String> => { label: "Pad with", needed: true },
        /// What to put after the value until it is long enough.
        append: Option<String> => { label: "Pad with", needed: true },
    }
}

table! {
    #[derive(Copy)]
    #[serde(expecting = "a repair such as { trim = \"end\" }")]
    pub struct Shorten {
        /// The side that loses characters.
        trim: Side => { label: "Trim", needed: true },
    }
}

choices! {
    pub enum Side {
        Start = "start" as "The start",
        End = "end" as "The end",
    }
}
