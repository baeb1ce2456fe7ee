//! What an output implements whose bytes depend on all the rows before them, as those of a written layout do.

use std::any::Any;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_buffer::BooleanBuffer;

use crate::problem::{Kind, Repair};
use crate::unique::KeyColumns;

/// A block's share of the output, with all that the next block must know. Only its composer understands it.
pub type Composition = Arc<dyn Any + Send + Sync>;

/// Encodes clean rows on the worker that settles their block, before the verdicts are final.
pub trait Composer: Send + Sync {
    /// Whether a block needs the composition of the one before it.
    fn is_sequential(&self) -> bool;

    /// Whether it gives rows keys that no two may share.
    fn has_unique_keys(&self) -> bool;

    /// The most rows that a block should have.
    fn most_rows(&self) -> usize;

    /// If it refuses rows, those are rejected and it is asked again. `before` is `None` for an input's first block.
    /// Either way it adds the rows' `unique` keys to `keys`, with the number of a row in place of a record's index.
    fn compose(
        &self,
        rows: &OfferedRows<'_>,
        before: Option<&Composition>,
        keys: &mut Vec<KeyColumns>,
    ) -> Result<Composed, Unwritten>;
}

/// All rows of a block in input order, clean or not.
pub struct OfferedRows<'a> {
    /// One for each table.
    pub batches: &'a [RecordBatch],
    /// Where there are several tables: the index of each row's table, and its own in that table's batch.
    pub order: &'a [(u16, u32)],
    /// Whether each row is to be written.
    pub kept: &'a BooleanBuffer,
    pub place: &'a dyn Fn(usize) -> RowPlace,
}

pub struct Composed {
    pub composition: Composition,
    pub repairs: Vec<Repair>,
}

pub enum Unwritten {
    /// There is at least one, and each is of a row that was kept.
    Rows(Vec<RowProblem>),
    /// No choice of rows would help, for this reason.
    Stop(String),
}

#[derive(Clone)]
pub struct RowProblem {
    pub row: usize,
    /// An index among the columns of the row's table.
    pub column: Option<usize>,
    pub value: Option<String>,
    pub kind: Kind,
    /// The message, which follows the file, the line and the column.
    pub words: String,
}

/// The name of a row's input, and its line there.
pub type RowPlace = (Arc<str>, u64);
