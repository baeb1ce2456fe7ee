//! An upsert: the rows are copied to a temporary table, and go from there into their own with one statement.

use std::ops::Range;

use flatmill_core::sink::OutputTable;
use tokio_postgres::error::SqlState;

use crate::postgres::connection::Connection;
use crate::postgres::failure::PostgresFailure;
use crate::sql::{column_list, column_names, drops_rows, key_list, quote};

/// The column that numbers the staged rows, from 1.
const ROW: &str = "_flatmill_row";

pub(super) struct Staging {
    pub name: String,
    pub quoted: String,
    /// The quoted name of the table that the rows are for.
    table: String,
    /// The quoted names of the job's columns and of the key's, with commas between.
    columns: String,
    key: String,
    /// What the upsert does with a row whose key is there.
    on_conflict: String,
    /// Whether that changes the row, as it does unless every column is in the key.
    updates: bool,
    /// Gives the next number of the sequence that numbers the rows. After that it counts the keys that were there, which
    /// unlike `RETURNING xmax` costs next to nothing and works on partitioned tables.
    next_number: String,
}

impl Staging {
    /// `index` tells it from the staging of the job's other tables.
    pub(super) fn create(
        connection: &Connection,
        table: &str,
        output: &OutputTable,
        index: usize,
    ) -> Result<Staging, PostgresFailure> {
        let name = format!("_flatmill_rows_{index}");
        let quoted = format!("pg_temp.{name}");
        let (columns, key) = (column_list(output), key_list(output));
        connection.run(&format!(
            "CREATE TEMP TABLE {name} ON COMMIT DROP AS SELECT {columns} FROM {table} WITH NO DATA;
             ALTER TABLE {quoted} ADD {ROW} bigint GENERATED ALWAYS AS IDENTITY (CACHE 1000000)"
        ))?;
        let sql = "SELECT pg_get_serial_sequence($1, $2)::regclass::oid";
        let sequence: u32 = connection.wait(connection.client.query_one(sql, &[&quoted, &ROW]))?.get(0);
        let others = column_names(output).enumerate().filter(|(column, _)| !output.key.contains(column));
        let changes: Vec<_> = others.map(|(_, name)| format!("{0} = excluded.{0}", quote(name))).collect();
        let next_number = format!("nextval('{sequence}'::regclass)");
        let updates = !changes.is_empty();
        let on_conflict = match updates {
            true => format!("DO UPDATE SET {} WHERE {next_number} > 0", changes.join(", ")),
            // Like DO NOTHING, but it counts.
            false => {
                format!("DO UPDATE SET {} = DEFAULT WHERE {next_number} < 0", quote(output.schema.field(0).name()))
            }
        };
        Ok(Staging { name, quoted, table: table.into(), columns, key, on_conflict, updates, next_number })
    }

    /// Upserts all the staged `rows`, and gives how many it added.
    ///
    /// The statement fails if two of them have one key. Few inputs have such rows, and to look for them takes long, so
    /// that is done only then.
    pub(super) fn merge(&self, connection: &Connection, rows: u64) -> Result<u64, PostgresFailure> {
        connection.run("SAVEPOINT before_merge")?;
        match self.merge_distinct(connection, rows) {
            Err(failure) if failure.refusal().is_some_and(|said| *said.code() == SqlState::CARDINALITY_VIOLATION) => {
                connection.run("ROLLBACK TO before_merge")?;
                self.merge_distinct(connection, rows - self.keep_last_rows(connection)?)
            }
            outcome => outcome,
        }
    }

    fn merge_distinct(&self, connection: &Connection, rows: u64) -> Result<u64, PostgresFailure> {
        let sql = format!("SELECT {}", self.next_number);
        let number = || connection.wait(connection.client.query_one(&sql, &[])).map(|row| row.get::<_, i64>(0) as u64);
        let first = number()? + 1;
        let written = self.upsert(connection, "true")?;
        let added = rows - (number()? - first);
        let due = if self.updates { rows } else { added };
        if written != due && !self.has_all_rows(connection)? {
            return Err(PostgresFailure::Stopped(drops_rows(&self.table)));
        }
        Ok(added)
    }

    /// Whether the table has what was staged. It does if a trigger has dropped only updates that change nothing.
    fn has_all_rows(&self, connection: &Connection) -> Result<bool, PostgresFailure> {
        self.keep_last_rows(connection)?;
        let Staging { quoted, table, columns, .. } = self;
        let sql = format!(
            "SELECT ROW({columns})::text FROM {quoted} EXCEPT SELECT ROW({columns})::text FROM {table} LIMIT 1"
        );
        Ok(connection.wait(connection.client.query_opt(&sql, &[]))?.is_none())
    }

    /// Deletes each staged row whose key a later one has, and gives how many those were.
    fn keep_last_rows(&self, connection: &Connection) -> Result<u64, PostgresFailure> {
        let Staging { quoted, key, .. } = self;
        let sql = format!(
            "DELETE FROM {quoted} WHERE {ROW} IN (
                SELECT earlier FROM (
                    SELECT lag({ROW}) OVER (PARTITION BY {key} ORDER BY {ROW}) AS earlier FROM {quoted}
                ) pairs WHERE earlier IS NOT NULL
            )"
        );
        connection.wait(connection.client.execute(&sql, &[]))
    }

    /// Makes it ready for [`Staging::merge_some`].
    pub(super) fn index_rows(&self, connection: &Connection) -> Result<(), PostgresFailure> {
        self.keep_last_rows(connection)?;
        connection.run(&format!("CREATE INDEX ON {} ({ROW})", self.quoted))
    }

    /// Upserts the rows with these indexes that pass `filter`.
    pub(super) fn merge_some(
        &self,
        connection: &Connection,
        Range { start, end }: Range<u64>,
        filter: Option<&str>,
    ) -> Result<u64, PostgresFailure> {
        self.upsert(connection, &format!("{ROW} > {start} AND {ROW} <= {end} AND {}", filter.unwrap_or("true")))
    }

    fn upsert(&self, connection: &Connection, condition: &str) -> Result<u64, PostgresFailure> {
        let Staging { quoted, table, columns, key, on_conflict, .. } = self;
        let sql = format!(
            "INSERT INTO {table} AS target ({columns}) OVERRIDING SYSTEM VALUE
             SELECT {columns} FROM {quoted} WHERE {condition} ON CONFLICT ({key}) {on_conflict}"
        );
        connection.wait(connection.client.execute(&sql, &[]))
    }
}
