//! Creates a table, or checks that the one in the database holds the job's values unchanged.

use flatmill_core::sink::OutputTable;
use flatmill_core::value::Type;
use rusqlite::{Connection, OptionalExtension};

use super::failure::SqliteFailure;
use crate::sql::{column_list, definitions, fields, quote};

pub(super) struct Table {
    pub quoted: String,
    /// The quoted names of the job's columns, with commas between.
    pub columns: String,
    /// The job's column that is the table's row id, where SQLite would turn a null into a number.
    pub row_id: Option<usize>,
}

/// A column of an existing table.
struct Column {
    name: String,
    declared: String,
    needs_value: bool,
    key: bool,
    generated: bool,
}

impl Table {
    pub(super) fn prepare(connection: &Connection, table: &OutputTable) -> Result<Table, SqliteFailure> {
        let name = &*table.name;
        let quoted = quote(name);
        let sql = "SELECT type FROM sqlite_schema WHERE name = ? COLLATE NOCASE AND type != 'trigger'";
        let row_id = match connection.query_row(sql, [name], |row| row.get::<_, String>(0)).optional()? {
            None => {
                connection.execute(&format!("CREATE TABLE {quoted} ({})", definitions(table, declared)), [])?;
                None
            }
            Some(kind) if kind == "table" => check(connection, table)?,
            Some(kind) => {
                return Err(SqliteFailure::Invalid(format!(
                    "the {kind} {name:?} is not a table; name one with `table` in [output]"
                )));
            }
        };
        Ok(Table { quoted, columns: column_list(table), row_id })
    }
}

fn existing_columns(connection: &Connection, table: &str) -> rusqlite::Result<Vec<Column>> {
    let sql =
        "SELECT name, upper(type), \"notnull\" AND dflt_value IS NULL, pk > 0, hidden > 0 FROM pragma_table_xinfo(?)";
    let mut statement = connection.prepare(sql)?;
    let columns = statement.query_map([table], |row| {
        Ok(Column {
            name: row.get(0)?,
            declared: row.get(1)?,
            needs_value: row.get(2)?,
            key: row.get(3)?,
            generated: row.get(4)?,
        })
    })?;
    columns.collect()
}

/// Checks that the existing table holds the job's values, and gives the job's column that is its row id, if any.
fn check(connection: &Connection, table: &OutputTable) -> Result<Option<usize>, SqliteFailure> {
    let name = &*table.name;
    let unfit = |why: String| {
        SqliteFailure::Invalid(format!("the table {name:?} {why}, or name another with `table` in [output]"))
    };
    let strict = connection.query_row("SELECT strict FROM pragma_table_list(?)", [name], |row| row.get(0))?;
    let mut columns = existing_columns(connection, name)?;
    let lone_key = columns.iter().filter(|column| column.key).count() == 1;
    let is_row_id = |column: &Column| lone_key && column.key && column.declared == "INTEGER";

    let mut row_id = None;
    for (index, (field, kind)) in fields(table).enumerate() {
        let Some(found) = columns.iter().position(|column| column.name.eq_ignore_ascii_case(field)) else {
            return Err(unfit(format!("has no column {field:?}; add it as {}", declared(kind))));
        };
        let column = columns.swap_remove(found);
        if column.generated {
            return Err(unfit(format!("computes its column {field:?}; make that field `hidden`")));
        }
        if !holds(&column.declared, strict || is_row_id(&column), kind) {
            let has = &column.declared;
            let wanted = declared(kind);
            let kind = kind.name();
            return Err(unfit(format!(
                "has {field:?} as {has}, which does not keep {kind} values as they are; make it {wanted}"
            )));
        }
        row_id = row_id.or(is_row_id(&column).then_some(index));
    }
    match columns.iter().find(|column| column.needs_value && !column.generated && !is_row_id(column)) {
        Some(Column { name, .. }) => Err(unfit(format!("needs a value for {name:?}; give the job such a field"))),
        None => Ok(row_id),
    }
}

fn declared(kind: Type) -> &'static str {
    match kind {
        Type::Integer | Type::Boolean => "INTEGER",
        Type::Float => "REAL",
        Type::Text | Type::Decimal { .. } | Type::Date | Type::Time | Type::DateTime => "TEXT",
    }
}

/// Whether a column keeps every value of a type. The arms are SQLite's rules of affinity, in their order.
fn holds(column: &str, strict: bool, kind: Type) -> bool {
    let has = |words: &[&str]| words.iter().any(|word| column.contains(word));
    let whole = matches!(kind, Type::Integer | Type::Boolean | Type::Decimal { precision: ..=18, scale: 0 });
    // A date or a time never looks like a number, so no affinity converts it.
    let untouched = kind.is_temporal() && !strict;
    match column {
        "ANY" if strict => true,
        _ if has(&["INT"]) => whole || untouched,
        _ if has(&["CHAR", "CLOB", "TEXT"]) => declared(kind) == "TEXT",
        _ if has(&["BLOB"]) || column.is_empty() => !strict,
        _ if has(&["REAL", "FLOA", "DOUB"]) => kind == Type::Float || untouched,
        _ => whole || kind == Type::Float || untouched,
    }
}
