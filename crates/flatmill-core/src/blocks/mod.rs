//! What every format hands to cleansing: blocks of records, and the means to cut, explain and copy them.
//!
//! Nothing here knows any format. A format keeps what only it understands in a block's [`Notes`].

mod block;
mod choose;
mod document_keys;
mod extract;
mod grid;
mod listing;
mod notes;
mod outline;
mod problem;
mod record;
mod regroup;
mod split;
mod tree;

pub use block::{Block, BlockSize, Copier, Cutter, Explainer, Handler, Origin, Role, Sequence, WhenTester};
pub use choose::{ChosenType, choose_type};
pub use document_keys::{CutRecords, continues_document};
pub use extract::{CopiedRecord, CopyKind, CopyPlace, Extract, Joiner, Repetition, Selection, Unwritable};
pub use grid::{Cell, Grid};
pub use listing::{ListedRecord, Standing, Standings, VALUE_SEPARATOR, fingerprint, identity_fingerprint};
pub use notes::{EnvelopeProblem, Notes, Section, Shift, SplitPoint, same_notes};
pub use outline::{AlreadyOutlined, Outline, Outliner, OutlinerByOrder};
pub use problem::{BlockProblem, KEPT_VALUE_CHARS, line_hash, shown_value};
pub use record::{Misfit, Record};
pub use regroup::{BlockSource, HELD_LIMIT, Regrouper, SMALLER_DOCUMENT};
pub use tree::{Nesting, RecordTree, RecordType};
