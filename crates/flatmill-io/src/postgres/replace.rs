//! Empties the tables of a `replace`: all of their rows, and no other table's.

use tokio_postgres::Row;

use super::connection::Connection;
use super::failure::PostgresFailure;

/// The start of each query below. It defines `named`, the tables in `$1`, and `ours`, which adds all their partitions.
const WITH_OUR_TABLES: &str = "
    WITH named AS (SELECT to_regclass(name)::oid AS id FROM unnest($1::text[]) name),
    ours AS (TABLE named UNION SELECT relid::oid FROM named, pg_partition_tree(id))";
/// Other tables that a foreign key would change. A key of a partitioned table has a copy for each partition.
const CASCADING_TABLES: &str = "
    SELECT conrelid::regclass::text FROM pg_constraint
    WHERE confdeltype IN ('c', 'n', 'd') AND confrelid IN (TABLE ours) AND conrelid NOT IN (TABLE ours)
    ORDER BY conparentid";
/// Triggers on DELETE (the 8 in `tgtype`) that are deferred until after the new rows are in.
const DEFERRED_TRIGGERS: &str = "
    SELECT tgname::text FROM pg_trigger
    WHERE tgrelid IN (TABLE ours) AND tginitdeferred AND NOT tgisinternal AND tgtype & 8 > 0 AND tgenabled IN ('O', 'A')";
/// Tables whose policies may hide rows from this user.
const SECURED_TABLES: &str = "SELECT id::regclass::text FROM named WHERE row_security_active(id)";
/// Tables with a trigger or a rule, which may make a DELETE leave rows behind.
const TABLES_WITH_TRIGGERS_OR_RULES: &str = "
    SELECT tgrelid::regclass::text FROM pg_trigger WHERE tgrelid IN (TABLE ours) AND NOT tgisinternal
    UNION SELECT ev_class::regclass::text FROM pg_rewrite WHERE ev_class IN (TABLE ours)";
/// The locks for writing that this transaction holds on other tables. No statement can write without one.
const WRITE_LOCKS: &str = "
    SELECT oid::regclass::text, mode FROM pg_locks JOIN pg_class ON oid = relation
    WHERE pid = pg_backend_pid() AND mode IN ('RowExclusiveLock', 'AccessExclusiveLock') AND oid NOT IN (TABLE ours)
    AND relkind IN ('r', 'p', 'f') AND relpersistence <> 't' AND relnamespace <> 'pg_catalog'::regnamespace";
/// Each table as a statement must name it. ONLY leaves out the tables that inherit, but would leave out partitions too.
const DELETE_TARGETS: &str = "
    SELECT CASE relkind WHEN 'p' THEN '' ELSE 'ONLY ' END || name
    FROM unnest($1::text[]) WITH ORDINALITY given (name, rank) JOIN pg_class ON oid = to_regclass(name) ORDER BY rank";

/// Empties the locked tables with these quoted names, last first, and gives how many rows it deleted.
/// Rows that went by a cascade from one of them to another are not counted. After a failure, the caller must roll back.
pub(super) fn empty(connection: &Connection, names: &[String]) -> Result<u64, PostgresFailure> {
    let ask = |query: &str| connection.wait(connection.client.query(&format!("{WITH_OUR_TABLES} {query}"), &[&names]));
    let first = |query: &str| ask(query).map(|rows| rows.first().map(|row| row.get::<_, String>(0)));
    if let Some(other) = first(CASCADING_TABLES)? {
        return Err(changes_other_table(&other, "its ON DELETE"));
    }
    if let Some(trigger) = first(DEFERRED_TRIGGERS)? {
        return Err(PostgresFailure::Invalid(format!(
            "`replace` cannot tell what the deferred trigger {trigger:?} would change; use `append`"
        )));
    }
    if let Some(table) = first(SECURED_TABLES)? {
        return Err(PostgresFailure::Stopped(format!(
            "row-level security on {table:?} may keep old rows from `replace`; connect as a user that it does not bind"
        )));
    }

    let targets: Vec<String> = ask(DELETE_TARGETS)?.iter().map(|row| row.get(0)).collect();
    let lock = |row: &Row| -> (String, String) { (row.get(0), row.get(1)) };
    let held: Vec<_> = ask(WRITE_LOCKS)?.iter().map(lock).collect();
    let mut deleted = 0;
    for target in targets.iter().rev() {
        // Unlike TRUNCATE, this lets readers see the old rows until the commit, this run's own query too.
        deleted += connection.wait(connection.client.execute(&format!("DELETE FROM {target}"), &[]))?;
    }
    if let Some((other, _)) = ask(WRITE_LOCKS)?.iter().map(lock).find(|lock| !held.contains(lock)) {
        return Err(changes_other_table(&other, "a trigger, a rule or a key"));
    }
    // Checking that a table is empty takes the right to SELECT, so it is done only where rows can have been kept.
    if first(TABLES_WITH_TRIGGERS_OR_RULES)?.is_some() {
        names.iter().zip(&targets).try_for_each(|(name, target)| check_empty(connection, name, target))?;
    }
    Ok(deleted)
}

fn changes_other_table(other: &str, cause: &str) -> PostgresFailure {
    PostgresFailure::Invalid(format!("`replace` would also change {other:?}, by {cause}; use `append`"))
}

fn check_empty(connection: &Connection, name: &str, target: &str) -> Result<(), PostgresFailure> {
    match connection.wait(connection.client.query_opt(&format!("SELECT FROM {target} LIMIT 1"), &[]))? {
        None => Ok(()),
        Some(_) => Err(PostgresFailure::Stopped(format!("a trigger or a rule keeps old rows in {name}; use `append`"))),
    }
}
