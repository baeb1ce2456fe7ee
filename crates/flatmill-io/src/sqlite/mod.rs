//! The SQLite output: every table, and the ledger, in one transaction.

mod draft;
mod insert;
mod query;
mod replace;
mod table;
#[cfg(test)]
mod tests;

use std::fs;
use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};
use std::time::Duration;

use arrow_array::RecordBatch;
use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_core::sink::{OutputTable, Settled, Sink};
use rusqlite::{Connection, ErrorCode, OpenFlags, params_from_iter};

use crate::file::resolve;
use crate::ledger::Database;
use crate::sql::{Dialect, quote};
use draft::Draft;
pub use query::query;
use table::Table;

const DIALECT: Dialect = Dialect {
    name: "SQLite",
    fold: str::to_ascii_lowercase,
    reserved_prefix: "sqlite_",
    max_columns: 2000,
    max_name_bytes: usize::MAX,
};
/// How long to wait for another program to let go of the database.
const PATIENCE: Duration = Duration::from_secs(if cfg!(test) { 0 } else { 30 });

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Deletes the rows that the tables hold already.
    pub replace: bool,
}

/// Dropping it rolls the transaction back.
pub struct SqliteSink {
    connection: Connection,
    /// For a database that did not exist. It is dropped after the connection.
    draft: Option<Draft>,
    path: PathBuf,
    tables: Vec<Table>,
    deleted_rows: u64,
}

/// Why a step failed, before the database's path is added.
enum Fault {
    Unfit(String),
    Stop(String),
    Sqlite(rusqlite::Error),
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Fault {
        Fault::Sqlite(error)
    }
}

impl Fault {
    fn at(self, path: &Path) -> Error {
        let path = path.display();
        match self {
            Fault::Unfit(why) => Error::invalid(format!("cannot write {path}: {why}")),
            Fault::Stop(why) => Error::stopped(format!("cannot write {path}: {why}")),
            Fault::Sqlite(error) => match error.sqlite_error_code() {
                Some(ErrorCode::DatabaseBusy) => Error::stopped(format!(
                    "{path} is still in use by another program after {} seconds; run again when that is done",
                    PATIENCE.as_secs()
                )),
                Some(ErrorCode::NotADatabase) => {
                    Error::invalid(format!("{path} is not a SQLite database; move it, or name another output"))
                }
                // As text, since the error's own cause only repeats it.
                _ => Error::stopped(format!("cannot write {path}")).because(error.to_string()),
            },
        }
    }
}

impl SqliteSink {
    /// Locks the database, and creates or checks its tables.
    pub fn open(path: &Path, tables: &[OutputTable], options: Options) -> Result<SqliteSink> {
        DIALECT.check(tables).map_err(|why| Fault::Unfit(why).at(path))?;
        let draft = match fs::metadata(path) {
            Ok(found) if found.is_file() => None,
            Ok(_) => return Err(Fault::Unfit("a SQLite database must be a regular file".into()).at(path)),
            Err(error) if error.kind() == NotFound => Some(Draft::create(path)),
            Err(error) => Some(Err(error)),
        };
        let draft = draft.transpose().map_err(|error| Error::writing(path.display(), error))?;
        let begin = || -> Result<_, Fault> {
            let mut connection = draft.as_ref().map_or_else(|| connect(&resolve(path)), Draft::connect)?;
            // With a weaker lock, a reader would keep the page cache from spilling, and memory would grow.
            connection.execute_batch("BEGIN EXCLUSIVE")?;
            let tables = tables.iter().map(|table| Table::prepare(&connection, table));
            let tables = tables.collect::<Result<Vec<_>, _>>()?;
            let deleted_rows = if options.replace { replace::empty(&mut connection, &tables)? } else { 0 };
            Ok((tables, connection, deleted_rows))
        };
        let (tables, connection, deleted_rows) = begin().map_err(|fault| fault.at(path))?;
        Ok(SqliteSink { connection, draft, path: path.into(), tables, deleted_rows })
    }

    fn insert(&self, batches: &[RecordBatch]) -> Result<()> {
        let mut pairs = self.tables.iter().zip(batches);
        pairs
            .try_for_each(|(table, batch)| insert::insert(&self.connection, table, batch))
            .map_err(|fault| fault.at(&self.path))
    }

    fn run(&self, sql: &str) -> Result<()> {
        self.connection.execute_batch(sql).map_err(|error| Fault::from(error).at(&self.path))
    }
}

/// `path` is absolute, so that it is never taken for a URI or for `:memory:`.
fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(PATIENCE)?;
    // SQLite's usual setting, which the bundled build changes: `replace` must not cascade into other tables.
    connection.execute_batch("PRAGMA foreign_keys = OFF")?;
    Ok(connection)
}

impl Drop for SqliteSink {
    /// After a failed write, SQLite leaves its journal for the next reader to play back. This is that reader.
    fn drop(&mut self) {
        _ = self.connection.busy_timeout(Duration::ZERO);
        _ = self.connection.query_row("PRAGMA schema_version", [], |_| Ok(()));
    }
}

impl Database for SqliteSink {
    fn ask(&mut self, sql: &str, values: &[&str]) -> Result<Vec<Option<String>>> {
        let rows = || self.connection.prepare(sql)?.query_map(params_from_iter(values), |row| row.get(0))?.collect();
        let rows: rusqlite::Result<_> = rows();
        rows.map_err(|error| Fault::from(error).at(&self.path))
    }

    fn quoted(&self, table: &str) -> String {
        quote(table)
    }

    fn columns(&mut self, table: &str) -> Result<Vec<String>> {
        Ok(self.ask("SELECT name FROM pragma_table_info($1)", &[table])?.into_iter().flatten().collect())
    }

    fn time_type(&self) -> &'static str {
        "TEXT"
    }

    fn fold(&self, table: &str) -> String {
        (DIALECT.fold)(table)
    }

    /// The whole database is locked already.
    fn take_turn(&mut self, _name: &str) -> Result<()> {
        Ok(())
    }

    fn allows_receipts(&mut self) -> Result<bool> {
        Ok(true)
    }

    fn deleted_rows(&self) -> u64 {
        self.deleted_rows
    }
}

impl Sink for SqliteSink {
    fn write(&mut self, settled: &Settled) -> Result<()> {
        self.insert(&settled.batches)
    }

    fn finish(&mut self) -> Result<()> {
        self.connection.cache_flush().map_err(|error| Fault::from(error).at(&self.path))
    }

    fn publish(mut self: Box<Self>) -> Result<()> {
        if self.draft.is_some() {
            self.run("COMMIT")?;
        }
        let path = self.path.display();
        self.draft.iter_mut().try_for_each(Draft::stage).map_err(|error| Error::writing(&path, error))?;
        let unconfirmed = |cause: String| {
            let message = format!("the commit to {path} was not confirmed; look for the rows there before a retry");
            Error::new(ErrorKind::Unconfirmed, message).because(cause)
        };
        match &mut self.draft {
            Some(draft) => match draft.publish() {
                Ok(true) => Ok(()),
                Ok(false) => Err(Error::stopped(format!(
                    "another program created {path} during this run, so nothing was delivered; run again"
                ))),
                Err(error) if self.path.exists() => Err(unconfirmed(error.to_string())),
                Err(error) => Err(Error::writing(path, error)),
            },
            None => self.connection.execute_batch("COMMIT").map_err(|error| match self.connection.is_autocommit() {
                true => unconfirmed(error.to_string()),
                // The transaction is still open, and so will be rolled back.
                false => Fault::from(error).at(&self.path),
            }),
        }
    }
}
