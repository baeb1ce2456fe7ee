//! Creates a table, or checks the one in the database against the job.

use flatmill_core::sink::OutputTable;
use flatmill_core::value::Type;
use tokio_postgres::Row;

use super::column::{Catalog, FilledColumn, TableColumns, Zone};
use super::connection::Connection;
use super::failure::PostgresFailure;
use crate::sql::{Mismatches, definitions, fields, key_names, why_not_null};

const COLUMNS: &str = "
    SELECT attname::text AS name, atttypid, atttypmod, attnotnull, atthasdef OR attidentity <> '' AS has_default,
        attgenerated <> '' AS is_generated, attidentity = 'a' AS is_always_numbered,
        current_setting('server_encoding') <> 'UTF8' AS has_narrow_encoding
    FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum";
/// Whether the table or a partition has a trigger on INSERT (the 4 in `tgtype`) that runs before it (the 2), or after.
const HAS_INSERT_TRIGGER: &str = "
    SELECT EXISTS (
        SELECT FROM pg_trigger WHERE tgtype & 4 > 0 AND (tgtype & 2 > 0) = $2
        AND tgrelid IN (SELECT to_regclass($1) UNION SELECT relid FROM pg_partition_tree(to_regclass($1)))
    )";
/// Whether a unique index that ON CONFLICT can use has just the columns in `$2`.
const HAS_UNIQUE_INDEX: &str = "
    SELECT EXISTS (
        SELECT FROM pg_index, LATERAL (
            SELECT array_agg(attname::text) AS names FROM pg_attribute
            WHERE attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])
        ) indexed
        WHERE indrelid = to_regclass($1) AND indisunique AND indisvalid AND indimmediate
        AND indpred IS NULL AND indexprs IS NULL AND names @> $2::text[] AND names <@ $2::text[]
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
            why_not_null: why_not_null(table, index, column.is_required || found.get("attnotnull")),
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
    // A trigger may give the other columns their values.
    if !has_insert_trigger(connection, quoted, true)? {
        for other in columns.iter().filter(|other| !other.get::<_, bool>("has_default")) {
            let column = type_of(other)?;
            if (column.is_required || other.get("attnotnull")) && !column.has_default {
                mismatches.unfilled_column(quoted, other.get("name"));
            }
        }
    }
    let key: Vec<_> = key_names(table).collect();
    if !key.is_empty()
        && !connection.wait(connection.client.query_one(HAS_UNIQUE_INDEX, &[&quoted, &key]))?.get::<_, bool>(0)
    {
        mismatches.no_unique_index(quoted, table, "");
    }
    Ok(TableColumns::new(all_filled))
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
