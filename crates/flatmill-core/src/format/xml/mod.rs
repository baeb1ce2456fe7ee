//! XML input. One pass checks it, outlines its records and notes their cells; workers unescape those.

mod copy;
mod cut;
mod declaration;
mod doctype;
mod essence;
mod framer;
mod key;
mod outline;
mod plan;
mod repair;
mod scan;
mod spell;
mod survey;
mod text;
mod token;
mod trie;

use std::ops::Range;
use std::sync::Arc;

pub use plan::Definition;
pub use survey::{encoding, survey};
pub use token::is_name;

use crate::blocks::{
    AlreadyOutlined, Block, BlockProblem, Copier, CopyKind, Cutter, Explainer, Extract, Grid, Joiner, Outliner, Record,
    Selection, Unwritable,
};
use crate::encoding::Encoding;
use crate::format::nested::{CopiedText, NestedNotes, Paths, identity, marked_line, text_without_children};
use crate::format::{Format, Framer, FramerSettings};
use crate::problem::Excerpt;

/// The flags of a [`RawCell`].
const FOUND: u8 = 1;
const ATTRIBUTE: u8 = 2;
/// It holds more than plain text.
const MARKUP: u8 = 4;
/// Paths name elements inside it, so their text is not its own.
const OWN_TEXT: u8 = 8;
const TWICE: u8 = 16;

/// The kinds of marks: the tags of a root that is no record.
const ROOT_START: u8 = 1;
const ROOT_END: u8 = 2;
const EMPTY_ROOT: u8 = 3;

/// What a job says of its XML inputs.
pub struct Xml {
    pub paths: Paths,
    /// For each record type, one for each field.
    pub places: Vec<Vec<XmlField>>,
    /// The job's `encoding`.
    pub stated: Option<Encoding>,
    pub has_rules: bool,
    /// Whether what lies between records is wanted, for a `source` output.
    pub keeps_all: bool,
    /// Whether the input is a reject file, which may lack any path and hold nothing but unknown records.
    pub resubmit: bool,
}

/// Where a field belongs in its record.
#[derive(Default)]
pub struct XmlField {
    /// Each name on the way, and how many of that name come before it. A computed field has no way.
    pub way: Option<Vec<(String, u32)>>,
    pub trims: bool,
    /// Whether the job says what it is when it is empty.
    pub has_default: bool,
    /// Whether it is a number, a date or the like, which the texts of several elements never make.
    pub is_typed: bool,
}

fn too_large(what: &str) -> String {
    format!("{what} passes the limit of 256 MiB; make the element that repeats in it the top record")
}

impl Format for Xml {
    fn framer(self: Arc<Self>, FramerSettings { name, size, .. }: FramerSettings<'_>) -> Box<dyn Framer> {
        Box::new(framer::XmlFramer::Unread(self, name, size))
    }

    fn outliner(self: Arc<Self>) -> Box<dyn Outliner> {
        Box::new(AlreadyOutlined)
    }

    fn joiner(&self, _: CopyKind) -> Box<dyn Joiner> {
        Box::new(copy::XmlJoiner::default())
    }
}

/// Where a field's text lies in its block, if it was found.
fn found(block: &Block, record: u32, field: Option<u32>) -> Option<Range<usize>> {
    let spot = NestedNotes::of(block).cells_of(record).get(field? as usize).filter(|spot| spot.kind & FOUND != 0)?;
    let whole = spot.bytes(block.record(record));
    Some(text::trimmed(&block.bytes, whole.clone())).map(|text| if text.is_empty() { whole } else { text })
}

impl Cutter for Xml {
    fn cut(&self, block: &mut Block, record_type: usize, rows: &[u32], problems: &mut Vec<BlockProblem>) -> Grid {
        cut::cut(self, block, record_type, rows, problems)
    }
}

impl Copier for Xml {
    fn copy(&self, block: &Block, selection: &Selection<'_>) -> Result<Extract, Unwritable> {
        copy::copy(self, block, selection).map(CopiedText::into_extract)
    }

    fn essence(&self, block: &Block, record: u32) -> String {
        essence::of(&text_without_children(block, record))
    }

    fn identity(&self, block: &Block, record: u32) -> String {
        let bytes = &block.bytes;
        identity(block, record, |cell, range| match cell.kind & OWN_TEXT {
            0 => bytes[range].into(),
            _ => text::runs(bytes, range, cell.kind)
                .flat_map(|(run, _)| &bytes[text::trimmed(bytes, run)])
                .copied()
                .collect(),
        })
    }
}

impl Explainer for Xml {
    fn excerpt(&self, block: &Block, problem: &BlockProblem) -> Excerpt {
        marked_line(block, problem, self.mark(block, problem))
    }

    fn line(&self, block: &Block, record: u32, field: Option<u32>) -> u64 {
        let Record { start, line, .. } = block.records[record as usize];
        let offset = found(block, record, field).map_or(0, |text| text.start - start as usize);
        line - 1 + text::LineCount::default().reach(&block.bytes[start as usize..], offset)
    }

    fn mark(&self, block: &Block, problem: &BlockProblem) -> Range<usize> {
        let start = block.records[problem.record as usize].start as usize;
        let tag = || start..token::find(&block.bytes, start, *b">") + 1;
        let text = found(block, problem.record, problem.field).unwrap_or_else(tag);
        let decoded = |end: usize| block.origin.encoding.decode_lossy(&block.bytes[start..end]).len();
        decoded(text.start)..decoded(text.end)
    }
}
