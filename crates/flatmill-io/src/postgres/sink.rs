//! The PostgreSQL output: the job's tables and flatmill's own, all in one transaction.
//!
//! A connection has one COPY at a time. The first table's rows go straight to the server, and the others wait on disk
//! until the end, so that parents are there before the children that refer to them.

use std::io::{Read, Seek, Write};
use std::pin::Pin;
use std::sync::Arc;

use bytes::Bytes;
use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_core::file::Spool;
use flatmill_core::sink::{OutputTable, Renderer, Settled, Sink};
use futures_util::SinkExt;
use tokio_postgres::CopyInSink;
use tokio_postgres::error::Severity;
use tokio_postgres::types::ToSql;

use super::connection::Connection;
use super::encode::{CopyEncoder, HEADER, TRAILER};
use super::failure::PostgresFailure;
use super::options::Options;
use super::url::Url;
use super::{replace, table};
use crate::database::{Database, RECEIPTS_TABLE};
use crate::sql::{Dialect, column_list, quote};

const DIALECT: Dialect =
    Dialect { name: "PostgreSQL", fold: str::to_owned, reserved_prefix: "pg_", max_columns: 1600, max_name_bytes: 63 };
/// Runs that create tables, or use `replace` or `once`, wait for each other on this advisory lock.
/// Its number is "flatmill" in ASCII.
const LOCK_KEY: i64 = i64::from_be_bytes(*b"flatmill");
const CHUNK_BYTES: u64 = 1 << 20;

struct Table {
    quoted: String,
    columns: String,
    /// How many rows are in `spool`, or have been sent in the open COPY.
    rows: u64,
    /// The rows that wait until the tables before this one are loaded.
    spool: Option<Spool>,
}

struct PostgresSink {
    copy: Option<Pin<Box<CopyInSink<Bytes>>>>,
    connection: Connection,
    url: Url,
    tables: Vec<Table>,
    encoder: Arc<CopyEncoder>,
    schema: Option<String>,
    hides_values: bool,
    deleted_rows: u64,
    transaction: i64,
}

/// Begins the transaction, and creates or checks the tables.
pub fn open(url: &Url, tables: &[OutputTable], options: Options<'_>) -> Result<Box<dyn Database>> {
    let checked = DIALECT.check(tables).and_then(|()| options.schema.map_or(Ok(()), |name| DIALECT.check_name(name)));
    checked.map_err(|why| PostgresFailure::Invalid(why).into_error("write", url))?;
    match PostgresSink::begin(Connection::open(url)?, url, tables, options) {
        Ok(sink) => Ok(Box::new(sink)),
        // A field has the name of a system column (42701), or the schema does not exist (3F000).
        Err(failure) if failure.refusal().is_some_and(|said| ["42701", "3F000"].contains(&said.code().code())) => {
            Err(PostgresFailure::Invalid(failure.to_string()).into_error("write", url))
        }
        Err(failure) => Err(failure.into_error("write", url)),
    }
}

impl PostgresSink {
    fn begin(
        connection: Connection,
        url: &Url,
        outputs: &[OutputTable],
        options: Options<'_>,
    ) -> Result<Self, PostgresFailure> {
        let names: Vec<_> = outputs.iter().map(|table| qualified(options.schema, &table.name)).collect();
        // At a stricter level, a run that waited for the lock would not see what the run before it did.
        connection.run("BEGIN ISOLATION LEVEL READ COMMITTED")?;
        let found = names.iter().map(|name| table::find(&connection, name)).collect::<Result<Vec<_>, _>>()?;
        if options.once || options.replace || found.contains(&None) {
            connection.run(&format!("SELECT pg_advisory_xact_lock({LOCK_KEY})"))?;
        }
        let mut tables = Vec::new();
        let mut forms = Vec::new();
        for ((output, quoted), kind) in outputs.iter().zip(&names).zip(found) {
            create_and_lock(&connection, quoted, output, kind.as_deref(), options)?;
            forms.push(table::check(&connection, quoted, output)?);
            tables.push(Table { quoted: quoted.clone(), columns: column_list(output), rows: 0, spool: None });
        }
        let deleted_rows = if options.replace { replace::empty(&connection, &names)? } else { 0 };
        let transaction = connection.wait(connection.client.query_one("SELECT txid_current()", &[]))?.get(0);
        Ok(PostgresSink {
            hides_values: options.hides_values,
            copy: None,
            connection,
            url: url.clone(),
            tables,
            encoder: Arc::new(CopyEncoder { forms }),
            schema: options.schema.map(String::from),
            deleted_rows,
            transaction,
        })
    }

    fn send(&mut self, table: usize, rows: Bytes) -> Result<(), PostgresFailure> {
        let Self { copy, connection, tables, .. } = self;
        let Table { quoted, columns, .. } = &tables[table];
        connection.wait(async {
            let copy = match copy {
                Some(copy) => copy,
                None => {
                    let sql = format!("COPY {quoted} ({columns}) FROM STDIN (FORMAT binary)");
                    let copy = copy.insert(Box::pin(connection.client.copy_in(&sql).await?));
                    copy.feed(Bytes::from_static(HEADER)).await?;
                    copy
                }
            };
            copy.feed(rows).await
        })
    }

    /// Ends the open COPY, if any. If the server has refused a row, the client reports that only now.
    fn end_copy(&mut self, table: usize) -> Result<(), PostgresFailure> {
        let Some(mut copy) = self.copy.take() else { return Ok(()) };
        self.connection.wait(copy.feed(Bytes::from_static(TRAILER)))?;
        let Table { quoted, rows, .. } = &mut self.tables[table];
        match self.connection.wait(copy.as_mut().finish())? == std::mem::take(rows) {
            true => Ok(()),
            false => Err(PostgresFailure::Stopped(format!(
                "a trigger on {quoted} drops rows; load another table, or `filter` them"
            ))),
        }
    }

    /// Sends the rows of a table that waited on disk.
    fn send_spooled(&mut self, table: usize) -> Result<()> {
        let Some(mut spool) = self.tables[table].spool.take() else { return Ok(()) };
        let failed = self.failed();
        spool.rewind().map_err(Error::spooling)?;
        loop {
            let mut chunk = Vec::with_capacity(CHUNK_BYTES as usize);
            match (&mut spool).take(CHUNK_BYTES).read_to_end(&mut chunk).map_err(Error::spooling)? {
                0 => return Ok(()),
                _ => self.send(table, chunk.into()).map_err(&failed)?,
            }
        }
    }

    fn failed(&self) -> impl Fn(PostgresFailure) -> Error + use<> {
        let (url, hides_values) = (self.url.clone(), self.hides_values);
        move |failure| if hides_values { failure.without_values() } else { failure }.into_error("write", &url)
    }
}

/// `kind` is the catalog's letter for what has the table's name already, if anything does.
fn create_and_lock(
    connection: &Connection,
    quoted: &str,
    output: &OutputTable,
    kind: Option<&str>,
    options: Options<'_>,
) -> Result<(), PostgresFailure> {
    const PLAIN_TABLE: &str = "r";
    const PARTITIONED_TABLE: &str = "p";
    match kind {
        None => table::create(connection, quoted, output)?,
        Some(PLAIN_TABLE | PARTITIONED_TABLE) => {}
        _ => {
            return Err(PostgresFailure::Invalid(format!(
                "{quoted} is not a table; name one with `table` in [output]"
            )));
        }
    }
    // Partitions are locked too, but not the tables that inherit from this one.
    let only = if kind == Some(PLAIN_TABLE) { "ONLY" } else { "" };
    let lock = if options.replace { "EXCLUSIVE" } else { "ROW EXCLUSIVE" };
    connection.run(&format!("LOCK {only} {quoted} IN {lock} MODE"))
}

fn qualified(schema: Option<&str>, table: &str) -> String {
    schema.into_iter().chain([table]).map(quote).collect::<Vec<_>>().join(".")
}

impl Database for PostgresSink {
    fn first_column(&mut self, sql: &str, values: &[&str]) -> Result<Vec<Option<String>>> {
        self.end_copy(0).map_err(self.failed())?;
        let values: Vec<_> = values.iter().map(|value| value as &(dyn ToSql + Sync)).collect();
        let rows = self.connection.wait(self.connection.client.query(sql, &values));
        let texts =
            rows.and_then(|rows| rows.iter().map(|row| row.try_get(0).map_err(PostgresFailure::Client)).collect());
        texts.map_err(self.failed())
    }

    fn quoted(&self, table: &str) -> String {
        qualified(self.schema.as_deref(), table)
    }

    fn columns(&mut self, table: &str) -> Result<Vec<String>> {
        let sql = "SELECT attname::text FROM pg_attribute WHERE attrelid = to_regclass($1) AND NOT attisdropped";
        Ok(self.first_column(sql, &[&self.quoted(table)])?.into_iter().flatten().collect())
    }

    fn time_type(&self) -> &'static str {
        "timestamptz"
    }

    fn fold(&self, table: &str) -> String {
        (DIALECT.fold)(table)
    }

    fn take_turn(&mut self, name: &str) -> Result<()> {
        self.first_column("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))::text", &[name]).map(drop)
    }

    fn allows_receipts(&mut self) -> Result<bool> {
        let sql = "SELECT coalesce(
            has_table_privilege(to_regclass($1), 'SELECT') AND has_table_privilege(to_regclass($1), 'INSERT'),
            has_schema_privilege(coalesce(nullif($2, ''), current_schema()), 'CREATE')
        )::text";
        let schema = self.schema.clone().unwrap_or_default();
        Ok(self.first_column(sql, &[&self.quoted(RECEIPTS_TABLE), &schema])? == [Some("true".into())])
    }

    fn deleted_rows(&self) -> u64 {
        self.deleted_rows
    }
}

impl Sink for PostgresSink {
    fn renderer(&self) -> Option<Arc<dyn Renderer>> {
        Some(self.encoder.clone())
    }

    fn write(&mut self, settled: &Settled) -> Result<()> {
        let failed = self.failed();
        for (index, rendered) in settled.rendered.iter().enumerate().filter(|(_, rendered)| rendered.rows > 0) {
            let rows = &rendered.bytes;
            let table = &mut self.tables[index];
            table.rows += rendered.rows as u64;
            match index {
                0 => self.send(0, Bytes::copy_from_slice(rows)).map_err(&failed)?,
                _ => table.spool.get_or_insert_default().write_all(rows).map_err(Error::spooling)?,
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        let failed = self.failed();
        for index in 0..self.tables.len() {
            self.send_spooled(index)?;
            self.end_copy(index).map_err(&failed)?;
        }
        self.connection.run("SET CONSTRAINTS ALL IMMEDIATE").map_err(failed)
    }

    fn publish(self: Box<Self>) -> Result<()> {
        let was_open = !self.connection.client.is_closed();
        self.connection.run("COMMIT").map_err(|failure| {
            // After a plain error the server has rolled back. Any other failure may have come after the commit.
            if !was_open || failure.refusal().is_some_and(|said| said.parsed_severity() == Some(Severity::Error)) {
                return self.failed()(failure);
            }
            let message = format!(
                "the commit to {} was not confirmed; before a retry, see whether `SELECT txid_status({})` there says \
                 committed or aborted (with `once`, a retry is safe either way)",
                self.url, self.transaction
            );
            Error::new(ErrorKind::Unconfirmed, message).because(failure.to_string())
        })
    }
}
