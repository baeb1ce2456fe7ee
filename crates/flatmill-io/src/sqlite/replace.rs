//! Empties the tables of a `replace`: all of their rows, and no other table's.

use std::sync::mpsc::channel;

use rusqlite::Connection;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};

use super::failure::SqliteFailure;
use super::table::Table;
use crate::sql::quote;

/// Empties the tables, last first, and gives how many rows it deleted.
/// Rows that a trigger on one of them took from another are not counted. After a failure, the caller must roll back.
pub(super) fn empty(connection: &mut Connection, tables: &[Table]) -> Result<u64, SqliteFailure> {
    let is_ours = |name: &str| tables.iter().any(|table| table.quoted.eq_ignore_ascii_case(&quote(name)));
    let mut deleted = 0;
    for Table { quoted, .. } in tables.iter().rev() {
        let delete = format!("DELETE FROM {quoted}");
        if let Some(other) = written_by(connection, &delete)?.iter().find(|name| !is_ours(name)) {
            return Err(SqliteFailure::Invalid(format!(
                "`replace` would also change {other:?}, by a trigger; use `append`"
            )));
        }
        deleted += connection.execute(&delete, [])? as u64;
    }
    for Table { quoted, .. } in tables {
        if connection.prepare(&format!("SELECT 1 FROM {quoted}"))?.exists([])? {
            return Err(SqliteFailure::Stopped(format!("a trigger keeps old rows in {quoted}; use `append`")));
        }
    }
    Ok(deleted)
}

/// The tables that a statement and its triggers write to. SQLite names each as it compiles the statement.
fn written_by(connection: &mut Connection, sql: &str) -> rusqlite::Result<Vec<String>> {
    let (note, names) = channel();
    connection.authorizer(Some(move |context: AuthContext<'_>| {
        if let AuthAction::Insert { table_name }
        | AuthAction::Update { table_name, .. }
        | AuthAction::Delete { table_name } = context.action
        {
            _ = note.send(table_name.to_owned());
        }
        Authorization::Allow
    }))?;
    let compiled = connection.prepare(sql).map(drop);
    connection.authorizer(None::<fn(AuthContext<'_>) -> Authorization>)?;
    compiled.map(|()| names.try_iter().filter(|name| !name.starts_with("sqlite_")).collect())
}
