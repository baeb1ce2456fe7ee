//! `[[record]]`, `[[header]]` and `[[total]]`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Column, Field, List, Literal};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Record {
    /// The record type's name: letters, digits and underscores; "record" by default.
    pub name: Option<String>,
    /// Where the layout ends, if past its furthest field.
    pub length: Option<u32>,
    /// In XML or JSON, the way to the records; a child's starts at its parent.
    pub path: Option<String>,
    /// In EDI, the tag of the segment.
    pub segment: Option<String>,
    /// The fields, in the order of their columns.
    pub fields: Vec<Field>,
    /// Keeps only the records for which this SQL expression is true.
    pub filter: Option<String>,
    /// Tests that each record must pass.
    pub checks: List<Check>,

    /// The tests that mark a record as one of this type; all must hold.
    pub when: Option<List<When>>,
    /// The record type that this one stands under, or a list of them.
    pub parent: List<String>,
    /// Closes its parent or, with no `parent`, the file.
    pub trailer: bool,
    /// Its fields become columns of its parent's row.
    pub merge: bool,
    /// Skips such records without counting them.
    pub ignore: bool,
}

impl Record {
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("record")
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a check such as { test = \"net <= gross\", message = \"…\" }")]
pub struct Check {
    /// An SQL expression that a good record makes true.
    pub test: String,
    /// The reason given for a record that fails.
    pub message: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a test such as { start = 1, equals = \"5\" }")]
pub struct When {
    /// In fixed-width input, the position to look at, from 1.
    pub start: Option<u32>,
    /// In delimited input, the heading or number of the column to look at.
    pub column: Option<Column>,
    /// In EDI, the element to look at, from 1.
    pub element: Option<u32>,
    /// In EDI, the component to look at, from 1.
    pub component: Option<u32>,
    /// The text that must stand there, or a list of such texts.
    pub equals: Option<List<String>>,
    /// A regular expression that must match there.
    pub matches: Option<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct Header {
    /// The header's name: letters, digits and underscores.
    pub name: String,
    /// The values to pick, each with its `line`.
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct Total {
    /// The field, of a record or a header, that states the total.
    pub stated: String,
    /// The record types to add up.
    pub of: List<String>,
    /// The SQL expression to add up; without it, records are counted.
    pub sum: Option<Literal>,
    /// Takes only the records for which this SQL expression is true.
    #[serde(rename = "where")]
    pub only: Option<String>,
    /// Keeps only the remainder, for hash totals.
    pub modulo: Option<u64>,
}
