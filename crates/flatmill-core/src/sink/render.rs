//! What an output has the workers do with clean rows, so that the one thread that writes has little left to do.

use std::sync::Arc;

use arrow_array::RecordBatch;

/// Encodes clean rows for an output, on the worker that settles their block.
pub trait Renderer: Send + Sync {
    /// Finds the values that the output cannot hold, among all rows that one of its tables might get.
    ///
    /// It is asked before the verdicts. Such a value is a `processing_error` of its record if that would otherwise be
    /// delivered, so [`Renderer::render`] never meets one.
    fn unfit_values(&self, _table: usize, _batch: &RecordBatch) -> Vec<UnfitValue> {
        Vec::new()
    }

    /// The columns of which it must know whether each value stated its offset from UTC.
    ///
    /// For each of them, the table's batches have one more column at their end, of booleans. A null there says that it
    /// cannot be told, or that a value which is no datetime may come from a time in UTC.
    fn wants_offsets_of(&self, _table: usize) -> &[usize] {
        &[]
    }

    /// Whether its sink needs the [`lines`](super::Settled::lines) of the rows.
    fn wants_lines(&self) -> bool {
        false
    }

    /// Encodes a batch for each table. Where there are several, `order` has the table of each row in input order.
    ///
    /// If it gives nothing, the sink gets the batches themselves.
    fn render(&self, _batches: &[RecordBatch], _order: &[u16]) -> Vec<Rendered> {
        Vec::new()
    }
}

/// A value that an output cannot hold.
pub struct UnfitValue {
    pub row: usize,
    pub column: usize,
    /// The message, which follows the file, the line and the field.
    pub why: String,
}

/// Some whole rows in an output's own encoding.
pub struct Rendered {
    pub bytes: Vec<u8>,
    pub rows: usize,
}

/// Gives a batch the form that its reader wants, on the worker that settled it.
pub type Reshape = Arc<dyn Fn(&RecordBatch) -> RecordBatch + Send + Sync>;
