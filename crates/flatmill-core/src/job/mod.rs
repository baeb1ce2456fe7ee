//! The job as written: plain data. [`Source`] reads it, and finds the line of any key for an error.

mod cleanse;
mod field;
mod input;
mod list;
mod literal;
mod output;
mod preprocess;
mod record;
mod source;
mod template;

use serde::Deserialize;

pub use cleanse::{Cleanse, Document, Pad, Shorten, Side, UseDefault};
pub use field::{Align, Column, Defaults, Field, FieldType, Rest, Width};
pub use input::{BlankLines, IfNone, Input, InputFormat, Unit};
pub use list::List;
pub use literal::Literal;
pub use output::{Compression, Mode, Output, OutputFormat, Rejects, postgres_address};
pub use preprocess::{LineEnding, Preprocess, Rule, RuleName};
pub use record::{Check, Header, Record, Total, When};
pub use source::{At, Checked, JOB_SIZE_LIMIT, Refusal, Source};
pub use template::{Piece, pieces};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Job {
    pub version: Option<u32>,
    pub name: Option<String>,
    pub notes: Vec<Note>,
    pub input: Input,
    pub preprocess: Preprocess,
    pub defaults: Defaults,
    pub header: List<Header>,
    pub record: List<Record>,
    pub total: List<Total>,
    pub cleanse: Cleanse,
    pub errors: Errors,
    pub rejects: Rejects,
    pub output: Output,
    /// No key: set by `run --resubmit`, which skips pre-processing, totals and trailer checks.
    #[serde(skip)]
    pub resubmit: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table with a `title` and a `text`")]
pub struct Note {
    pub title: String,
    pub text: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Errors {
    pub short_line: OnError,
    pub extra_data: OnError,
    pub long_line: OnError,
    pub unparsable_field: OnError,
    pub invalid_date: OnError,
    pub processing_error: OnError,
    pub unknown_record: OnError,
    pub control_total: OnError,
    pub envelope: OnError,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as { action = \"null\" }")]
pub struct OnError {
    pub action: Option<Action>,
    pub reject: Option<bool>,
    pub log: Option<bool>,
}

/// In rising order of force: among a record's errors, the last of these wins.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    ReadPossible,
    Null,
    Discard,
    Stop,
}
