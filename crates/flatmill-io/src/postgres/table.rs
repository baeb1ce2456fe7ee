//! Creates a table, or checks the one in the database against the job.

use flatmill_core::sink::OutputTable;
use flatmill_core::value::Type;
use tokio_postgres::Row;

use super::column::{Catalog, FilledColumn, TableColumns, Zone};
use super::connection::Connection;
use super::failure::PostgresFailure;
use crate::sql::{Mismatches, definitions, fields, key_list, key_names, quote, why_not_null};

const COLUMNS: &str = "
    SELECT attname::text AS name, atttypid, atttypmod, attnotnull, atthasdef OR attidentity <> '' AS has_default,
        attgenerated <> '' AS is_generated, attidentity = 'a' AS is_always_numbered,
        current_setting('server_encoding') <> 'UTF8' AS has_narrow_encoding
    FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum";
/// Whether the table or a partition has a trigger on INSERT (the 4 in `tgtype`) that runs after it, or with `$2` before (the
/// 2) each row (the 1).
const HAS_INSERT_TRIGGER: &str = "
    SELECT EXISTS (
        SELECT FROM pg_trigger WHERE tgtype & 4 > 0 AND tgenabled <> 'D'
        AND CASE WHEN $2 THEN tgtype & 3 = 3 ELSE tgtype & 2 = 0 END
        AND tgrelid IN (SELECT to_regclass($1) UNION SELECT relid FROM pg_partition_tree(to_regclass($1)))
    )";
/// The unique indexes that have just the columns in `$2`: whether each is checked at once, and the name of its constraint.
const UNIQUE_INDEXES: &str = "
    SELECT indimmediate, (
        SELECT min(conname::text) FROM pg_constraint WHERE conindid = indexrelid AND contype IN ('p', 'u')
    ) FROM pg_index, LATERAL (
        SELECT array_agg(attname::text) AS names FROM pg_attribute
        WHERE attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])
    ) indexed
    WHERE indrelid = to_regclass($1) AND indisunique AND indisvalid
    AND indpred IS NULL AND indexprs IS NULL AND names @> $2::text[] AND names <@ $2::text[]";
/// Whether the table has a rule that ON CONFLICT does not allow: one on UPDATE (2), or one in force on INSERT (3).
const HAS_RULE: &str = "
    SELECT EXISTS (
        SELECT FROM pg_rewrite WHERE ev_class = to_regclass($1) AND (ev_type = '2' OR ev_type = '3' AND ev_enabled <> 'D')
    )";

/// The catalog's letter for the kind of thing that has this name (`relkind`), if anything does.
pub(super) fn find(connection: &Connection, quoted: &str) -> Result<Option<String>, PostgresFailure> {
    let sql = "SELECT relkind::text FROM pg_class WHERE oid = to_regclass($1)";
    Ok(connection.wait(connection.client.query_opt(sql, &[&quoted]))?.map(|row| row.get(0)))
}

pub(super) fn create(connection: &Connection, quoted: &str, table: &OutputTable) -> Result<(), PostgresFailure> {
    connection.run(&format!("CREATE TABLE IF NOT EXISTS {quoted} ({})", definitions(table, declared)))
}

/// Whether rows are checked once they are all in, as those with a foreign key or a deferrable constraint are.
pub(super) fn has_late_checks(connection: &Connection, quoted: &str) -> Result<bool, PostgresFailure> {
    has_insert_trigger(connection, quoted, false)
}

fn has_insert_trigger(connection: &Connection, quoted: &str, runs_before: bool) -> Result<bool, PostgresFailure> {
    Ok(connection.wait(connection.client.query_one(HAS_INSERT_TRIGGER, &[&quoted, &runs_before]))?.get(0))
}

/// Pairs the job's fields with the table's columns. The result is of no use if anything is added to `mismatches`.
pub(super) fn check(
    connection: &Connection,
    quoted: &str,
    table: &OutputTable,
    zone: &Zone,
    mismatches: &mut Mismatches,
) -> Result<TableColumns, PostgresFailure> {
    let mut catalog = Catalog::new(connection);
    let mut type_of = |column: &Row| catalog.column_type(column.get("atttypid"), column.get("atttypmod"));
    let mut columns = connection.wait(connection.client.query(COLUMNS, &[&quoted]))?;
    // A trigger may give any column its value. Only a domain is checked before that.
    let may_be_filled = has_insert_trigger(connection, quoted, true)?;
    let mut all_filled = Vec::new();
    for (index, (name, field)) in fields(table).enumerate() {
        let Some(found) = columns.iter().position(|column| column.get::<_, &str>("name") == name) else {
            mismatches.missing_column(quoted, name, declared(field));
            continue;
        };
        let found = columns.remove(found);
        let column = type_of(&found)?;
        let filled = FilledColumn {
            field,
            table: quoted.into(),
            name: quote(name),
            why_not_null: why_not_null(table, index, column.is_required || (!may_be_filled && found.get("attnotnull"))),
            column,
            zone: zone.clone(),
            has_narrow_encoding: found.get("has_narrow_encoding"),
        };
        let is_updated = !table.key.is_empty() && !table.key.contains(&index);
        if found.get("is_generated") || (is_updated && found.get("is_always_numbered")) {
            mismatches.computed_column(quoted, name);
        } else if let Some(why) = filled.mismatch(table.local_times.contains(&index)) {
            mismatches.add(quoted, format!("has {name:?} as {}, {why}", filled.column.declared));
        }
        all_filled.push(filled);
    }
    if !may_be_filled {
        for other in columns.iter().filter(|other| !other.get::<_, bool>("has_default")) {
            let column = type_of(other)?;
            if (column.is_required || other.get("attnotnull")) && !column.has_default {
                mismatches.unfilled_column(quoted, other.get("name"));
            }
        }
    }
    Ok(TableColumns::new(all_filled))
}

/// Checks that rows can be copied straight into the table.
pub(super) fn check_append(
    connection: &Connection,
    quoted: &str,
    mismatches: &mut Mismatches,
) -> Result<(), PostgresFailure> {
    if connection.wait(connection.client.query_one("SELECT row_security_active($1::text)", &[&quoted]))?.get(0) {
        let advice = "load it as its owner or a role with BYPASSRLS, or with `mode = \"upsert\"`";
        mismatches.add(quoted, format!("has row-level security, with which COPY does not work; {advice}"));
    }
    Ok(())
}

/// Checks that the table can be upserted, and gives the words after ON CONFLICT that name its key.
pub(super) fn check_upsert(
    connection: &Connection,
    quoted: &str,
    table: &OutputTable,
    mismatches: &mut Mismatches,
) -> Result<String, PostgresFailure> {
    if connection.wait(connection.client.query_one(HAS_RULE, &[&quoted]))?.get(0) {
        let why = "has a rule on INSERT or UPDATE, with which an upsert does not work; make that a trigger";
        mismatches.add(quoted, why.into());
    }
    let key: Vec<_> = key_names(table).collect();
    let indexes = connection.wait(connection.client.query(UNIQUE_INDEXES, &[&quoted, &key]))?;
    let (immediate, deferrable): (Vec<_>, Vec<_>) = indexes.iter().partition(|index| index.get(0));
    let columns = format!("({})", key_list(table));
    if indexes.is_empty() {
        mismatches.no_unique_index(quoted, table, "");
    } else if !deferrable.is_empty() {
        // The columns would stand for the deferrable index too, which ON CONFLICT refuses.
        if let Some(constraint) = immediate.iter().find_map(|index| index.get(1)) {
            return Ok(format!("ON CONSTRAINT {}", quote(constraint)));
        }
        let sql = format!("ALTER TABLE {quoted} ADD UNIQUE {columns}");
        mismatches.add(
            quoted,
            format!("has no constraint on the `key` but a deferrable one, which an upsert cannot use; run `{sql}`"),
        );
    }
    Ok(columns)
}

fn declared(kind: Type) -> String {
    match kind {
        Type::Text => "text",
        Type::Integer => "bigint",
        Type::Decimal { precision, scale } => return format!("numeric({precision},{scale})"),
        Type::Float => "double precision",
        Type::Boolean => "boolean",
        Type::Date => "date",
        Type::Time => "time without time zone",
        Type::DateTime => "timestamp without time zone",
    }
    .into()
}
