//! What the workers do for SQLite: they find the nulls that a table does not take.

use arrow_array::RecordBatch;
use flatmill_core::sink::{Renderer, UnfitValue};

use crate::sql::null_values;

/// For each table and each of its columns: why that takes no null, if it takes none.
pub(super) struct NullCheck(pub Vec<Vec<Option<&'static str>>>);

impl Renderer for NullCheck {
    fn unfit_values(&self, table: usize, batch: &RecordBatch) -> Vec<UnfitValue> {
        let columns = self.0[table].iter().enumerate();
        columns.filter_map(|(column, &why)| Some(null_values(batch, column, why?))).flatten().collect()
    }

    fn wants_lines(&self) -> bool {
        true
    }
}
