//! Fixed-width input. `format::lines` finds the lines, and workers cut them into cells by position.
//!
//! | file | what it holds |
//! |---|---|
//! | `settings.rs`, `plan.rs` | [`Fixed`], which has each record type's layout, and its making from a job |
//! | `framer.rs` | samples an input's first lines, and then frames it |
//! | `neighbours/` | judges a line's length by the lines in that sample |
//! | `handler.rs` | makes [`Fixed`] the handler of the input's blocks |
//! | `when.rs` | tells a line's record type |
//! | `cut.rs` | cuts lines into cells, and reports those whose length is wrong |
//! | `bulk_utf8.rs`, `bulk_bytes.rs` | the two fast ways in which it takes runs of usual lines |
//! | `line_text.rs` | finds positions in any other line |
//! | `respell.rs` | writes repaired values back into a line |

mod bulk_bytes;
mod bulk_utf8;
mod cut;
mod framer;
mod handler;
mod line_text;
mod neighbours;
mod plan;
mod respell;
mod settings;
mod when;

pub use plan::Definition;
pub use settings::Fixed;
