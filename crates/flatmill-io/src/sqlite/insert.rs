//! Inserts a batch, many rows to a statement.

use std::fmt::Write;
use std::ops::Range;

use arrow_array::RecordBatch;
use flatmill_core::value::Value;
use flatmill_core::value::column::value_at;
use rusqlite::Connection;
use rusqlite::types::Null;

use super::failure::SqliteFailure;
use super::table::Table;

/// About how many values one statement takes.
const VALUES_PER_STATEMENT: usize = 256;

pub(super) fn insert(connection: &Connection, table: &Table, batch: &RecordBatch) -> Result<(), SqliteFailure> {
    if let Some(key) = table.row_id.filter(|&key| batch.column(key).null_count() > 0) {
        let field = batch.schema_ref().field(key).name();
        let table = &table.quoted;
        return Err(SqliteFailure::Stopped(format!(
            "{field:?} is the key of {table}, and a record has none; make it `required`"
        )));
    }
    let rows = batch.num_rows();
    let rows_per_statement = VALUES_PER_STATEMENT.div_ceil(batch.num_columns());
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
) -> Result<(), SqliteFailure> {
    if rows.is_empty() {
        return Ok(());
    }
    let Table { quoted, columns, .. } = table;
    let width = batch.num_columns();
    let one_row = format!("({})", vec!["?"; width].join(","));
    let placeholders = vec![one_row; rows_per_statement].join(",");
    // OR FAIL overrides a table's own ON CONFLICT, which could drop or change rows in silence.
    let mut statement =
        connection.prepare(&format!("INSERT OR FAIL INTO {quoted} ({columns}) VALUES {placeholders}"))?;
    let mut spelling = String::new();
    for first in rows.step_by(rows_per_statement) {
        for (column, array) in batch.columns().iter().enumerate() {
            for row in 0..rows_per_statement {
                let parameter = row * width + column + 1;
                match value_at(array.as_ref(), first + row) {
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
        if statement.raw_execute()? != rows_per_statement {
            return Err(SqliteFailure::Stopped(format!(
                "a trigger on {quoted} drops rows; load another table, or `filter` them"
            )));
        }
    }
    Ok(())
}
