//! The SQLite input: the rows of a query.

use std::io;
use std::path::Path;

use flatmill_core::error::{Error, Result};
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, ffi};

use super::column_names::column_names;
use super::connection::BUSY_TIMEOUT;
use crate::file::resolve;
use crate::rows::{BatchBuilder, ColumnKind, NO_ROWS, ReadRows, RowValue, read_rows};

pub fn query(path: &Path, sql: &str, read: ReadRows<'_>) -> Result<()> {
    let stop = |why: &str| Error::stopped(format!("cannot query {}: {why}", path.display()));
    let failed = |error: rusqlite::Error| match error.sqlite_error().map(|error| error.extended_code.get()) {
        Some(ffi::SQLITE_READONLY_ROLLBACK) => stop(
            "a program was killed while it wrote there; to undo that, read it once with one that may write, such as sqlite3",
        ),
        _ => stop(&error.to_string()),
    };
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(resolve(path), flags).map_err(failed)?;
    connection.busy_timeout(BUSY_TIMEOUT).map_err(failed)?;
    // Or a misspelt name in double quotes would be a text.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false).map_err(failed)?;
    let mut statement = connection.prepare(sql).map_err(failed)?;
    if statement.column_count() == 0 || !statement.readonly() {
        return Err(stop(NO_ROWS));
    }
    let names = column_names(&connection, &statement);
    let names = names.ok_or_else(|| stop("a column's name is not UTF-8; leave it out of `query`"))?;
    let names: Vec<String> = names.into_iter().map(String::from).collect();
    let columns: Vec<_> = names.iter().map(|name| (name.as_str(), ColumnKind::Mixed)).collect();
    let mut rows = statement.query([]).map_err(failed)?;
    let mut number = 0u64;
    let next_row = |batch: &mut BatchBuilder| {
        let Some(row) = rows.next().map_err(|error| io::Error::other(error.to_string()))? else { return Ok(false) };
        number += 1;
        let values = names.iter().enumerate().map(|(index, name)| {
            value(row.get_ref_unwrap(index)).map_err(|_| {
                io::Error::other(format!(
                    "{name:?} is not UTF-8 in row {number}; correct it, or leave it out of `query`"
                ))
            })
        });
        batch.push_row(&values.collect::<io::Result<Vec<_>>>()?);
        Ok(true)
    };
    read_rows(&columns, next_row, read)
}

fn value(value: ValueRef<'_>) -> Result<RowValue<'_>, std::str::Utf8Error> {
    Ok(match value {
        ValueRef::Null => RowValue::Null,
        ValueRef::Integer(integer) => RowValue::Integer(integer),
        ValueRef::Real(float) => RowValue::Float(float),
        ValueRef::Text(bytes) => RowValue::Text(str::from_utf8(bytes)?),
        ValueRef::Blob(bytes) => RowValue::Bytes(bytes),
    })
}
