//! What the formats share whose records lie inside each other, and are found by their paths: XML and JSON.
//!
//! Finding the end of such a record means passing every cell in it. So the framer notes types, parents and cells as it
//! goes, and the input is scanned only once.

mod ascii_input;
mod copy;
mod explain;
mod lookalike;
mod notes;
mod paths;
mod plan;
mod survey;

pub use ascii_input::AsciiInput;
pub use copy::{CopiedText, identity, text_without_children};
pub use explain::{marked_line, misfit_problem};
pub use lookalike::{Caseless, Lookalikes};
pub use notes::{Enclosure, Landmark, NestedNotes, RawCell, TopRecord};
pub use paths::{Branch, Coverage, DEPTH_LIMIT, PathTarget, Paths};
pub use plan::{plan_paths, written_path};
pub use survey::PathSurvey;
