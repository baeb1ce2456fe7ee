//! What is known of one input once its first lines have been read.

use std::ops::Range;
use std::sync::Arc;

use super::settings::{Delimited, RowType};
use super::syntax::RowSyntax;
use crate::blocks::Record;
use crate::format::lines::Measure;

/// The handler of one input's blocks. `handler.rs` implements the traits.
pub(super) struct DelimitedInput {
    pub job: Arc<Delimited>,
    pub measure: Measure,
    pub syntax: RowSyntax,
    /// The cells of the heading row, if there is one.
    pub headings: Vec<String>,
    /// One for each record type.
    pub row_types: Vec<RowType<usize>>,
    /// The numbers of the lines that name the columns or the delimiter.
    pub heading_lines: Vec<u64>,
}

impl DelimitedInput {
    #[inline]
    pub(super) fn readable(&self, bytes: &[u8], record: &Record) -> Range<usize> {
        self.job.lines.readable(self.measure.encoding, bytes, record)
    }
}
