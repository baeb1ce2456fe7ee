//! The job as written: plain data. [`Source`] reads it, and finds the line of any key for an error.
//!
//! Each key is declared once, in the `table!` of its struct. [`KeyCheck`], the JSON Schema, the page's forms and
//! `docs/reference/keys.md` all come from those declarations. `key.rs` says how to write one.

mod at;
mod check;
mod checksum;
mod choice;
mod cleanse;
mod column;
mod errors;
mod field;
mod field_type;
mod format;
#[cfg(test)]
mod forms;
mod input;
mod key;
mod list;
mod literal;
mod lookup;
mod named_values;
mod needs;
mod output;
mod output_format;
mod params;
mod pgp;
mod preprocess;
mod record;
#[cfg(test)]
mod reference;
mod requirement;
mod schema;
mod source;
mod strict;
mod template;
#[cfg(test)]
mod tests;
mod top_level;
mod wording;

pub use at::{At, Checked, Refusal};
pub use check::KeyCheck;
pub use checksum::Checksum;
pub use choice::Choice;
pub use cleanse::{Cleanse, Document, DocumentKey, Pad, Shorten, Side, UseDefault};
pub use column::Column;
pub use errors::{Action, Errors, OnError};
pub use field::{Align, Defaults, Field, Rest, Sign, Storage, Width};
pub use field_type::FieldType;
pub use format::{Feature, InputFormat};
pub use input::{BlankLines, ByteOrder, ExtraColumns, IfNone, Input, Rdw, RecordLength, Unit};
pub use key::KeyTable;
pub use list::List;
pub use literal::Literal;
pub use lookup::Lookup;
pub use named_values::NamedValues;
pub use output::{Mode, Output, Rejects};
pub use output_format::{Compression, OutputFormat};
pub use params::{Param, Params};
pub use pgp::Pgp;
pub use preprocess::{LineEnding, Preprocess, Rule, RuleName};
pub use record::{Check, Header, Record, RecordWriting, Total, When};
pub use requirement::Stage;
pub use schema::json_schema;
pub use source::{Blame, JOB_SIZE_LIMIT, Source};
pub use template::{PathToken, path_tokens};
pub use top_level::{Job, Note, Whole};
