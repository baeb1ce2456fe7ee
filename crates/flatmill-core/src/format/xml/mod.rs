//! XML input. One pass checks it, outlines its records and notes their cells; workers unescape those.

mod copy;
mod cut;
mod declaration;
mod doctype;
mod essence;
mod framer;
mod key;
mod mend;
mod outline;
mod scan;
mod spell;
mod survey;
mod text;
mod token;
mod trie;

use std::ops::Range;
use std::sync::Arc;

pub use survey::{encoding, survey};
pub use token::is_name;

use super::{
    Block, BlockSize, Choice, Copies, Cutter, Extract, Fault, Format, Framer, Grid, Joiner, Paths, Record, Spot,
    Unwritable,
};
use crate::encoding::Encoding;

/// The flags of a [`Spot`].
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
    pub places: Vec<Vec<Place>>,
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
pub struct Place {
    /// Each name on the way, and how many of that name come before it. A computed field has no way.
    pub way: Option<Vec<(String, u32)>>,
    pub trims: bool,
    /// Whether the job says what it is when it is empty.
    pub has_default: bool,
    /// Whether it is a number, a date or the like, which the texts of several elements never make.
    pub is_typed: bool,
}

/// Where a cell lies in its block.
#[inline(always)]
fn content(record: &Record, spot: &Spot) -> Range<usize> {
    let start = (record.start + spot.start) as usize;
    start..start + spot.len as usize
}

fn too_large(what: &str) -> String {
    format!("{what} passes the limit of 256 MiB; make the element that repeats in it the top record")
}

impl Format for Arc<Xml> {
    fn framer(&self, name: Arc<str>, size: BlockSize) -> Box<dyn Framer> {
        Box::new(framer::XmlFramer::Unread(self.clone(), name, size))
    }
}

/// Where a field's text lies in its block, if it was found.
fn found(block: &Block, record: u32, field: Option<u32>) -> Option<Range<usize>> {
    let spot = block.nest.spots(record).get(field? as usize).filter(|spot| spot.kind & FOUND != 0)?;
    let whole = content(&block.records[record as usize], spot);
    Some(text::trimmed(&block.bytes, whole.clone())).map(|text| if text.is_empty() { whole } else { text })
}

impl Cutter for Xml {
    fn cut(&self, block: &mut Block, table: usize, rows: &[u32], faults: &mut Vec<Fault>) -> Grid {
        cut::cut(self, block, table, rows, faults)
    }

    fn essence(&self, text: &str) -> String {
        essence::of(text)
    }

    fn own_bytes(&self, bytes: &[u8], cell: Range<usize>, kind: u8) -> Vec<u8> {
        if kind & OWN_TEXT == 0 {
            return bytes[cell].into();
        }
        text::runs(bytes, cell, kind).flat_map(|(run, _)| &bytes[text::trimmed(bytes, run)]).copied().collect()
    }

    fn copy(&self, block: &Block, choice: &Choice<'_>) -> Result<Extract, Unwritable> {
        copy::copy(self, block, choice)
    }

    fn joiner(&self, _: Copies) -> Box<dyn Joiner> {
        Box::new(copy::XmlJoiner::default())
    }

    fn line(&self, block: &Block, record: u32, field: Option<u32>) -> u64 {
        let Record { start, line, .. } = block.records[record as usize];
        let offset = found(block, record, field).map_or(0, |text| text.start - start as usize);
        line - 1 + text::LineCount::default().reach(&block.bytes[start as usize..], offset)
    }

    fn mark(&self, block: &Block, fault: &Fault) -> Range<usize> {
        let start = block.records[fault.record as usize].start as usize;
        let tag = || start..token::find(&block.bytes, start, *b">") + 1;
        let text = found(block, fault.record, fault.field).unwrap_or_else(tag);
        let decoded = |end: usize| block.origin.encoding.decode_lossy(&block.bytes[start..end]).len();
        decoded(text.start)..decoded(text.end)
    }
}
