//! How records and cells are found. A [`Framer`] reads in order; a [`Cutter`] works on any block, on any thread.

mod block;
mod choice;
pub mod delimited;
pub mod edi;
mod entry;
mod extract;
mod feed;
pub mod fixed;
mod grid;
mod intake;
mod join;
pub mod json;
pub mod lines;
mod lookalike;
mod measure;
mod nest;
mod outline;
mod paths;
mod survey;
mod tree;
pub mod xml;

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

pub use block::{Block, BlockSize, Fault, Origin, Record, Role};
pub(crate) use choice::choose;
pub use entry::{Entry, Standing, Standings, identity_fingerprint};
pub use extract::{Choice, Extract, Piece, Unwritable};
pub use feed::Feed;
pub use grid::{Cell, Grid, Slot};
pub use intake::Intake;
pub use join::{Copies, Joiner};
pub use measure::Measure;
pub use nest::{Enclosure, Mark, Misfit, Nest, Spot, Top};
pub use outline::{Outliner, SMALLER_DOCUMENT};
pub use paths::{Branch, DEPTH_LIMIT, Paths, Target};
pub use survey::Survey;
pub use tree::{Node, Tree};

use crate::error::Result;

pub trait Format: Send + Sync {
    /// Starts on one input, of which nothing is read yet.
    fn framer(&self, name: Arc<str>, size: BlockSize) -> Box<dyn Framer>;
}

pub trait Framer: Send {
    /// Before the first block of a reject file: which of its lines were rejected for their length.
    fn recall(&mut self, _odd_lines: &fixed::OddLines) {}

    /// The next block. The records before a failure come first, and the failure after them.
    fn next(&mut self, input: &mut dyn Read) -> Result<Option<Block>>;

    /// A stop or a warning for an input that has ended. `taken` says which record types the outliner found in it.
    fn judge(&self, _taken: &[bool]) -> Result<Option<String>> {
        Ok(None)
    }
}

/// Says whether the `when` of a record type holds for a record.
pub type Tester<'a> = Box<dyn FnMut(&Record, usize) -> bool + 'a>;

pub trait Cutter: Send + Sync {
    /// Only the outliner asks, so a framer that outlines its own records needs none.
    fn tester<'a>(&'a self, _block: &'a Block) -> Tester<'a> {
        Box::new(|_, _| true)
    }

    /// A line's content with other texts in some fields, or why they cannot be written there. A format that has its own
    /// [`Cutter::copy`] needs none.
    fn respell(&self, _block: &Block, _record: &Record, _values: &[(usize, &str)]) -> Result<Vec<u8>, String> {
        Err("the format has no place for it".into())
    }

    /// A block's part of a reject file, asked for only if it has rejects or envelopes, or of a `source` output, asked of every block.
    fn copy(&self, block: &Block, choice: &Choice<'_>) -> Result<Extract, Unwritable> {
        Extract::of_lines(block, choice)
    }

    /// What makes a file of those parts. It is asked of the first input, and serves all.
    fn joiner(&self, copies: Copies) -> Box<dyn Joiner> {
        Box::new(join::LineJoiner::new(copies))
    }

    /// The physical line of a record, or of one of its fields.
    fn line(&self, block: &Block, record: u32, _field: Option<u32>) -> u64 {
        block.records[record as usize].line
    }

    /// The bytes of a [`Spot`] of this kind, less those of any record inside it.
    fn own_bytes(&self, bytes: &[u8], cell: Range<usize>, _kind: u8) -> Vec<u8> {
        bytes[cell].into()
    }

    /// A record's own text, less what an editor may change without changing a value.
    ///
    /// Reasons files store a hash of it, so it must never change.
    fn essence(&self, text: &str) -> String;

    /// Where a record starts in its file, if a line number is not enough to find it.
    fn offset(&self, _block: &Block, _record: &Record) -> Option<u64> {
        None
    }

    /// Where a field is in this record, if that is not where its layout has it.
    fn moved(&self, _block: &Block, _record: &Record, _field: usize) -> Option<Slot> {
        None
    }

    /// The length to which a line's neighbours are padded, if they are.
    fn padded_length(&self, _block: &Block, _record: &Record) -> Option<u32> {
        None
    }

    /// What stands before a line of this length.
    fn descriptor(&self, _length: usize) -> Option<[u8; 4]> {
        None
    }

    /// Finds the cells of the records `rows`, all of the type `table`, and reports what is wrong with whole records.
    fn cut(&self, block: &mut Block, table: usize, rows: &[u32], faults: &mut Vec<Fault>) -> Grid;

    /// Which bytes of a record's decoded text a fault points to.
    fn mark(&self, block: &Block, fault: &Fault) -> Range<usize>;
}
