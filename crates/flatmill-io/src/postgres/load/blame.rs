//! Finds the row that the server refused.
//!
//! The server names it only while a COPY reads it. For a foreign key, a deferred constraint or an upsert, the load is
//! rolled back and done again a block at a time. A block that fails is halved until one row fails as the load did.

use std::ops::Range;

use bytes::Bytes;
use tokio_postgres::error::DbError;

use super::copy::CopyTarget;
use super::loader::{BEFORE_ROWS, Loader, Step};
use super::staging::Staging;
use crate::postgres::connection::Connection;
use crate::postgres::failure::PostgresFailure;
use crate::postgres::literal::literal;
use crate::sql::quote;

/// For the foreign key `$2` of the table `$3`: that table's rank among those in `$1`, and the key's columns. It gives no
/// row unless the table refers to itself or to one that is loaded after it.
const FORWARD_KEY: &str = "
    WITH named AS (SELECT rank, to_regclass(name)::oid AS id FROM unnest($1::text[]) WITH ORDINALITY given (name, rank)),
    ours AS (TABLE named UNION SELECT rank, relid::oid FROM named, pg_partition_tree(id))
    SELECT own.rank, (
        SELECT string_agg(quote_ident(attname), ', ' ORDER BY place)
        FROM unnest(broken.conkey) WITH ORDINALITY keys (number, place)
        JOIN pg_attribute ON attrelid = broken.conrelid AND attnum = number
    )
    FROM pg_constraint broken JOIN ours own ON own.id = broken.conrelid
    WHERE broken.contype = 'f' AND broken.conname = $2::text AND broken.conrelid = to_regclass($3) AND EXISTS (
        SELECT FROM pg_constraint other JOIN ours later ON later.id = other.confrelid
        WHERE other.conrelid = broken.conrelid AND later.rank >= own.rank
    )";

pub(in crate::postgres) struct RefusedRow {
    /// The input's name.
    pub file: String,
    pub line: u64,
    /// Whether it is only the first row at which a trigger failed when the rows were loaded again a few at a time.
    pub is_in_doubt: bool,
}

/// The row that caused `failure`, if one did. The load cannot go on afterwards.
pub(in crate::postgres) fn find_refused_row(loader: &mut Loader, failure: &PostgresFailure) -> Option<RefusedRow> {
    let said = failure.refusal_of_a_row()?;
    if let Step::Copying(index) = loader.step
        && let table = &mut loader.tables[index]
        && let Some(row) = table.target.failed_row(failure)
    {
        let (file, line) = table.journal.place_of(table.copied + row.checked_sub(1)?).ok()??;
        return Some(RefusedRow { file, line, is_in_doubt: false });
    }
    let is_of_trigger = said.constraint().is_none() && said.where_().is_some();
    // A trigger is deferred so that it can judge rows together. With only some of them, it would fail at a sound one.
    if !loader.can_start_again || (is_of_trigger && loader.step == Step::Checking) {
        return None;
    }
    // The run's own failure is what the user must see, so one of the search is passed over.
    let (file, line) = search(loader, said).ok()??;
    Some(RefusedRow { file, line, is_in_doubt: is_of_trigger })
}

fn search(loader: &mut Loader, said: &DbError) -> Result<Option<(String, u64)>, PostgresFailure> {
    let connection = &*loader.connection;
    connection.run(&format!("ROLLBACK TO {BEFORE_ROWS}"))?;
    let in_schema = |name: Option<&str>| Some(format!("{}.{}", quote(said.schema()?), quote(name?)));
    if loader.step == Step::Checking {
        let constraint = in_schema(said.constraint()).unwrap_or("ALL".into());
        connection.run(&format!("SET CONSTRAINTS {constraint} IMMEDIATE"))?;
    }
    let names: Vec<_> = loader.tables.iter().map(|table| &table.quoted).collect();
    let (constraint, own_table) = (said.constraint(), in_schema(said.table()));
    let forward_key = connection.wait(connection.client.query(FORWARD_KEY, &[&names, &constraint, &own_table]))?.pop();

    for (rank, table) in (1i64..).zip(&mut loader.tables).filter(|(_, table)| table.rows > 0) {
        // A row that refers to a later one fails by itself too. So only those with the key that the server quotes are tried.
        let filter = forward_key.as_ref().filter(|key| key.get::<_, i64>(0) == rank).map(|key| {
            let (detail, columns) = (literal(said.detail().unwrap_or_default()), key.get::<_, &str>(1));
            format!("strpos({detail}, ')=(' || concat_ws(', ', {columns}) || ')') > 0")
        });
        table.staging.iter().try_for_each(|staging| staging.index_rows(connection))?;
        let trial = Trial { connection, said, target: &table.target, staging: table.staging.as_ref(), filter };
        // What fails with no row at all, as it does for lack of a right, is the fault of none.
        trial.load(0..0, &[])?;
        let mut first = 0;
        for entry in table.journal.entries()? {
            let entry = entry?;
            let end = first + entry.lines.len() as u64;
            if let Some(row) = trial.find_among(first..end, &entry.rows)? {
                return Ok(Some((entry.file, entry.lines[(row - first) as usize])));
            }
            first = end;
        }
    }
    Ok(None)
}

/// Loads some of one table's rows again.
struct Trial<'a> {
    connection: &'a Connection,
    /// How the load failed.
    said: &'a DbError,
    target: &'a CopyTarget,
    staging: Option<&'a Staging>,
    filter: Option<String>,
}

impl Trial<'_> {
    /// The first of the rows with these indexes that fails as the load did. The sound rows before it stay in the table.
    /// Unless the rows are staged, `encoded` has them.
    fn find_among(&self, rows: Range<u64>, encoded: &[u8]) -> Result<Option<u64>, PostgresFailure> {
        self.connection.run("SAVEPOINT trial")?;
        let Err(failure) = self.load(rows.clone(), encoded) else {
            return self.connection.run("RELEASE trial").map(|()| None);
        };
        let Some(now) = failure.refusal_of_a_row() else { return Err(failure) };
        self.connection.run("ROLLBACK TO trial; RELEASE trial")?;
        let half = (rows.end - rows.start) / 2;
        if half == 0 {
            return Ok(self.is_the_same(now).then_some(rows.start));
        }
        let (early, late) = match self.staging {
            Some(_) => (encoded, encoded),
            None => self.target.format.split_rows(encoded, half as usize),
        };
        match self.find_among(rows.start..rows.start + half, early)? {
            None => self.find_among(rows.start + half..rows.end, late),
            found => Ok(found),
        }
    }

    fn load(&self, rows: Range<u64>, encoded: &[u8]) -> Result<u64, PostgresFailure> {
        if let Some(staging) = self.staging {
            return staging.merge_some(self.connection, rows, self.filter.as_deref());
        }
        let mut copy = self.target.open(self.connection, self.filter.as_deref())?;
        copy.send(self.connection, Bytes::copy_from_slice(encoded))?;
        copy.finish(self.connection)
    }

    /// The details are not compared, since those of one row may differ by a number or a time that it is given.
    fn is_the_same(&self, now: &DbError) -> bool {
        let kind = |said: &'_ DbError| (said.code().clone(), said.constraint().map(String::from));
        self.filter.is_some() || kind(now) == kind(self.said)
    }
}
