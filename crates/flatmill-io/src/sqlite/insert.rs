//! Inserts a batch, many rows to a statement.

use std::fmt::Write;
use std::ops::Range;

use arrow_array::RecordBatch;
use flatmill_core::value::Value;
use flatmill_core::value::column::value_at;
use rusqlite::Connection;
use rusqlite::types::Null;

use super::Fault;
use super::table::Table;

/// About how many values one statement takes.
const VALUES: usize = 256;

pub fn insert(connection: &Connection, table: &Table, batch: &RecordBatch) -> Result<(), Fault> {
    if let Some(key) = table.row_id.filter(|&key| batch.column(key).null_count() > 0) {
        let (field, table) = (batch.schema_ref().field(key).name(), &table.quoted);
        return Err(Fault::Stop(format!("{field:?} is the key of {table}, and a record has none; make it `required`")));
    }
    let (rows, step) = (batch.num_rows(), VALUES.div_ceil(batch.num_columns()));
    let rest = rows % step;
    insert_rows(connection, table, batch, 0..rows - rest, step)?;
    insert_rows(connection, table, batch, rows - rest..rows, rest)
}

/// The number of `rows` is a multiple of `step`.
fn insert_rows(
    connection: &Connection,
    table: &Table,
    batch: &RecordBatch,
    rows: Range<usize>,
    step: usize,
) -> Result<(), Fault> {
    if rows.is_empty() {
        return Ok(());
    }
    let Table { quoted, columns, .. } = table;
    let width = batch.num_columns();
    let places = vec![format!("({})", vec!["?"; width].join(",")); step].join(",");
    // OR FAIL overrides a table's own ON CONFLICT, which could drop or change rows in silence.
    let mut statement = connection.prepare(&format!("INSERT OR FAIL INTO {quoted} ({columns}) VALUES {places}"))?;
    let mut spelling = String::new();
    for first in rows.step_by(step) {
        for (column, array) in batch.columns().iter().enumerate() {
            for row in 0..step {
                let place = row * width + column + 1;
                match value_at(array.as_ref(), first + row) {
                    Value::Null => statement.raw_bind_parameter(place, Null),
                    Value::Text(text) => statement.raw_bind_parameter(place, &*text),
                    Value::Integer(n) => statement.raw_bind_parameter(place, n),
                    Value::Float(x) => statement.raw_bind_parameter(place, x),
                    Value::Boolean(b) => statement.raw_bind_parameter(place, b),
                    other => {
                        spelling.clear();
                        write!(spelling, "{other}").expect("a string takes any text");
                        statement.raw_bind_parameter(place, spelling.as_str())
                    }
                }?;
            }
        }
        if statement.raw_execute()? != step {
            return Err(Fault::Stop(format!("a trigger on {quoted} drops rows; load another table, or `filter` them")));
        }
    }
    Ok(())
}
