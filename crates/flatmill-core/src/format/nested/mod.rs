//! What XML and JSON share: their records lie inside each other, and are found by their paths.
//!
//! | file | job |
//! |---|---|
//! | `paths` | the job's paths as one tree, and whether an input matched enough of them |
//! | `plan` | checks the paths and builds that tree |
//! | `ascii_input` | gives a scanner bytes in which ASCII can be trusted |
//! | `notes` | where a block's top records and cells lie |
//! | `packed_name` | compares names quickly |
//! | `lookalike` | names that nearly match a path's, and their problems |
//! | `new_names` | names that the job does not have, for `extra_columns` |
//! | `copy` | the text that a copier hands to its joiner |
//! | `explain` | words and excerpts for problems |
//! | `survey` | lists the paths in a sample |
//!
//! Finding the end of such a record means passing every cell in it. So the framer notes types, parents and cells as it
//! goes, and the input is scanned only once. A *top record* is one that has no parent. No block ends inside one.

mod ascii_input;
mod copy;
mod explain;
mod lookalike;
mod new_names;
mod notes;
mod packed_name;
mod paths;
mod plan;
mod survey;

pub use ascii_input::{AsciiInput, Filled};
pub use copy::{CopiedText, identity, text_without_children};
pub use explain::{marked_line, misfit_problem};
pub use lookalike::{CaselessNames, Lookalikes};
pub use new_names::{IgnoredTrail, KnownNames, Named};
pub use notes::{Enclosure, Landmark, NestedNotes, RawCell, TopRecord};
pub use packed_name::PackedName;
pub use paths::{Branch, Coverage, DEPTH_LIMIT, PathStep, PathTarget, Paths};
pub use plan::{NameRole, plan_paths, written_path};
pub use survey::PathSurvey;
