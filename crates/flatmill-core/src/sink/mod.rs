//! Where settled records go: the clean path's [`Sink`], the reject file and the report.

mod copy;
mod headers;
mod report;
mod settled;
pub mod text;

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

pub use copy::CopyFile;
pub use headers::Headers;
pub use report::{Counts, FileReport, Report, Status};
pub use settled::{Detail, Edge, Settled};

use crate::error::Result;
pub use crate::format::Copies;

/// One table of the clean path: a record type's output columns.
#[derive(Clone, Debug)]
pub struct OutputTable {
    pub name: Arc<str>,
    pub schema: SchemaRef,
    /// For each column, where it is known: the most characters of a text, or whole digits of a number.
    pub longest: Vec<Option<u32>>,
}

/// Encodes a block's clean records on the worker that settled it, into [`Settled::rendered`].
pub type Render = Arc<dyn Fn(&Settled) -> Vec<Vec<u8>> + Send + Sync>;

/// Gives a batch the form that its reader wants, on the worker that settled it.
pub type Reshape = Arc<dyn Fn(&RecordBatch) -> RecordBatch + Send + Sync>;

/// The clean path. It takes blocks in order, finishes, and only then publishes. Dropping it aborts.
pub trait Sink {
    /// What the workers encode its rows with, if that is known only once it is open.
    fn render(&self) -> Option<Render> {
        None
    }

    fn write(&mut self, settled: &Settled) -> Result<()>;

    /// Completes and syncs all that was written, without showing it to anyone.
    fn finish(&mut self) -> Result<()>;

    fn publish(self: Box<Self>) -> Result<()>;
}
