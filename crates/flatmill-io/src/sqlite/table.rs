//! Creates a table, or checks that the one in the database holds the job's values unchanged.

use flatmill_core::sink::OutputTable;
use flatmill_core::value::Type;
use rusqlite::{Connection, OptionalExtension};

use super::failure::SqliteFailure;
use super::update::{Update, unique_index, update_of};
use crate::sql::{Mismatches, column_list, definitions, fields, quote, why_not_null};

pub(super) struct Table {
    pub quoted: String,
    /// The quoted names of the job's columns, with commas between.
    columns: String,
    /// For each of those: why it takes no null, if it takes none.
    pub why_not_null: Vec<Option<&'static str>>,
    pub has_triggers: bool,
    /// For an upsert, how the row with a key is updated.
    pub update: Option<Update>,
}

/// A column of an existing table.
struct Column {
    name: String,
    declared: String,
    is_required: bool,
    has_default: bool,
    key: bool,
    generated: bool,
}

impl Table {
    /// The result is of no use if anything is added to `mismatches`.
    pub(super) fn prepare(
        connection: &Connection,
        table: &OutputTable,
        mismatches: &mut Mismatches,
    ) -> Result<Table, SqliteFailure> {
        let name = &*table.name;
        let quoted = quote(name);
        let sql = "SELECT type FROM sqlite_schema WHERE name = ? COLLATE NOCASE AND type != 'trigger'";
        match connection.query_row(sql, [name], |row| row.get::<_, String>(0)).optional()? {
            None => _ = connection.execute(&format!("CREATE TABLE {quoted} ({})", definitions(table, declared)), [])?,
            Some(kind) if kind == "table" => {}
            Some(kind) => {
                return Err(SqliteFailure::Invalid(format!(
                    "the {kind} {name:?} is not a table; name one with `table` in [output]"
                )));
            }
        }
        let (why_not_null, row_id) = check(connection, table, mismatches)?;
        let index = match &table.key[..] {
            [] => None,
            &[only] if Some(only) == row_id => Some(Vec::new()),
            _ => unique_index(connection, table)?.or_else(|| {
                mismatches.no_unique_index(&quoted, table, &format!("{} ", quote(&format!("{name}_key"))));
                None
            }),
        };
        let sql = "SELECT 1 FROM sqlite_schema WHERE tbl_name = ? COLLATE NOCASE AND type = 'trigger'";
        let has_triggers = connection.prepare(sql)?.exists([name])?;
        let update = index.map(|index| update_of(table, &index));
        Ok(Table { quoted, columns: column_list(table), why_not_null, has_triggers, update })
    }

    pub(super) fn insert_statement(&self, width: usize, rows: usize) -> String {
        let one_row = format!("({})", vec!["?"; width].join(","));
        // OR FAIL overrides a table's own ON CONFLICT, which could drop or change rows in silence.
        format!("INSERT OR FAIL INTO {} ({}) VALUES {}", self.quoted, self.columns, vec![one_row; rows].join(","))
    }
}

fn existing_columns(connection: &Connection, table: &str) -> rusqlite::Result<Vec<Column>> {
    let sql =
        "SELECT name, upper(type), \"notnull\", dflt_value NOTNULL, pk > 0, hidden > 0 FROM pragma_table_xinfo(?)";
    let mut statement = connection.prepare(sql)?;
    let columns = statement.query_map([table], |row| {
        Ok(Column {
            name: row.get(0)?,
            declared: row.get(1)?,
            is_required: row.get(2)?,
            has_default: row.get(3)?,
            key: row.get(4)?,
            generated: row.get(5)?,
        })
    })?;
    columns.collect()
}

/// Checks that the table holds the job's values. It gives [`Table::why_not_null`], and the job's column that is the
/// table's row id, if any.
fn check(
    connection: &Connection,
    table: &OutputTable,
    mismatches: &mut Mismatches,
) -> rusqlite::Result<(Vec<Option<&'static str>>, Option<usize>)> {
    let name = &*table.name;
    let quoted = quote(name);
    let strict = connection.query_row("SELECT strict FROM pragma_table_list(?)", [name], |row| row.get(0))?;
    let mut columns = existing_columns(connection, name)?;
    let lone_key = columns.iter().filter(|column| column.key).count() == 1;
    let is_row_id = |column: &Column| lone_key && column.key && column.declared == "INTEGER";

    let mut reasons = Vec::new();
    let mut row_id = None;
    for (index, (field, kind)) in fields(table).enumerate() {
        let Some(found) = columns.iter().position(|column| column.name.eq_ignore_ascii_case(field)) else {
            mismatches.missing_column(&quoted, field, declared(kind));
            continue;
        };
        let column = columns.remove(found);
        if column.generated {
            mismatches.computed_column(&quoted, field);
        } else if !holds(&column.declared, strict || is_row_id(&column), kind) {
            let (has, wanted, kind) = (&column.declared, declared(kind), kind.name());
            let why =
                format!("has {field:?} as {has}, which does not keep {kind} values as they are; make it {wanted}");
            mismatches.add(&quoted, why);
        }
        // SQLite would give a row a number of its own in place of a null id.
        reasons.push(why_not_null(table, index, column.is_required || is_row_id(&column)));
        row_id = row_id.or(is_row_id(&column).then_some(index));
    }
    for other in columns.iter().filter(|other| !other.has_default && !other.generated && !is_row_id(other)) {
        if other.is_required {
            mismatches.unfilled_column(&quoted, &other.name);
        }
    }
    Ok((reasons, row_id))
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
