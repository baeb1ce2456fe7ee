//! Opens a table file of any kind.

use std::io;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use flatmill_core::file::SharedFile;
use flatmill_core::job::InputFormat;
use flatmill_core::plan::Plan;

use super::kind::check_kind;
use super::prefetch::{Decoder, Prefetch};
use super::{arrow, parquet, workbook};
use crate::guard::guarded;

/// The rows of a table file.
pub struct TableFile {
    pub schema: SchemaRef,
    batches: Prefetch,
}

impl TableFile {
    /// Reads a regular file in the plan's format.
    pub fn open(file: &SharedFile, plan: &Plan) -> io::Result<TableFile> {
        let (schema, decoder) = match plan.job.input.format {
            InputFormat::Xlsx => guarded(|| workbook::open(file, plan))?,
            format => open_typed(file, format)?,
        };
        Ok(TableFile { schema, batches: Prefetch::start(decoder)? })
    }

    /// What the summary should say of the file. It is known once the last batch has been read.
    pub fn warnings(&self) -> &[String] {
        &self.batches.warnings
    }
}

impl Iterator for TableFile {
    type Item = io::Result<RecordBatch>;

    fn next(&mut self) -> Option<io::Result<RecordBatch>> {
        self.batches.next()
    }
}

/// The columns of a Parquet or Arrow file.
pub fn table_schema(file: &SharedFile, format: InputFormat) -> io::Result<SchemaRef> {
    open_typed(file, format).map(|(schema, _)| schema)
}

pub(super) fn open_typed(file: &SharedFile, format: InputFormat) -> io::Result<(SchemaRef, Decoder)> {
    let head = check_kind(file, format)?;
    let file = file.clone();
    guarded(|| if format == InputFormat::Parquet { parquet::open(file) } else { arrow::open(file, &head) })
}
