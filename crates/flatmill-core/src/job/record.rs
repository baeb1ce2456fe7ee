//! `[[record]]`, `[[header]]` and `[[total]]`.

use serde::Deserialize;

use super::{Column, Field, List, Literal};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Record {
    pub name: Option<String>,
    pub length: Option<u32>,
    pub path: Option<String>,
    pub segment: Option<String>,
    pub fields: Vec<Field>,
    pub filter: Option<String>,
    pub checks: List<Check>,

    pub when: Option<List<When>>,
    pub parent: List<String>,
    pub trailer: bool,
    pub merge: bool,
    pub ignore: bool,
}

impl Record {
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("record")
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a check such as { test = \"net <= gross\", message = \"…\" }")]
pub struct Check {
    pub test: String,
    pub message: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a test such as { start = 1, equals = \"5\" }")]
pub struct When {
    pub start: Option<u32>,
    pub column: Option<Column>,
    pub element: Option<u32>,
    pub component: Option<u32>,
    pub equals: Option<List<String>>,
    pub matches: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct Header {
    pub name: String,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct Total {
    pub stated: String,
    pub of: List<String>,
    pub sum: Option<Literal>,
    #[serde(rename = "where")]
    pub only: Option<String>,
    pub modulo: Option<u64>,
}
