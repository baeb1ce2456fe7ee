//! The input formats, a folder each. `input_formats.rs`, at the top of the crate, lists them.
//!
//! `lines`, `nested` and `table` are no formats, but what several formats share.

pub mod database;
mod definition;
pub mod delimited;
pub mod edi;
pub mod extra_columns;
pub mod fixed;
mod interface;
pub mod json;
pub mod lines;
mod lookahead;
pub mod nested;
pub mod table;
pub mod table_file;
pub mod xml;

pub use definition::{FormatDefinition, FormatRequest};
pub use interface::{Format, Framer, FramerSettings, Framing};
pub use lookahead::Lookahead;

use crate::input_formats::with_input_formats;
use crate::job::InputFormat;

macro_rules! declare_definitions {
    ($($(#[$attribute:meta])* $format:ident = $name:literal as $label:literal, $features:tt, $definition:expr;)+) => {
        /// The code of the format that a job names.
        pub fn definition_of(format: InputFormat) -> &'static dyn FormatDefinition {
            match format {
                $(InputFormat::$format => &$definition,)+
            }
        }
    };
}

with_input_formats!(declare_definitions);
