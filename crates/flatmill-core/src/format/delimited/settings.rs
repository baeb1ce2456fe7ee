//! What a job says of its delimited inputs.

use std::sync::Arc;

use super::syntax::RowSyntax;
use crate::format::extra_columns::ExtraColumnStop;
use crate::format::lines::Lines;
use crate::job::Column;
use crate::layout::{TextTest, WantedHeadings};

/// The delimiters that are tried where a job names none.
pub const USUAL_DELIMITERS: [char; 4] = [',', ';', '\t', '|'];

pub(super) struct Delimited {
    pub lines: Lines,
    pub delimiter: Option<char>,
    pub quote: Option<u8>,
    pub escape: Option<u8>,
    /// Whether an input has a heading row.
    pub header: bool,
    /// Whether the job sets `header`, and does not leave it to its default.
    pub header_is_stated: bool,
    /// Whether `header_lines` says where the heading row is.
    pub heading_is_placed: bool,
    /// One for each record type.
    pub row_types: Vec<RowType<Column>>,
    /// The headings of their columns.
    pub wanted: WantedHeadings,
    pub extra_columns: Option<Arc<ExtraColumnStop>>,
}

impl Delimited {
    pub(super) fn syntax(&self, delimiter: char) -> RowSyntax {
        RowSyntax::new(delimiter, self.quote, self.escape)
    }

    /// The columns that the job reads or tests.
    pub(super) fn columns(&self) -> impl Iterator<Item = &Column> {
        self.row_types.iter().flat_map(RowType::all_columns)
    }
}

/// The columns that a record type reads.
///
/// In the job, `C` is a [`Column`]: a heading or a number. Once an input's heading row is known, it is an index from 0.
pub(super) struct RowType<C> {
    /// One for each field. A computed field has none.
    pub columns: Vec<Option<C>>,
    pub when: Vec<(C, Arc<TextTest>)>,
    /// A row must have at least this many cells.
    pub least_cells: usize,
    /// Any cells past this many must be empty.
    pub most_cells: usize,
}

impl<C> RowType<C> {
    /// The columns of the fields and of the `when` tests.
    pub(super) fn all_columns(&self) -> impl Iterator<Item = &C> {
        self.columns.iter().flatten().chain(self.when.iter().map(|(column, _)| column))
    }
}
