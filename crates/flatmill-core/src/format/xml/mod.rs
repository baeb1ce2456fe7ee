//! XML. The framer checks an input, follows the job's paths and notes where each cell lies, and workers unescape them.
//!
//! | stage | files |
//! |---|---|
//! | planning | `plan` makes the `settings` |
//! | an input's start | `declaration` finds the encoding, and `doctype` the defaults that would change a value |
//! | framing | `framer` reads blocks, `scan` checks the tags, `names` matches them, `collect` notes records and cells |
//! | tools for those | `token` reads a name, tag or reference, and `line_count` counts lines |
//! | `extra_columns` | `new_names` stops at an element or attribute that the job does not name |
//! | what the notes mean | `cell_kind`, `root` |
//! | cutting | `cut`, with `content` for the text inside an element |
//! | problems | `explain` points to a value, and `canonical` identifies a record in a reasons file |
//! | rejects and `source` | `copy` takes records, `repair`, `escape` and `edit` change them, `join` adds a root |
//! | apart from framing | `survey` lists the paths in a sample |

mod canonical;
mod cell_kind;
mod collect;
mod content;
mod copy;
mod cut;
mod declaration;
mod doctype;
mod edit;
mod escape;
mod explain;
mod framer;
mod join;
mod line_count;
mod names;
mod new_names;
mod plan;
mod repair;
mod root;
mod scan;
mod settings;
mod survey;
mod token;

use std::ops::Range;
use std::sync::Arc;

use settings::Xml;
pub use survey::{encoding, survey};

use crate::blocks::{
    AlreadyOutlined, Block, BlockProblem, Copier, CopyKind, Cutter, Explainer, Extract, Grid, Joiner, Nesting,
    Outliner, Selection, Unwritable, WhenTester,
};
use crate::format::nested::{CopiedText, identity, marked_line, text_without_children};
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

impl Format for Xml {
    fn framer(self: Arc<Self>, FramerSettings { name, size, .. }: FramerSettings<'_>) -> Box<dyn Framer> {
        Box::new(framer::XmlFramer::Unread { settings: self, name, size })
    }

    fn outliner(self: Arc<Self>) -> Box<dyn Outliner> {
        Box::new(AlreadyOutlined)
    }

    fn joiner(&self, _: CopyKind) -> Box<dyn Joiner> {
        Box::new(join::XmlJoiner::default())
    }
}

impl Cutter for Xml {
    fn cut(&self, block: &mut Block, record_type: usize, rows: &[u32], problems: &mut Vec<BlockProblem>) -> Grid {
        cut::cut(self, block, record_type, rows, problems)
    }

    /// A path chooses the type, and there is no `when`.
    fn when_tester<'a>(&'a self, _: &'a Block) -> WhenTester<'a> {
        Box::new(|_, _| true)
    }
}

impl Copier for Xml {
    fn copy(&self, block: &Block, selection: &Selection<'_>) -> Result<Extract, Unwritable> {
        copy::copy(self, block, selection).map(CopiedText::into_extract)
    }

    fn essence(&self, block: &Block, record: u32) -> String {
        canonical::canonical_xml(&text_without_children(block, record))
    }

    fn identity(&self, block: &Block, record: u32) -> String {
        identity(block, record, |cell, range| canonical::identifying_bytes(&block.bytes, range, cell.kind))
    }
}

impl Explainer for Xml {
    fn excerpt(&self, block: &Block, problem: &BlockProblem) -> Excerpt {
        marked_line(block, problem, self.mark(block, problem))
    }

    fn line(&self, block: &Block, record: u32, field: Option<u32>) -> u64 {
        explain::line(block, record, field)
    }

    fn mark(&self, block: &Block, problem: &BlockProblem) -> Range<usize> {
        explain::mark(block, problem)
    }
}
