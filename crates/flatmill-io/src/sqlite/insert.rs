//! Inserts a batch.

use std::fmt::Write;
use std::ops::Range;

use arrow_array::RecordBatch;
use flatmill_core::value::Value;
use flatmill_core::value::column::value_at;
use rusqlite::types::Null;
use rusqlite::{Connection, Statement};

use super::failure::SqliteFailure;
use super::table::Table;
use crate::sql::drops_rows;

/// About how many values one statement takes.
const VALUES_PER_STATEMENT: usize = 256;

/// Why a batch did not go in, and the first row of the statement that failed.
pub(super) type RowFailure = (usize, SqliteFailure);

pub(super) fn insert(connection: &Connection, table: &Table, batch: &RecordBatch) -> Result<(), RowFailure> {
    let rows = batch.num_rows();
    // A trigger decides by itself what a failure undoes, so its row is known only if it is the statement's only one.
    let rows_per_statement = if table.has_triggers { 1 } else { VALUES_PER_STATEMENT.div_ceil(batch.num_columns()) };
    let rest = rows % rows_per_statement;
    insert_rows(connection, table, batch, 0..rows - rest, rows_per_statement)?;
    insert_rows(connection, table, batch, rows - rest..rows, rest)
}

/// The number of `rows` is a multiple of `rows_per_statement`.
fn insert_rows(
    connection: &Connection,
    table: &Table,
    batch: &RecordBatch,
    rows: Range<usize>,
    rows_per_statement: usize,
) -> Result<(), RowFailure> {
    if rows.is_empty() {
        return Ok(());
    }
    let sql = table.insert_statement(batch.num_columns(), rows_per_statement);
    let mut statement = connection.prepare(&sql).map_err(|error| (rows.start, error.into()))?;
    for first in rows.step_by(rows_per_statement) {
        let end = first + rows_per_statement;
        let Err(failure) = insert_all(&mut statement, table, batch, first..end) else { continue };
        // Outside the run's transaction, which a full disk may have ended, a further row would be committed.
        if rows_per_statement > 1 && failure.is_about_a_row() && !connection.is_autocommit() {
            let first_undone = first + connection.changes() as usize;
            insert_rows(connection, table, batch, first_undone..end, 1)?;
        }
        return Err((first, failure));
    }
    Ok(())
}

pub(super) fn insert_all(
    statement: &mut Statement<'_>,
    table: &Table,
    batch: &RecordBatch,
    rows: Range<usize>,
) -> Result<(), SqliteFailure> {
    match execute(statement, batch, rows.clone())? == rows.len() {
        true => Ok(()),
        false => Err(SqliteFailure::Stopped(drops_rows(&table.quoted))),
    }
}

/// Runs a statement with the values of these rows. It gives how many it changed.
pub(super) fn execute(
    statement: &mut Statement<'_>,
    batch: &RecordBatch,
    rows: Range<usize>,
) -> rusqlite::Result<usize> {
    bind(statement, batch, rows)?;
    statement.raw_execute()
}

/// Makes the values of these rows a statement's parameters, one row after another.
pub(super) fn bind(statement: &mut Statement<'_>, batch: &RecordBatch, rows: Range<usize>) -> rusqlite::Result<()> {
    let mut spelling = String::new();
    for (column, array) in batch.columns().iter().enumerate() {
        for row in rows.clone() {
            let parameter = (row - rows.start) * batch.num_columns() + column + 1;
            match value_at(array.as_ref(), row) {
                Value::Null => statement.raw_bind_parameter(parameter, Null),
                Value::Text(text) => statement.raw_bind_parameter(parameter, &*text),
                Value::Integer(n) => statement.raw_bind_parameter(parameter, n),
                Value::Float(x) => statement.raw_bind_parameter(parameter, x),
                Value::Boolean(b) => statement.raw_bind_parameter(parameter, b),
                other => {
                    spelling.clear();
                    write!(spelling, "{other}").expect("a string takes any text");
                    statement.raw_bind_parameter(parameter, spelling.as_str())
                }
            }?;
        }
    }
    Ok(())
}
