//! The PostgreSQL output: the job's tables and flatmill's own, all in one transaction.

use std::sync::Arc;

use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_core::sink::{OutputTable, Renderer, Settled, Sink};
use tokio_postgres::error::Severity;
use tokio_postgres::types::ToSql;

use super::column::{CopyRenderer, FilledColumn, Judge, Zone, zone_named};
use super::connection::Connection;
use super::failure::PostgresFailure;
use super::load::{LoadedTable, Loader, RefusedRow, find_refused_row};
use super::options::Options;
use super::url::Url;
use super::{replace, table};
use crate::database::{Database, RECEIPTS_TABLE, Upserted};
use crate::sql::{Dialect, Mismatches, quote, refused_at};

const DIALECT: Dialect =
    Dialect { name: "PostgreSQL", fold: str::to_owned, reserved_prefix: "pg_", max_columns: 1600, max_name_bytes: 63 };
/// Runs that create tables, or use `replace`, `upsert` or `once`, wait for each other on this advisory lock.
/// Its number is "flatmill" in ASCII.
const LOCK_KEY: i64 = i64::from_be_bytes(*b"flatmill");

struct PostgresSink {
    loader: Loader,
    url: Url,
    renderer: Arc<CopyRenderer>,
    schema: Option<String>,
    hides_values: bool,
    deleted_rows: u64,
    transaction: i64,
}

/// Begins the transaction, and creates or checks the tables.
pub fn open(url: &Url, tables: &[OutputTable], options: Options<'_>) -> Result<Box<dyn Database>> {
    let checked = DIALECT.check(tables).and_then(|()| options.schema.map_or(Ok(()), |name| DIALECT.check_name(name)));
    let zone = checked.and_then(|()| zone_named(options.time_zone));
    let zone = zone.map_err(|why| PostgresFailure::Invalid(why).into_error("write", url))?;
    match PostgresSink::begin(Connection::open(url)?, url, tables, &zone, options) {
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
        zone: &Zone,
        options: Options<'_>,
    ) -> Result<Self, PostgresFailure> {
        let names: Vec<_> = outputs.iter().map(|table| qualified(options.schema, &table.name)).collect();
        // At a stricter level, a run that waited for the lock would not see what the run before it did.
        connection.run("BEGIN ISOLATION LEVEL READ COMMITTED")?;
        let found = names.iter().map(|name| table::find(&connection, name)).collect::<Result<Vec<_>, _>>()?;
        let upserts = outputs.iter().any(|output| !output.key.is_empty());
        if options.once || options.replace || upserts || found.contains(&None) {
            connection.run(&format!("SELECT pg_advisory_xact_lock({LOCK_KEY})"))?;
        }
        let mut mismatches = Mismatches::default();
        let mut columns = Vec::new();
        let mut arbiters = Vec::new();
        let mut has_late_checks = false;
        for ((output, quoted), kind) in outputs.iter().zip(&names).zip(found) {
            create_and_lock(&connection, quoted, output, kind.as_deref(), options)?;
            columns.push(table::check(&connection, quoted, output, zone, &mut mismatches)?);
            let is_upserted = !output.key.is_empty();
            arbiters.push(
                is_upserted.then(|| table::check_upsert(&connection, quoted, output, &mut mismatches)).transpose()?,
            );
            if !is_upserted && !options.replace {
                table::check_append(&connection, quoted, &mut mismatches)?;
            }
            has_late_checks |= table::has_late_checks(&connection, quoted)?;
        }
        mismatches.check().map_err(PostgresFailure::Invalid)?;
        let deleted_rows = if options.replace { replace::empty(&connection, &names)? } else { 0 };
        let transaction = connection.wait(connection.client.query_one("SELECT txid_current()", &[]))?.get(0);

        let loaded = |index: usize| {
            LoadedTable::new(
                &connection,
                &names[index],
                &outputs[index],
                index,
                columns[index].format,
                arbiters[index].as_deref(),
            )
        };
        let tables = (0..outputs.len()).map(loaded).collect::<Result<_, _>>()?;
        let streams = !columns.iter().flat_map(|table| &table.columns).any(FilledColumn::needs_server);
        let connection = Arc::new(connection);
        Ok(PostgresSink {
            renderer: Arc::new(CopyRenderer { tables: columns, judge: Judge::new(&connection, options.hides_values) }),
            loader: Loader::new(connection, tables, streams, has_late_checks)?,
            hides_values: options.hides_values,
            url: url.clone(),
            schema: options.schema.map(String::from),
            deleted_rows,
            transaction,
        })
    }

    /// Takes a step of the load. If the server refuses a row, the error says where that came from.
    fn load(&mut self, step: impl FnOnce(&mut Loader) -> Result<(), PostgresFailure>) -> Result<()> {
        self.renderer.judge.check().map_err(|failure| self.error(failure, None))?;
        step(&mut self.loader).map_err(|failure| {
            let row = find_refused_row(&mut self.loader, &failure);
            self.error(failure, row)
        })
    }

    /// `row` is the one that is to blame.
    fn error(&self, failure: PostgresFailure, row: Option<RefusedRow>) -> Error {
        let mut failure = if self.hides_values { failure.without_values() } else { failure };
        if let Some(RefusedRow { file, line, is_in_doubt }) = row {
            let doubt =
                if is_in_doubt { "; if the trigger judges several rows together, another may be at fault" } else { "" };
            failure = PostgresFailure::Stopped(refused_at(&file, line, format!("{failure}{doubt}")));
        }
        failure.into_error("write", &self.url)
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
        self.load(Loader::pause)?;
        let connection = &self.loader.connection;
        let values: Vec<_> = values.iter().map(|value| value as &(dyn ToSql + Sync)).collect();
        let rows = connection.wait(connection.client.query(sql, &values));
        let texts =
            rows.and_then(|rows| rows.iter().map(|row| row.try_get(0).map_err(PostgresFailure::Client)).collect());
        texts.map_err(|failure| self.error(failure, None))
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

    fn upserted(&self) -> Upserted {
        self.loader.upserted
    }
}

impl Sink for PostgresSink {
    fn renderer(&self) -> Option<Arc<dyn Renderer>> {
        Some(self.renderer.clone())
    }

    fn write(&mut self, settled: &Settled) -> Result<()> {
        self.load(|loader| loader.write(settled))
    }

    fn finish(&mut self) -> Result<()> {
        self.load(Loader::finish)
    }

    fn publish(self: Box<Self>) -> Result<()> {
        let was_open = !self.loader.connection.client.is_closed();
        self.loader.connection.run("COMMIT").map_err(|failure| {
            // After a plain error the server has rolled back. Any other failure may have come after the commit.
            if !was_open || failure.refusal().is_some_and(|said| said.parsed_severity() == Some(Severity::Error)) {
                return self.error(failure, None);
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
