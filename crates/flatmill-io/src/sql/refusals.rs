//! The words for rows that a table does not take.

use arrow_array::RecordBatch;
use flatmill_core::problem::show::Escaped;
use flatmill_core::sink::{OutputTable, UnfitValue};

/// Why the column with this index takes no null, if it takes none. `is_required` says whether the table forbids one.
pub(crate) fn why_not_null(table: &OutputTable, column: usize, is_required: bool) -> Option<&'static str> {
    match table.key.contains(&column) {
        true => Some("it is empty, but the row is found by it"),
        false => is_required.then_some("it is empty, but the table needs a value"),
    }
}

/// The nulls of a column that takes none.
pub(crate) fn null_values(batch: &RecordBatch, column: usize, why: &str) -> Vec<UnfitValue> {
    let Some(nulls) = batch.column(column).nulls().filter(|nulls| nulls.null_count() > 0) else { return Vec::new() };
    (!nulls.inner()).set_indices().map(|row| UnfitValue { row, column, why: why.into() }).collect()
}

pub(crate) fn drops_rows(table: &str) -> String {
    format!("a trigger on {table} drops rows; load another table, or `filter` them")
}

/// Says which record a database's own words are about.
pub(crate) fn refused_at(file: &str, line: u64, words: impl std::fmt::Display) -> String {
    format!("{}, line {line}: {words}", Escaped(file))
}
