//! Delimited input. Framing joins physical lines into rows, and workers cut the rows into cells.
//!
//! | file | what it holds |
//! |---|---|
//! | `settings.rs`, `plan.rs` | what a job says of its delimited inputs, and the checks of those keys |
//! | `syntax.rs` | what delimiters, quotes and escapes mean, a character at a time |
//! | `scan.rs` | the same for usual rows, 64 bytes at a time |
//! | `framer.rs` | turns blocks of lines into blocks of rows |
//! | `line_buffer.rs` | the lines that the framer has read and not yet handed on |
//! | `dialect.rs`, `heading.rs` | find an input's delimiter and its heading row |
//! | `row_types.rs` | finds each field's column |
//! | `unnamed.rs` | watches the columns that have no heading, for `extra_columns` |
//! | `join.rs`, `repeated.rs` | join the lines of each row, and leave out blank rows and repeated heading rows |
//! | `input.rs`, `handler.rs` | what was found out about one input, which is the handler of its blocks |
//! | `cut.rs` | cuts rows into cells |
//! | `respell.rs` | writes repaired values back into a row |
//! | `byte_set.rs` | a set of bytes, for quick tests of raw rows |

mod byte_set;
mod cut;
mod dialect;
mod framer;
mod handler;
mod heading;
mod input;
mod join;
mod line_buffer;
mod plan;
mod repeated;
mod respell;
mod row_types;
mod scan;
mod settings;
mod syntax;
mod unnamed;

use std::sync::Arc;

pub use plan::Definition;
use settings::Delimited;
pub use settings::USUAL_DELIMITERS;
pub use syntax::RowSyntax;

use crate::format::{Format, Framer, FramerSettings};

impl Format for Delimited {
    fn framer(self: Arc<Self>, FramerSettings { name, size, .. }: FramerSettings<'_>) -> Box<dyn Framer> {
        Box::new(framer::RowFramer::new(self, name, size))
    }
}
