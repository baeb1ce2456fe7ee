//! How a job names a column of a table.

use schemars::JsonSchema;
use serde::Deserialize;

use super::key::{KeyValue, ValueType};

#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(untagged, expecting = "a column is a heading in quotes, or a number from 1")]
pub enum Column {
    Number(u32),
    Heading(String),
}

impl KeyValue for Column {
    fn value_type() -> ValueType {
        ValueType::Either(vec![ValueType::Number, ValueType::Text])
    }
}
