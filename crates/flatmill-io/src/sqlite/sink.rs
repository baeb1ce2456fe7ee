//! The SQLite output: the job's tables and flatmill's own, all in one transaction.

use std::fs;
use std::io::ErrorKind::NotFound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use arrow_array::RecordBatch;
use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_core::sink::{OutputTable, Renderer, Settled, Sink};
use rusqlite::{Connection, params_from_iter};

use super::connection::connect;
use super::failure::SqliteFailure;
use super::new_database::NewDatabase;
use super::null_check::NullCheck;
use super::table::Table;
use super::upsert::{RefusedRows, upsert};
use super::{insert, replace};
use crate::database::{Database, Upserted};
use crate::file::resolve;
use crate::sql::{Dialect, Mismatches, quote};

const DIALECT: Dialect = Dialect {
    name: "SQLite",
    fold: str::to_ascii_lowercase,
    reserved_prefix: "sqlite_",
    max_columns: 2000,
    max_name_bytes: usize::MAX,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Deletes the rows that the tables hold already.
    pub replace: bool,
    /// Whether the rows have sensitive values, which no error may repeat.
    pub hides_values: bool,
}

/// An open transaction on a SQLite database. Dropping it rolls the transaction back.
pub struct SqliteSink {
    connection: Connection,
    /// Set if the database did not exist. It follows `connection`, so that its file is closed before it is removed.
    new_database: Option<NewDatabase>,
    path: PathBuf,
    tables: Vec<Table>,
    /// For each table.
    refused: Vec<RefusedRows>,
    hides_values: bool,
    deleted_rows: u64,
    upserted: Upserted,
}

impl SqliteSink {
    /// Locks the database, and creates or checks its tables.
    pub fn open(path: &Path, tables: &[OutputTable], options: Options) -> Result<SqliteSink> {
        DIALECT.check(tables).map_err(|why| SqliteFailure::Invalid(why).into_error(path))?;
        let cannot_write = |error| Error::writing(path.display(), error);
        let new_database = match fs::metadata(path) {
            Ok(found) if found.is_file() => None,
            Ok(_) => {
                return Err(SqliteFailure::Invalid("a SQLite database must be a regular file".into()).into_error(path));
            }
            Err(error) if error.kind() == NotFound => Some(NewDatabase::create(path).map_err(cannot_write)?),
            Err(error) => return Err(cannot_write(error)),
        };
        SqliteSink::begin(path, new_database, tables, options).map_err(|failure| failure.into_error(path))
    }

    fn begin(
        path: &Path,
        new_database: Option<NewDatabase>,
        outputs: &[OutputTable],
        options: Options,
    ) -> Result<SqliteSink, SqliteFailure> {
        let mut connection = match &new_database {
            Some(new_database) => new_database.connect()?,
            None => connect(&resolve(path))?,
        };
        // With a weaker lock, a reader would keep the page cache from spilling, and memory would grow.
        connection.execute_batch("BEGIN EXCLUSIVE")?;
        let mut mismatches = Mismatches::default();
        let tables = outputs.iter().map(|output| Table::prepare(&connection, output, &mut mismatches));
        let tables = tables.collect::<Result<Vec<_>, _>>()?;
        mismatches.check().map_err(SqliteFailure::Invalid)?;
        let deleted_rows = if options.replace { replace::empty(&mut connection, &tables)? } else { 0 };
        Ok(SqliteSink {
            connection,
            new_database,
            path: path.into(),
            refused: tables.iter().map(|_| RefusedRows::default()).collect(),
            tables,
            hides_values: options.hides_values,
            deleted_rows,
            upserted: Upserted::default(),
        })
    }

    /// Takes a batch for each table, from the input `file`. `lines` has the line of each of their rows.
    pub(super) fn insert(&mut self, file: &str, batches: &[RecordBatch], lines: &[Vec<u64>]) -> Result<()> {
        for (index, (table, batch)) in self.tables.iter().zip(batches).enumerate() {
            let locate = |row: usize, failure: SqliteFailure| match lines
                .get(index)
                .and_then(|lines| lines.get(row))
                .filter(|_| failure.is_about_a_row())
            {
                Some(&line) => failure.at(file, line, self.hides_values),
                None => failure,
            };
            let outcome = match &table.update {
                Some(update) => upsert(&self.connection, table, update, batch, &mut self.refused[index], locate)
                    .map(|done| self.upserted += done),
                None => insert::insert(&self.connection, table, batch).map_err(|(row, failure)| locate(row, failure)),
            };
            outcome.map_err(|failure| failure.into_error(&self.path))?;
        }
        Ok(())
    }

    fn error(&self, error: rusqlite::Error) -> Error {
        SqliteFailure::from(error).into_error(&self.path)
    }

    fn unconfirmed(&self, cause: String) -> Error {
        let path = self.path.display();
        let message = format!("the commit to {path} was not confirmed; look for the rows there before a retry");
        Error::new(ErrorKind::Unconfirmed, message).because(cause)
    }
}

impl Drop for SqliteSink {
    /// After a failed write, SQLite leaves its journal for the next reader to play back. Reading here does
    /// that at once, so that the database is left as it was.
    fn drop(&mut self) {
        _ = self.connection.busy_timeout(Duration::ZERO);
        _ = self.connection.query_row("PRAGMA schema_version", [], |_| Ok(()));
    }
}

impl Database for SqliteSink {
    fn first_column(&mut self, sql: &str, values: &[&str]) -> Result<Vec<Option<String>>> {
        let rows = || self.connection.prepare(sql)?.query_map(params_from_iter(values), |row| row.get(0))?.collect();
        let rows: rusqlite::Result<_> = rows();
        rows.map_err(|error| self.error(error))
    }

    fn quoted(&self, table: &str) -> String {
        quote(table)
    }

    fn columns(&mut self, table: &str) -> Result<Vec<String>> {
        Ok(self.first_column("SELECT name FROM pragma_table_info($1)", &[table])?.into_iter().flatten().collect())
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

    fn upserted(&self) -> Upserted {
        self.upserted
    }
}

impl Sink for SqliteSink {
    fn renderer(&self) -> Option<Arc<dyn Renderer>> {
        Some(Arc::new(NullCheck(self.tables.iter().map(|table| table.why_not_null.clone()).collect())))
    }

    fn write(&mut self, settled: &Settled) -> Result<()> {
        self.insert(&settled.origin.name, &settled.batches, &settled.lines)
    }

    fn finish(&mut self) -> Result<()> {
        self.refused.iter_mut().try_for_each(RefusedRows::check).map_err(|failure| failure.into_error(&self.path))?;
        self.connection.cache_flush().map_err(|error| self.error(error))
    }

    fn publish(mut self: Box<Self>) -> Result<()> {
        let committed = self.connection.execute_batch("COMMIT");
        let Some(new_database) = &mut self.new_database else {
            return committed.map_err(|error| match self.connection.is_autocommit() {
                true => self.unconfirmed(error.to_string()),
                // The transaction is still open, and so will be rolled back.
                false => self.error(error),
            });
        };
        // A new database has so far been committed only to its scratch file.
        committed.map_err(|error| SqliteFailure::from(error).into_error(&self.path))?;
        let path = self.path.display();
        new_database.stage().map_err(|error| Error::writing(&path, error))?;
        match new_database.publish() {
            Ok(true) => Ok(()),
            Ok(false) => Err(Error::stopped(format!(
                "another program created {path} during this run, so nothing was delivered; run again"
            ))),
            Err(error) if self.path.exists() => Err(self.unconfirmed(error.to_string())),
            Err(error) => Err(Error::writing(path, error)),
        }
    }
}
