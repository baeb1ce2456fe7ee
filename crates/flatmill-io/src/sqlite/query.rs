//! The SQLite input: the rows of a query.

use std::io;
use std::path::Path;

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::hex;
use flatmill_core::value::Value;
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, ffi};

use super::PATIENCE;
use crate::file::resolve;
use crate::panics::caught;
use crate::rows::{Keys, NO_ROWS, Row, Take, lines};

pub fn query(path: &Path, sql: &str, keys: Keys<'_>, take: Take<'_>) -> Result<()> {
    let stop = |why: &str| Error::stopped(format!("cannot query {}: {why}", path.display()));
    let failed = |error: rusqlite::Error| match error.sqlite_error().map(|error| error.extended_code.get()) {
        Some(ffi::SQLITE_READONLY_ROLLBACK) => stop(
            "a program was killed while it wrote there; to undo that, read it once with one that may write, such as sqlite3",
        ),
        _ => stop(&error.to_string()),
    };
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(resolve(path), flags).map_err(failed)?;
    connection.busy_timeout(PATIENCE).map_err(failed)?;
    // Or a misspelt name in double quotes would be a text.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false).map_err(failed)?;
    let mut statement = connection.prepare(sql).map_err(failed)?;
    if statement.column_count() == 0 || !statement.readonly() {
        return Err(stop(NO_ROWS));
    }
    let names = caught(|| statement.column_names().collect::<Vec<_>>());
    let keys = keys(&names.ok_or_else(|| stop("a column's name is not UTF-8; leave it out of `query`"))?)?;
    let (mut rows, mut number) = (statement.query([]).map_err(failed)?, 0u64);
    take(&mut lines(keys, |row| {
        let Some(found) = rows.next().map_err(|error| io::Error::other(error.to_string()))? else { return Ok(false) };
        number += 1;
        for column in 0..found.as_ref().column_count() {
            push(found.get_ref_unwrap(column), row).map_err(|_| {
                let name = found.as_ref().column_name(column).unwrap_or_default();
                io::Error::other(format!(
                    "{name:?} is not UTF-8 in row {number}; correct it, or leave it out of `query`"
                ))
            })?;
        }
        Ok(true)
    }))
}

fn push(value: ValueRef<'_>, row: &mut Row) -> Result<(), std::str::Utf8Error> {
    match value {
        ValueRef::Null => row.push(None),
        ValueRef::Text(bytes) => row.push(Some(str::from_utf8(bytes)?)),
        ValueRef::Integer(n) => row.push_bare(n),
        ValueRef::Real(x) if x.is_finite() => row.push_bare(Value::Float(x)),
        ValueRef::Real(x) => row.push(Some(if x < 0.0 { "-Infinity" } else { "Infinity" })),
        ValueRef::Blob(bytes) => row.push(Some(&format!("\\x{}", hex(bytes).to_lowercase()))),
    }
    Ok(())
}
