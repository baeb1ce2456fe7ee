//! Upserts a table's rows one at a time.
//!
//! The last record with a key wins, so a row that the table refuses does no harm if a later one has its key. Its
//! failure is kept until then, and stops the run at its end if no such row has come.

use std::collections::HashMap;

use arrow_array::RecordBatch;
use flatmill_core::value::column::value_at;
use rusqlite::{Connection, Statement};

use super::failure::SqliteFailure;
use super::insert::{bind, execute, insert_all};
use super::table::Table;
use super::update::Update;
use crate::database::Upserted;
use crate::sql::drops_rows;

/// With more refused rows than this, the run does not wait for later ones.
const MOST_REFUSED: usize = 100_000;

/// The failures of the rows that no later one has replaced, by their keys, each with its place among all failures.
#[derive(Default)]
pub(super) struct RefusedRows {
    by_key: HashMap<Vec<String>, (u64, SqliteFailure)>,
    count: u64,
}

impl RefusedRows {
    /// Fails as the first of them did, if there is one.
    pub(super) fn check(&mut self) -> Result<(), SqliteFailure> {
        self.by_key
            .drain()
            .map(|(_, refused)| refused)
            .min_by_key(|&(place, _)| place)
            .map_or(Ok(()), |(_, failure)| Err(failure))
    }
}

/// `locate` adds the input and the line of a row to its failure.
pub(super) fn upsert(
    connection: &Connection,
    table: &Table,
    update: &Update,
    batch: &RecordBatch,
    refused: &mut RefusedRows,
    locate: impl Fn(usize, SqliteFailure) -> SqliteFailure,
) -> Result<Upserted, SqliteFailure> {
    let mut statements = Statements {
        update: connection.prepare(&update.statement)?,
        comparison: connection.prepare(&update.comparison)?,
        insert: connection.prepare(&table.insert_statement(batch.num_columns(), 1))?,
    };
    let key_of =
        |row| update.key.iter().map(|&column| value_at(batch.column(column), row).to_string()).collect::<Vec<_>>();
    // A statement that fails keeps what its triggers have done, unless that is rolled back.
    let around_triggers = |sql| if table.has_triggers { connection.execute_batch(sql) } else { Ok(()) };
    let mut upserted = Upserted::default();
    for row in 0..batch.num_rows() {
        if !refused.by_key.is_empty() && refused.by_key.remove(&key_of(row)).is_some() {
            upserted.updated += 1;
        }
        around_triggers("SAVEPOINT one_row")?;
        match statements.upsert(table, batch, row) {
            Ok(done) => upserted += done,
            // A trigger or a full disk may have ended the run's transaction.
            Err(failure) if !failure.is_about_a_row() || connection.is_autocommit() => {
                return Err(locate(row, failure));
            }
            Err(failure) => {
                around_triggers("ROLLBACK TO one_row")?;
                refused.count += 1;
                refused.by_key.insert(key_of(row), (refused.count, locate(row, failure)));
                if refused.by_key.len() > MOST_REFUSED {
                    refused.check()?;
                }
            }
        }
        around_triggers("RELEASE one_row")?;
    }
    Ok(upserted)
}

struct Statements<'c> {
    update: Statement<'c>,
    comparison: Statement<'c>,
    insert: Statement<'c>,
}

impl Statements<'_> {
    fn upsert(&mut self, table: &Table, batch: &RecordBatch, row: usize) -> Result<Upserted, SqliteFailure> {
        if execute(&mut self.update, batch, row..row + 1)? > 0 || self.is_there_unchanged(table, batch, row)? {
            return Ok(Upserted { added: 0, updated: 1 });
        }
        insert_all(&mut self.insert, table, batch, row..row + 1)?;
        Ok(Upserted { added: 1, updated: 0 })
    }

    /// Whether a trigger has dropped the row's update. It fails if that would have changed anything.
    fn is_there_unchanged(&mut self, table: &Table, batch: &RecordBatch, row: usize) -> Result<bool, SqliteFailure> {
        if !table.has_triggers {
            return Ok(false);
        }
        bind(&mut self.comparison, batch, row..row + 1)?;
        match self.comparison.raw_query().next()?.map(|found| found.get(0)).transpose()? {
            Some(false) => Err(SqliteFailure::Stopped(drops_rows(&table.quoted))),
            found => Ok(found.is_some()),
        }
    }
}
