//! JSON and JSON Lines. The framer follows the job's paths and notes where each cell lies, and workers unescape them.
//!
//! | stage | files |
//! |---|---|
//! | planning | `plan` makes the `settings` |
//! | framing | `framer` reads blocks, `scan` finds tokens, `names` matches keys, `collect` notes records and cells |
//! | `extra_columns` | `new_keys` stops at a key that the job does not name |
//! | what the notes mean | `cell_kind`, `enclosure` |
//! | cutting | `cut`, with `strings` for escapes and `spelling` for numbers and booleans |
//! | problems | `explain` points to a value, and `canonical` identifies a record in a reasons file |
//! | rejects and `source` | `copy` takes records, `repair` edits them, `prune` and `join` keep the file valid |
//! | apart from framing | `values` and `members` look into one value, and `survey` lists the paths in a sample |

mod canonical;
mod cell_kind;
mod collect;
mod copy;
mod cut;
mod enclosure;
mod explain;
mod framer;
mod join;
mod members;
mod names;
mod new_keys;
mod plan;
mod prune;
mod repair;
mod scan;
mod settings;
mod spelling;
mod strings;
mod survey;
mod top_keys;
mod values;

use std::ops::Range;
use std::sync::Arc;

pub use canonical::canonical_json;
pub use cell_kind::VOID_CELL;
pub use cut::cut_values;
pub use explain::mark_value;
pub use members::{cell_text, object_members};
pub use plan::json_fields;
use settings::Json;
pub use settings::JsonField;
pub use spelling::NativeSpelling;
pub use survey::survey;
pub use top_keys::top_keys;

use crate::blocks::{
    AlreadyOutlined, Block, BlockProblem, Copier, CopyKind, Cutter, Explainer, Extract, Grid, Joiner, Nesting,
    Outliner, Selection, Unwritable, WhenTester,
};
use crate::format::nested::{CopiedText, NestedNotes, identity, marked_line, text_without_children};
use crate::format::{Format, FormatDefinition, FormatRequest, Framer, FramerSettings};
use crate::job::{Checked, Job};
use crate::layout::Addressing;
use crate::problem::Excerpt;

pub struct Definition;

impl FormatDefinition for Definition {
    fn nesting(&self) -> Nesting {
        Nesting::Inside
    }

    fn addressing(&self, _: &Job) -> Addressing {
        Addressing::Paths
    }

    fn plan(&self, request: FormatRequest<'_>) -> Checked<Arc<dyn Format>> {
        Ok(Arc::new(plan::plan(request)?))
    }
}

impl Format for Json {
    fn framer(self: Arc<Self>, FramerSettings { name, size, .. }: FramerSettings<'_>) -> Box<dyn Framer> {
        Box::new(framer::JsonFramer::new(self, name, size))
    }

    fn outliner(self: Arc<Self>) -> Box<dyn Outliner> {
        Box::new(AlreadyOutlined)
    }

    fn joiner(&self, kind: CopyKind) -> Box<dyn Joiner> {
        match kind {
            CopyKind::Source => Box::new(join::SourceJoiner::default()),
            CopyKind::Rejects { .. } => Box::new(join::RejectJoiner::default()),
        }
    }
}

impl Cutter for Json {
    fn cut(&self, block: &mut Block, record_type: usize, rows: &[u32], problems: &mut Vec<BlockProblem>) -> Grid {
        let encoding = block.origin.encoding;
        let (bytes, records, notes) = NestedNotes::for_cutting(block);
        cut_values(&self.fields[record_type], bytes, encoding, records, rows, |row| notes.cells_of(rows[row]), problems)
    }

    /// A path chooses the type, and there is no `when`.
    fn when_tester<'a>(&'a self, _: &'a Block) -> WhenTester<'a> {
        Box::new(|_, _| true)
    }
}

impl Copier for Json {
    fn copy(&self, block: &Block, selection: &Selection<'_>) -> Result<Extract, Unwritable> {
        copy::copy(self, block, selection).map(CopiedText::into_extract)
    }

    fn essence(&self, block: &Block, record: u32) -> String {
        canonical_json(&text_without_children(block, record))
    }

    fn identity(&self, block: &Block, record: u32) -> String {
        identity(block, record, |_, range| block.bytes[range].into())
    }
}

impl Explainer for Json {
    fn excerpt(&self, block: &Block, problem: &BlockProblem) -> Excerpt {
        marked_line(block, problem, self.mark(block, problem))
    }

    fn line(&self, block: &Block, record: u32, field: Option<u32>) -> u64 {
        explain::line(block, record, field)
    }

    fn mark(&self, block: &Block, problem: &BlockProblem) -> Range<usize> {
        let cell = explain::raw_cell(block, problem.record, problem.field);
        mark_value(block, &block.records[problem.record as usize], cell)
    }
}
