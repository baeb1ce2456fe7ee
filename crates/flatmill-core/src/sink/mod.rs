//! Where settled records go: the clean path's [`Sink`], the reject file and the report.

mod compose;
mod copy;
mod counts;
mod headers;
mod render;
mod report;
mod settled;
mod sheet;
pub mod text;

use std::sync::Arc;

use arrow_schema::SchemaRef;

pub use compose::{Composed, Composer, Composition, OfferedRows, RowPlace, RowProblem, Unwritten};
pub use copy::CopyFile;
pub use counts::Counts;
pub use headers::Headers;
pub use render::{Rendered, Renderer, Reshape, UnfitValue};
pub use report::{FileReport, Report, Status};
pub use settled::{Detail, Edge, LineType, RowSource, Settled, Verdict};
pub use sheet::{SheetCell, SheetFormat, SheetRow, SheetRows};

pub use crate::blocks::CopyKind;
use crate::error::Result;

/// One table of the clean path: a record type's output columns.
#[derive(Clone, Debug)]
pub struct OutputTable {
    pub name: Arc<str>,
    pub schema: SchemaRef,
    /// The indexes of the columns by which an upsert finds a row. It is empty in any other mode.
    pub key: Vec<usize>,
    /// The indexes of the columns that are known beforehand to have only local times, which state no offset from UTC.
    pub local_times: Vec<usize>,
}

/// The clean path. It takes blocks in order, finishes, and only then publishes. Dropping it aborts.
pub trait Sink {
    /// What the workers encode its rows with, if that is known only once it is open.
    fn renderer(&self) -> Option<Arc<dyn Renderer>> {
        None
    }

    fn write(&mut self, settled: &Settled) -> Result<()>;

    /// Completes and syncs all that was written, without showing it to anyone.
    fn finish(&mut self) -> Result<()>;

    fn publish(self: Box<Self>) -> Result<()>;
}
