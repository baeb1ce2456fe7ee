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

    /// Whether such a value stops the run, whatever the job says of `processing_error`.
    fn stops_for_unfit_values(&self) -> bool {
        false
    }

    /// Encodes a batch for each table. Where there are several, `order` has the table of each row in input order.
    fn render(&self, batches: &[RecordBatch], order: &[u16]) -> Vec<Rendered>;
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
