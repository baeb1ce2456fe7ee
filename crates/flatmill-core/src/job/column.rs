//! How a job names a column of a table.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

use super::key::{KeyValue, ValueType};
use crate::problem::show::Quoted;

#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(untagged, expecting = "a column is a heading in quotes, a list of headings, or a number from 1")]
pub enum Column {
    Number(u32),
    Heading(String),
    /// The headings that the column may have.
    Headings(Vec<String>),
}

impl Column {
    pub fn number(&self) -> Option<u32> {
        if let Column::Number(number) = self { Some(*number) } else { None }
    }

    /// The headings that it may have. There are none if it is known by its number.
    pub fn headings(&self) -> &[String] {
        match self {
            Column::Number(_) => &[],
            Column::Heading(heading) => std::slice::from_ref(heading),
            Column::Headings(headings) => headings,
        }
    }
}

/// How messages name it: `3`, `"Qty"`, or `"Qty" or "Quantity"`.
impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Column::Number(number) = self {
            return number.fmt(f);
        }
        let quoted: Vec<_> = self.headings().iter().map(|heading| Quoted(heading).to_string()).collect();
        f.write_str(&quoted.join(" or "))
    }
}

impl KeyValue for Column {
    fn value_type() -> ValueType {
        ValueType::Either(vec![ValueType::Number, ValueType::Text, ValueType::List(Box::new(ValueType::Text))])
    }
}
