//! JSON and JSON Lines. Framing follows the job's paths and notes each cell, and workers unescape them.

mod copy;
mod cut;
mod essence;
mod framer;
mod join;
mod keys;
mod members;
mod parts;
mod plan;
mod raw_cell;
mod repair;
mod scan;
mod survey;
mod text;
mod walk;

use std::ops::Range;
use std::sync::Arc;

pub use cut::cut_values;
pub use essence::json_essence;
pub use members::{cell_text, object_members};
pub use plan::{Definition, json_fields};
pub use raw_cell::VOID_CELL;
pub use survey::survey;
pub use text::NativeSpelling;

use crate::blocks::{
    AlreadyOutlined, Block, BlockProblem, Copier, CopyKind, Cutter, Explainer, Extract, Grid, Joiner, Outliner, Record,
    Selection, Unwritable,
};
use crate::encoding::Encoding;
use crate::format::nested::{CopiedText, NestedNotes, Paths, RawCell, identity, marked_line, text_without_children};
use crate::format::{Format, Framer, FramerSettings};
use crate::problem::Excerpt;

/// What a job says of its JSON inputs.
pub struct Json {
    pub encoding: Encoding,
    pub paths: Paths,
    /// For each record type, each of its fields.
    pub fields: Vec<Vec<JsonField>>,
    /// Whether what lies between records is wanted, for a `source` output.
    pub keeps_all: bool,
    /// Whether the input is a reject file, which may hold nothing but unknown records.
    pub resubmit: bool,
}

#[derive(Clone, Default)]
pub struct JsonField {
    /// From its record to its value. `None` for a computed field.
    pub way: Option<Vec<Step>>,
    pub spelling: NativeSpelling,
}

/// A key, and which of its items if it has a `repeat`.
pub type Step = (String, Option<u32>);

/// The kinds of enclosure.
#[derive(Clone, Copy)]
enum Within {
    Object,
    Member,
    Array,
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

fn spot_of(block: &Block, record: u32, field: Option<u32>) -> Option<RawCell> {
    NestedNotes::of(block).cells_of(record).get(field? as usize).copied()
}

/// The bytes of a record's decoded text that a value takes, or all of them.
pub fn mark_value(block: &Block, record: &Record, spot: Option<RawCell>) -> Range<usize> {
    let (raw, spot) = (&block.bytes[record.content()], spot.filter(|spot| spot.kind & raw_cell::TOKEN != 0));
    let value = spot.map_or(0..raw.len(), |spot| parts::value(raw, spot.start as usize).value);
    let decoded = |at: usize| block.origin.encoding.decode_lossy(&raw[..at]).len();
    decoded(value.start)..decoded(value.end)
}

impl Cutter for Json {
    fn cut(&self, block: &mut Block, record_type: usize, rows: &[u32], problems: &mut Vec<BlockProblem>) -> Grid {
        let encoding = block.origin.encoding;
        let (bytes, records, notes) = NestedNotes::for_cutting(block);
        cut_values(&self.fields[record_type], bytes, encoding, records, rows, |row| notes.cells_of(rows[row]), problems)
    }
}

impl Copier for Json {
    fn copy(&self, block: &Block, selection: &Selection<'_>) -> Result<Extract, Unwritable> {
        copy::copy(self, block, selection).map(CopiedText::into_extract)
    }

    fn essence(&self, block: &Block, record: u32) -> String {
        json_essence(&text_without_children(block, record))
    }

    fn identity(&self, block: &Block, record: u32) -> String {
        identity(block, record, |_, range| block.bytes[range].into())
    }
}

impl Explainer for Json {
    fn excerpt(&self, block: &Block, problem: &BlockProblem) -> Excerpt {
        marked_line(block, problem, self.mark(block, problem))
    }

    fn line(&self, block: &Block, index: u32, field: Option<u32>) -> u64 {
        let record = &block.records[index as usize];
        let before =
            &block.bytes[record.start as usize..][..spot_of(block, index, field).unwrap_or_default().start as usize];
        let ends = memchr::memchr2_iter(b'\n', b'\r', before).filter(|&at| !before[at..].starts_with(b"\r\n"));
        record.line + ends.count() as u64
    }

    fn mark(&self, block: &Block, problem: &BlockProblem) -> Range<usize> {
        mark_value(block, &block.records[problem.record as usize], spot_of(block, problem.record, problem.field))
    }
}
