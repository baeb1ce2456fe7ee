//! Sends the rows of all of a job's tables over one connection, which has one COPY at a time.
//!
//! The first table's rows go straight to the server. The others wait in their journals until the end, so that parents
//! are there before the children that refer to them. If the workers need the connection, the first table's wait too.

use std::sync::Arc;

use bytes::Bytes;
use flatmill_core::sink::Settled;

use super::copy::OpenCopy;
use super::table::LoadedTable;
use crate::database::Upserted;
use crate::postgres::connection::Connection;
use crate::postgres::failure::PostgresFailure;
use crate::sql::drops_rows;

/// What a load can be rolled back to, so that its rows can be tried again.
pub(super) const BEFORE_ROWS: &str = "before_rows";

pub(in crate::postgres) struct Loader {
    /// It comes before the connection, so that it is dropped first.
    copy: Option<OpenCopy>,
    pub connection: Arc<Connection>,
    pub(super) tables: Vec<LoadedTable>,
    /// Whether the first table's rows are sent as they come.
    streams: bool,
    /// Whether the journals have all rows, because the server may refuse one without saying which.
    keeps_rows: bool,
    pub(super) step: Step,
    /// Whether the savepoint [`BEFORE_ROWS`] has been set.
    pub(super) can_start_again: bool,
    pub upserted: Upserted,
}

/// What the load is doing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    /// It copies the rows of the table with this index.
    Copying(usize),
    Merging,
    /// It has the deferred constraints checked.
    Checking,
}

impl Loader {
    pub(in crate::postgres) fn new(
        connection: Arc<Connection>,
        tables: Vec<LoadedTable>,
        streams: bool,
        has_late_checks: bool,
    ) -> Result<Loader, PostgresFailure> {
        // The rows of an upsert can be tried again from their staging.
        let keeps_rows = has_late_checks && tables.iter().all(|table| table.staging.is_none());
        let step = Step::Copying(0);
        let mut loader = Loader {
            copy: None,
            connection,
            tables,
            streams,
            keeps_rows,
            step,
            can_start_again: false,
            upserted: Upserted::default(),
        };
        if keeps_rows {
            loader.set_savepoint()?;
        }
        Ok(loader)
    }

    fn set_savepoint(&mut self) -> Result<(), PostgresFailure> {
        self.connection.run(&format!("SAVEPOINT {BEFORE_ROWS}"))?;
        self.can_start_again = true;
        Ok(())
    }

    pub(in crate::postgres) fn write(&mut self, settled: &Settled) -> Result<(), PostgresFailure> {
        for (index, rendered) in settled.rendered.iter().enumerate().filter(|(_, rendered)| rendered.rows > 0) {
            let is_sent = index == 0 && self.streams;
            let kept = if is_sent && !self.keeps_rows { &[][..] } else { &rendered.bytes };
            let table = &mut self.tables[index];
            table.journal.add(&settled.origin.name, &settled.lines[index], kept)?;
            table.rows += rendered.rows as u64;
            if is_sent {
                let copy = match &mut self.copy {
                    Some(copy) => copy,
                    none => none.insert(table.target.open(&self.connection, None)?),
                };
                copy.send(&self.connection, Bytes::copy_from_slice(&rendered.bytes))?;
            }
        }
        Ok(())
    }

    /// Ends the first table's COPY, if it is open, so that the connection can take another statement.
    pub(in crate::postgres) fn pause(&mut self) -> Result<(), PostgresFailure> {
        self.copy.take().map_or(Ok(()), |copy| end_copy(&self.connection, copy, &mut self.tables[0]))
    }

    pub(in crate::postgres) fn finish(&mut self) -> Result<(), PostgresFailure> {
        self.pause()?;
        for (index, table) in self.tables.iter_mut().enumerate().filter(|(_, table)| table.copied < table.rows) {
            self.step = Step::Copying(index);
            let mut copy = table.target.open(&self.connection, None)?;
            table.journal.entries()?.try_for_each(|entry| copy.send(&self.connection, entry?.rows.into()))?;
            end_copy(&self.connection, copy, table)?;
        }
        if self.tables.iter().any(|table| table.staging.is_some()) {
            self.merge()?;
        }
        self.step = Step::Checking;
        self.connection.run("SET CONSTRAINTS ALL IMMEDIATE")
    }

    fn merge(&mut self) -> Result<(), PostgresFailure> {
        self.step = Step::Merging;
        self.set_savepoint()?;
        for table in self.tables.iter().filter(|table| table.rows > 0) {
            let Some(staging) = &table.staging else { continue };
            let added = staging.merge(&self.connection, table.rows)?;
            self.upserted += Upserted { added, updated: table.rows - added };
        }
        Ok(())
    }
}

fn end_copy(connection: &Connection, copy: OpenCopy, table: &mut LoadedTable) -> Result<(), PostgresFailure> {
    if table.copied + copy.finish(connection)? != table.rows {
        return Err(PostgresFailure::Stopped(drops_rows(&table.quoted)));
    }
    table.copied = table.rows;
    Ok(())
}
