//! JSON and JSON Lines. Framing follows the job's paths and notes each cell, and workers unescape them.

mod copy;
mod cut;
mod essence;
mod framer;
mod join;
mod keys;
mod parts;
mod repair;
pub mod rows;
mod scan;
mod spot;
mod survey;
mod text;
mod walk;

use std::ops::Range;
use std::sync::Arc;

pub use text::Spelling;

pub use survey::survey;

use super::{
    Block, BlockSize, Choice, Copies, Cutter, Extract, Fault, Format, Framer, Grid, Joiner, Paths, Record, Spot,
    Unwritable,
};
use crate::encoding::Encoding;

/// What a job says of its JSON inputs.
pub struct Json {
    pub encoding: Encoding,
    pub paths: Paths,
    /// For each record type, each of its fields.
    pub fields: Vec<Vec<Field>>,
    /// Whether what lies between records is wanted, for a `source` output.
    pub keeps_all: bool,
    /// Whether the input is a reject file, which may hold nothing but unknown records.
    pub resubmit: bool,
}

#[derive(Clone, Default)]
pub struct Field {
    /// From its record to its value. `None` for a computed field.
    pub way: Option<Vec<Step>>,
    pub spelling: Spelling,
    /// A number or boolean that is written as one of these is not respelled.
    pub nulls: Vec<String>,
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

impl Format for Arc<Json> {
    fn framer(&self, name: Arc<str>, size: BlockSize) -> Box<dyn Framer> {
        Box::new(framer::JsonFramer::new(self.clone(), name, size))
    }
}

fn spot_of(block: &Block, record: u32, field: Option<u32>) -> Option<Spot> {
    block.nest.spots(record).get(field? as usize).copied()
}

/// The bytes of a record's decoded text that a value takes, or all of them.
fn mark(block: &Block, record: &Record, spot: Option<Spot>) -> Range<usize> {
    let (raw, spot) = (&block.bytes[record.content()], spot.filter(|spot| spot.kind & spot::TOKEN != 0));
    let value = spot.map_or(0..raw.len(), |spot| parts::value(raw, spot.start as usize).value);
    let decoded = |at: usize| block.origin.encoding.decode_lossy(&raw[..at]).len();
    decoded(value.start)..decoded(value.end)
}

impl Cutter for Json {
    fn essence(&self, text: &str) -> String {
        essence::of(text)
    }

    fn copy(&self, block: &Block, choice: &Choice<'_>) -> Result<Extract, Unwritable> {
        copy::copy(self, block, choice)
    }

    fn joiner(&self, copies: Copies) -> Box<dyn Joiner> {
        match copies {
            Copies::Source => Box::new(join::SourceJoiner::default()),
            Copies::Rejects { .. } => Box::new(join::RejectJoiner::default()),
        }
    }

    fn line(&self, block: &Block, index: u32, field: Option<u32>) -> u64 {
        let record = &block.records[index as usize];
        let before =
            &block.bytes[record.start as usize..][..spot_of(block, index, field).unwrap_or_default().start as usize];
        let ends = memchr::memchr2_iter(b'\n', b'\r', before).filter(|&at| !before[at..].starts_with(b"\r\n"));
        record.line + ends.count() as u64
    }

    fn cut(&self, block: &mut Block, table: usize, rows: &[u32], faults: &mut Vec<Fault>) -> Grid {
        let Block { bytes, records, nest, origin, .. } = block;
        cut::cut(&self.fields[table], (bytes, origin.encoding), records, rows, |row| nest.spots(rows[row]), faults)
    }

    fn mark(&self, block: &Block, fault: &Fault) -> Range<usize> {
        mark(block, &block.records[fault.record as usize], spot_of(block, fault.record, fault.field))
    }
}
