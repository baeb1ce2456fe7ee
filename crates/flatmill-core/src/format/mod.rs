//! How records and cells are found. A [`Framer`] reads in order; a [`Cutter`] works on any block, on any thread.

mod block;
mod choice;
pub mod delimited;
mod feed;
pub mod fixed;
mod grid;
pub mod lines;
mod measure;
pub mod objects;
mod outline;
mod tree;

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

pub use block::{Block, BlockSize, Fault, Origin, Record, Role};
pub use feed::Feed;
pub use grid::{Cell, Grid, Slot};
pub use measure::Measure;
pub use outline::{Delivered, Outliner};
pub use tree::{Node, Tree};

use crate::error::Result;

pub trait Format: Send + Sync {
    /// Starts on one input, of which nothing is read yet.
    fn framer(&self, name: Arc<str>, size: BlockSize) -> Box<dyn Framer>;
}

pub trait Framer: Send {
    /// The next block. The records before a failure come first, and the failure after them.
    fn next(&mut self, input: &mut dyn Read) -> Result<Option<Block>>;
}

/// Says whether the `when` of a record type holds for a record.
pub type Tester<'a> = Box<dyn FnMut(&Record, usize) -> bool + 'a>;

pub trait Cutter: Send + Sync {
    fn tester<'a>(&'a self, block: &'a Block) -> Tester<'a>;

    /// A record's content with other texts in some fields, or why they cannot be written there.
    fn respell(&self, block: &Block, record: &Record, values: &[(usize, &str)]) -> Result<Vec<u8>, String>;

    /// Finds the cells of the records `rows`, all of the type `table`, and reports what is wrong with whole records.
    fn cut(&self, block: &mut Block, table: usize, rows: &[u32], faults: &mut Vec<Fault>) -> Grid;

    /// Which bytes of a record's decoded text a fault points to.
    fn mark(&self, block: &Block, fault: &Fault) -> Range<usize>;
}
