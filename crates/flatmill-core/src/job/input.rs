//! The `[input]` table.

use std::fmt;

use serde::Deserialize;

use super::List;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Input {
    pub path: List<String>,
    pub if_none: IfNone,
    pub move_to: Option<String>,
    pub once: bool,
    pub format: InputFormat,
    pub encoding: Option<String>,
    pub unit: Option<Unit>,
    pub line_separator: Option<String>,
    pub record_length: Option<u32>,
    pub header_lines: Option<u64>,
    pub footer_lines: Option<u32>,
    pub blank_lines: Option<BlankLines>,
    pub max_line_length: Option<u32>,
    pub filter: Option<String>,
    pub delimiter: Option<String>,
    pub quote: Option<String>,
    pub escape: Option<String>,
    pub header: Option<bool>,
    pub query: Option<String>,
    pub message: Option<List<String>>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum IfNone {
    #[default]
    Stop,
    Ok,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum InputFormat {
    #[default]
    Fixed,
    Delimited,
    Xml,
    Json,
    X12,
    Edifact,
    Database,
}

impl InputFormat {
    /// Whether records stand inside elements, arrays or envelopes.
    pub fn is_enclosed(self) -> bool {
        matches!(self, InputFormat::Xml | InputFormat::Json | InputFormat::X12 | InputFormat::Edifact)
    }
}

impl fmt::Display for InputFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    #[default]
    Chars,
    Bytes,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum BlankLines {
    Skip,
    Keep,
}
