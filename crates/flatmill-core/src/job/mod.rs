//! The job as written: plain data. [`Source`] reads it, and finds the line of any key for an error.

mod cleanse;
mod field;
mod input;
mod list;
mod literal;
mod output;
mod preprocess;
mod record;
mod schema;
mod source;
mod template;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

pub use cleanse::{Cleanse, Document, Pad, Shorten, Side, UseDefault};
pub use field::{Align, Column, Defaults, Field, FieldType, Rest, Storage, Width};
pub use input::{BlankLines, ByteOrder, IfNone, Input, InputFormat, Rdw, RecordLength, Unit};
pub use list::List;
pub use literal::Literal;
pub use output::{Compression, Mode, Output, OutputFormat, Rejects};
pub use preprocess::{LineEnding, Preprocess, Rule, RuleName};
pub use record::{Check, Header, Record, Total, When};
pub use schema::json_schema;
pub use source::{At, Blame, Checked, JOB_SIZE_LIMIT, Refusal, Source};
pub use template::{Piece, pieces};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Job {
    /// The version of the job format: 1.
    pub version: Option<u32>,
    /// A title for people.
    pub name: Option<String>,
    /// Remarks for people; they do not affect the run.
    pub notes: Vec<Note>,
    /// Which files to read, their format, their encoding and their lines.
    pub input: Input,
    /// How to repair the text before it is read.
    pub preprocess: Preprocess,
    /// Settings shared by all fields.
    pub defaults: Defaults,
    /// Values to pick from given lines of each input.
    pub header: List<Header>,
    /// The record types and their fields.
    pub record: List<Record>,
    /// Counts and sums that the file states.
    pub total: List<Total>,
    /// What is rejected together, and how much may be.
    pub cleanse: Cleanse,
    /// What each kind of error does.
    pub errors: Errors,
    /// Where bad records go.
    pub rejects: Rejects,
    /// Where clean records go, and in what format.
    pub output: Output,
    /// No key: set where the input is one part of a file.
    #[serde(skip)]
    pub whole: Option<Whole>,
}

/// The file that an input is a part of.
#[derive(Clone, Debug)]
pub struct Whole {
    pub name: Arc<str>,
    /// Its first bytes, which decide the encoding, the separator and the habit of every part.
    pub head: Arc<[u8]>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table with a `title` and a `text`")]
pub struct Note {
    /// What the note is about.
    pub title: String,
    /// What the note says.
    pub text: String,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Errors {
    /// A record that ends before its layout does.
    pub short_line: OnError,
    /// Data after the end of the layout.
    pub extra_data: OnError,
    /// A line longer than `max_line_length`.
    pub long_line: OnError,
    /// A number or boolean that is not valid.
    pub unparsable_field: OnError,
    /// A date or time that is not valid.
    pub invalid_date: OnError,
    /// Bytes that the encoding forbids, or an expression that fails.
    pub processing_error: OnError,
    /// A line that no record type takes.
    pub unknown_record: OnError,
    /// A wrong total, or a missing trailer.
    pub control_total: OnError,
    /// A wrong count or control number in an EDI envelope.
    pub envelope: OnError,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table such as { action = \"null\" }")]
pub struct OnError {
    /// Whether the record is kept, is discarded, or stops the run.
    pub action: Option<Action>,
    /// Copies the record to the reject file; true by default for `stop` and `discard`.
    pub reject: Option<bool>,
    /// Prints the problem; true by default.
    pub log: Option<bool>,
}

// In rising order of force: among a record's errors, the last of these wins.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    ReadPossible,
    Null,
    Discard,
    Stop,
}
