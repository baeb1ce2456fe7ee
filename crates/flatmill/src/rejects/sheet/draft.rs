//! A sheet whose rows wait in the spool.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use flatmill_core::sink::SheetCell;
use serde::{Deserialize, Serialize};

use crate::rejects::finished::RejectRoute;

pub(super) struct DraftSheet {
    pub route: RejectRoute,
    /// Where its rows are in the spool, each as a line of JSON.
    pub bytes: Range<u64>,
    /// The columns of the records' own cells, in the order in which they were met.
    pub columns: Vec<CellColumn>,
    by_heading: HashMap<Arc<str>, usize>,
}

pub(super) struct CellColumn {
    pub heading: Arc<str>,
    /// The least [`SheetCell::order`] of its cells.
    pub order: (u16, u32),
}

#[derive(Serialize, Deserialize)]
pub(super) struct DraftRow {
    pub input: String,
    pub place: String,
    /// An index among the run's reject files.
    pub reject_file: Option<usize>,
    pub reject_place: String,
    pub record_type: String,
    pub reasons: String,
    pub cells: Vec<DraftCell>,
}

/// An index among the sheet's columns, the text, and whether it is bad.
#[derive(Serialize, Deserialize)]
pub(super) struct DraftCell(pub usize, pub String, pub bool);

impl DraftSheet {
    /// Its rows will start at this offset in the spool.
    pub(super) fn new(route: RejectRoute, start: u64) -> DraftSheet {
        DraftSheet { route, bytes: start..start, columns: Vec::new(), by_heading: HashMap::new() }
    }

    /// Cells with the same heading share a column, whatever their record type or input.
    pub(super) fn place(&mut self, SheetCell { heading, order, text, is_bad }: SheetCell) -> DraftCell {
        let column = *self.by_heading.entry(heading.clone()).or_insert_with(|| {
            self.columns.push(CellColumn { heading, order });
            self.columns.len() - 1
        });
        self.columns[column].order = self.columns[column].order.min(order);
        DraftCell(column, text, is_bad)
    }
}
