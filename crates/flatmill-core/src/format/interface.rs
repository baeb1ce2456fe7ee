//! What a run needs of a job's input format.

use std::io::Read;
use std::sync::Arc;

use super::lines::{LineJoiner, Lines, OddLines};
use super::table::TableLayout;
use crate::blocks::{Block, BlockSize, BlockSource, CopyKind, Joiner, Outliner, OutlinerByOrder};
use crate::error::Result;

/// An input format, set up for one job. The defaults suit a format whose records are lines.
pub trait Format: Send + Sync {
    /// Starts on one input, of which nothing has been read yet.
    fn framer(self: Arc<Self>, settings: FramerSettings<'_>) -> Box<dyn Framer>;

    /// Makes what gives one input's records their types and parents.
    fn outliner(self: Arc<Self>) -> Box<dyn Outliner> {
        Box::new(OutlinerByOrder::default())
    }

    /// Makes what writes a reject file or a `source` output.
    fn joiner(&self, kind: CopyKind) -> Box<dyn Joiner> {
        Box::new(LineJoiner::new(kind))
    }

    /// How the job reads a table, if its inputs come as Arrow batches and not as bytes.
    fn table(&self) -> Option<&Arc<TableLayout>> {
        None
    }

    /// How an input falls into lines, if each line can be read with no knowledge of the others.
    fn independent_lines(&self) -> Option<&Lines> {
        None
    }
}

pub struct FramerSettings<'a> {
    /// What messages call the input.
    pub name: Arc<str>,
    pub size: BlockSize,
    /// If the input is a reject file: which of its lines were rejected for their length.
    pub odd_lines: &'a OddLines,
}

/// Finds the records of one input, in order and on one thread.
pub trait Framer: Send {
    /// The next block. The records before a failure come first, and the failure after them.
    fn next(&mut self, input: &mut dyn Read) -> Result<Option<Block>>;

    /// A stop or a warning for an input that has ended. `taken` says which record types took any of its records.
    fn judge_end(&self, _taken: &[bool]) -> Result<Option<String>> {
        Ok(None)
    }
}

/// A framer together with its input.
pub struct Framing<'a> {
    pub framer: &'a mut dyn Framer,
    pub input: &'a mut dyn Read,
}

impl BlockSource for Framing<'_> {
    fn next_block(&mut self) -> Result<Option<Block>> {
        self.framer.next(self.input)
    }

    fn judge_end(&self, taken: &[bool]) -> Result<Option<String>> {
        self.framer.judge_end(taken)
    }
}
