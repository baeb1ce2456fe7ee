//! The `[input]` table.

use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;

use super::List;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Input {
    /// Files, globs or URLs to read; inputs on the command line replace them.
    pub path: List<String>,
    /// Whether a glob may match nothing.
    pub if_none: IfNone,
    /// A folder that each input moves to after delivery.
    pub move_to: Option<String>,
    /// Skips an input that the output database has already.
    pub once: bool,
    /// The kind of input; fixed-width by default.
    pub format: InputFormat,
    /// The input's encoding, by its IANA or Java name; UTF-8 by default.
    pub encoding: Option<String>,
    /// What positions count; characters by default.
    pub unit: Option<Unit>,
    /// The exact text that ends a line.
    pub line_separator: Option<String>,
    /// The length of each record, in a file with no separators; or "rdw", where each has a descriptor.
    pub record_length: Option<RecordLength>,
    /// The kind of descriptor, if it is not that of z/OS.
    pub rdw: Option<Rdw>,
    /// Bytes at the start of each file that are dropped before all else.
    pub header_bytes: Option<u64>,
    /// Bytes at the end of each file that are dropped before all else.
    pub footer_bytes: Option<u32>,
    /// Lines at the start of each file that are not records.
    pub header_lines: Option<u64>,
    /// Lines at the end of each file that are not records.
    pub footer_lines: Option<u32>,
    /// Whether empty and all-space lines are records; they are skipped by default.
    pub blank_lines: Option<BlankLines>,
    /// A longer line is a `long_line` error; 65536 by default.
    pub max_line_length: Option<u32>,
    /// Reads only the inputs whose header values make this SQL expression true.
    pub filter: Option<String>,
    /// The character between the cells of delimited input.
    pub delimiter: Option<String>,
    /// The character around a quoted cell, or "" for none.
    pub quote: Option<String>,
    /// The character that makes the next quote, delimiter or line end data.
    pub escape: Option<String>,
    /// Whether delimited input has a heading row; true by default.
    pub header: Option<bool>,
    /// The SQL query that gives the records of a database.
    pub query: Option<String>,
    /// The EDI message types to read.
    pub message: Option<List<String>>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum IfNone {
    #[default]
    Stop,
    Ok,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Eq)]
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

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    #[default]
    Chars,
    Bytes,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum BlankLines {
    Skip,
    Keep,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(untagged, expecting = "`record_length` is a whole number or \"rdw\"")]
pub enum RecordLength {
    Of(u32),
    Described(Described),
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Described {
    Rdw,
}

impl Input {
    /// The length of every record, if they have one.
    pub fn fixed_length(&self) -> Option<u32> {
        if let Some(RecordLength::Of(length)) = self.record_length { Some(length) } else { None }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table such as { byte_order = \"little\" }")]
pub struct Rdw {
    /// The order of the two bytes of the length; big-endian by default.
    pub byte_order: ByteOrder,
    /// Whether the length counts the descriptor too; true by default.
    pub includes_itself: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum ByteOrder {
    #[default]
    Big,
    Little,
}
