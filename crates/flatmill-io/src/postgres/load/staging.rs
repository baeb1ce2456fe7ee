//! An upsert: the rows are copied to a temporary table, and go from there into their own with one statement.

use std::ops::Range;

use flatmill_core::sink::OutputTable;
use tokio_postgres::error::SqlState;

use crate::postgres::connection::Connection;
use crate::postgres::failure::PostgresFailure;
use crate::sql::{column_list, columns_outside_key, drops_rows, key_list, quote};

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
    /// What names the key after ON CONFLICT.
    arbiter: String,
    /// The quoted names of the job's columns that are not in the key.
    others: Vec<String>,
    /// The statement's SET. Where every column is in the key it is never carried out.
    changes: String,
    /// Gives the next number of the sequence that numbered the rows, which is always above 0.
    ///
    /// The server does not say how many rows of an upsert were there already. So the WHERE of DO UPDATE draws a number for
    /// each, and the sequence is read before and after. Unlike `RETURNING xmax`, that costs next to nothing and works on
    /// partitioned tables. A comparison of the number with 0 gives the condition its value: beside a plain `false`, the
    /// planner would leave the call out.
    next_number: String,
}

/// What an upsert did.
struct Tally {
    /// How many rows it inserted or updated.
    written: u64,
    /// For how many it drew a number.
    counted: u64,
}

impl Staging {
    /// `index` tells it from the staging of the job's other tables.
    pub(super) fn create(
        connection: &Connection,
        table: &str,
        output: &OutputTable,
        index: usize,
        arbiter: &str,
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
        let others: Vec<_> = columns_outside_key(output).map(|(_, name)| quote(name)).collect();
        let changes = match others.is_empty() {
            true => format!("{} = DEFAULT", quote(output.schema.field(0).name())),
            false => others.iter().map(|name| format!("{name} = excluded.{name}")).collect::<Vec<_>>().join(", "),
        };
        let next_number = format!("nextval('{sequence}'::regclass)");
        Ok(Staging {
            name,
            quoted,
            table: table.into(),
            columns,
            key,
            arbiter: arbiter.into(),
            others,
            changes,
            next_number,
        })
    }

    /// Upserts all the staged `rows`, and gives how many it added.
    ///
    /// The statement fails if two of them have one key, or if the table refuses one that a later one would replace. Few
    /// inputs have such rows, and to look for them takes long, so that is done only then.
    pub(super) fn merge(&self, connection: &Connection, rows: u64) -> Result<u64, PostgresFailure> {
        let mut last_rows = rows;
        let tally = match self.attempt(connection, "true") {
            Err(failure) if failure.refusal_of_a_row().is_some() => {
                last_rows -= self.keep_last_rows(connection)?;
                if last_rows == rows && !has_key_twice(&failure) {
                    return Err(failure);
                }
                match self.attempt(connection, "true") {
                    Err(failure) if has_key_twice(&failure) => {
                        self.index_rows(connection)?;
                        self.merge_in_parts(connection, 0..rows)?
                    }
                    outcome => outcome?,
                }
            }
            outcome => outcome?,
        };
        let added = last_rows - tally.counted;
        let due = if self.others.is_empty() { added } else { last_rows };
        if tally.written != due && !self.has_all_rows(connection, last_rows)? {
            return Err(PostgresFailure::Stopped(drops_rows(&self.table)));
        }
        Ok(added)
    }

    /// Only the table may know that two keys are one, by its index's collation or by a trigger that changes them. So the
    /// rows with these indexes are halved until no statement has two such, and go in in their order.
    fn merge_in_parts(
        &self,
        connection: &Connection,
        Range { start, end }: Range<u64>,
    ) -> Result<Tally, PostgresFailure> {
        match self.attempt(connection, &among(start..end)) {
            Err(failure) if has_key_twice(&failure) && end - start > 1 => {
                let early = self.merge_in_parts(connection, start..start.midpoint(end))?;
                let late = self.merge_in_parts(connection, start.midpoint(end)..end)?;
                Ok(Tally { written: early.written + late.written, counted: early.counted + late.counted })
            }
            outcome => outcome,
        }
    }

    /// Upserts the rows that pass `filter`. If one is refused, the transaction can go on as if it had not been tried.
    fn attempt(&self, connection: &Connection, filter: &str) -> Result<Tally, PostgresFailure> {
        connection.run("SAVEPOINT attempt")?;
        let outcome = self.tallied(connection, filter, &self.counts_all());
        match &outcome {
            Ok(_) => connection.run("RELEASE attempt")?,
            Err(failure) if failure.refusal_of_a_row().is_some() => {
                connection.run("ROLLBACK TO attempt; RELEASE attempt")?
            }
            Err(_) => {}
        }
        outcome
    }

    /// The condition that counts each row that is there, and has it updated unless every column is in the key.
    fn counts_all(&self) -> String {
        format!("{} {} 0", self.next_number, if self.others.is_empty() { '<' } else { '>' })
    }

    /// Whether the table has all the `rows` that are staged. It does if a trigger has dropped only updates that change nothing.
    ///
    /// They are upserted again to count those that are there, so that the table's index and triggers say what is the same.
    fn has_all_rows(&self, connection: &Connection, rows: u64) -> Result<bool, PostgresFailure> {
        // A row whose update was dropped did not keep a later one with its key out of the same statement.
        let rows = rows - self.keep_last_rows(connection)?;
        let values_in =
            |row: &str| self.others.iter().map(|name| format!("{row}.{name}")).collect::<Vec<_>>().join(", ");
        let is_same =
            format!("ROW({})::text = ROW({})::text COLLATE \"C\"", values_in("target"), values_in("excluded"));
        let counts_same = format!("CASE WHEN {is_same} THEN {} < 0 END", self.next_number);
        connection.run("SAVEPOINT recount")?;
        let tally = self.tallied(connection, "true", &counts_same)?;
        connection.run("ROLLBACK TO recount; RELEASE recount")?;
        Ok(tally.counted == rows)
    }

    fn tallied(&self, connection: &Connection, filter: &str, condition: &str) -> Result<Tally, PostgresFailure> {
        let sql = format!("SELECT {}", self.next_number);
        let number = || connection.wait(connection.client.query_one(&sql, &[])).map(|row| row.get::<_, i64>(0) as u64);
        let first = number()? + 1;
        let written = self.upsert(connection, filter, condition)?;
        Ok(Tally { written, counted: number()? - first })
    }

    /// Deletes each staged row whose key a later one has, and gives how many those were. The keys must be spelled
    /// alike too, since the table's index may tell apart what the columns' collation does not.
    fn keep_last_rows(&self, connection: &Connection) -> Result<u64, PostgresFailure> {
        let Staging { quoted, key, .. } = self;
        let sql = format!(
            "DELETE FROM {quoted} WHERE {ROW} IN (
                SELECT earlier FROM (
                    SELECT lag({ROW}) OVER (PARTITION BY {key}, ROW({key})::text COLLATE \"C\" ORDER BY {ROW}) AS earlier
                    FROM {quoted}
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
        rows: Range<u64>,
        filter: Option<&str>,
    ) -> Result<u64, PostgresFailure> {
        self.upsert(connection, &format!("{} AND {}", among(rows), filter.unwrap_or("true")), &self.counts_all())
    }

    /// `filter` picks the staged rows, and `condition` says which of those that are there already are updated.
    fn upsert(&self, connection: &Connection, filter: &str, condition: &str) -> Result<u64, PostgresFailure> {
        let Staging { quoted, table, columns, arbiter, changes, .. } = self;
        let sql = format!(
            "INSERT INTO {table} AS target ({columns}) OVERRIDING SYSTEM VALUE
             SELECT {columns} FROM {quoted} WHERE {filter} ON CONFLICT {arbiter} DO UPDATE SET {changes} WHERE {condition}"
        );
        connection.wait(connection.client.execute(&sql, &[]))
    }
}

/// The condition that a staged row has one of these indexes.
fn among(Range { start, end }: Range<u64>) -> String {
    format!("{ROW} > {start} AND {ROW} <= {end}")
}

fn has_key_twice(failure: &PostgresFailure) -> bool {
    failure.refusal().is_some_and(|said| *said.code() == SqlState::CARDINALITY_VIOLATION)
}
