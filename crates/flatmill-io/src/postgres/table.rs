//! Creates a table, or checks that the one in the database holds the job's values unchanged.

use flatmill_core::sink::OutputTable;
use flatmill_core::value::Type;

use super::connection::Connection;
use super::encode::WireType;
use super::failure::PostgresFailure;
use crate::sql::{definitions, fields};

/// A table's columns, each domain followed down to the type beneath it.
const COLUMNS: &str = "
    WITH RECURSIVE columns (name, type, modifier, needed, computed) AS (
        SELECT attname::text, atttypid, atttypmod, attnotnull AND NOT atthasdef AND attidentity = '', attgenerated <> ''
        FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped
        UNION ALL
        SELECT name, typbasetype, typtypmod, needed AND typdefault IS NULL, computed
        FROM columns JOIN pg_type ON oid = type WHERE typtype = 'd'
    )
    SELECT name, format_type(type, NULL), format_type(type, modifier), modifier, needed, computed
    FROM columns JOIN pg_type ON oid = type WHERE typtype <> 'd'";

/// A column of an existing table.
struct Column {
    name: String,
    /// Its type with no length or precision, such as `numeric`.
    base: String,
    /// Its whole type, such as `numeric(9,2)`.
    declared: String,
    /// Its length, or its precision and scale, as the catalog packs them. -1 for none.
    modifier: i32,
    needs_value: bool,
    generated: bool,
}

/// The catalog's letter for the kind of thing that has this name (`relkind`), if anything does.
pub(super) fn find(connection: &Connection, quoted: &str) -> Result<Option<String>, PostgresFailure> {
    let sql = "SELECT relkind::text FROM pg_class WHERE oid = to_regclass($1)";
    Ok(connection.wait(connection.client.query_opt(sql, &[&quoted]))?.map(|row| row.get(0)))
}

pub(super) fn create(connection: &Connection, quoted: &str, table: &OutputTable) -> Result<(), PostgresFailure> {
    connection.run(&format!("CREATE TABLE IF NOT EXISTS {quoted} ({})", definitions(table, declared)))
}

fn existing_columns(connection: &Connection, quoted: &str) -> Result<Vec<Column>, PostgresFailure> {
    let rows = connection.wait(connection.client.query(COLUMNS, &[&quoted]))?;
    let columns = rows.iter().map(|row| Column {
        name: row.get(0),
        base: row.get(1),
        declared: row.get(2),
        modifier: row.get(3),
        needs_value: row.get(4),
        generated: row.get(5),
    });
    Ok(columns.collect())
}

/// Checks that the table holds the job's values, and gives the form in which each of the job's columns is sent.
pub(super) fn check(
    connection: &Connection,
    quoted: &str,
    table: &OutputTable,
) -> Result<Vec<WireType>, PostgresFailure> {
    let unfit = |why: String| {
        PostgresFailure::Invalid(format!("the table {quoted} {why}, or name another with `table` in [output]"))
    };
    let mut columns = existing_columns(connection, quoted)?;
    let mut forms = Vec::new();
    for (index, (field, kind)) in fields(table).enumerate() {
        let Some(found) = columns.iter().position(|column| column.name == field) else {
            return Err(unfit(format!("has no column {field:?}; add it as {}", declared(kind))));
        };
        let column = columns.swap_remove(found);
        if column.generated {
            return Err(unfit(format!("computes its column {field:?}; make that field `hidden`")));
        }
        let longest = table.longest.get(index).copied().flatten().unwrap_or(u32::MAX);
        let form = column.form(kind, longest.into());
        forms.push(form.ok_or_else(|| unfit(column.why_it_cannot_hold(kind)))?);
    }
    match columns.iter().find(|column| column.needs_value) {
        Some(Column { name, .. }) => Err(unfit(format!("needs a value for {name:?}; give the job such a field"))),
        None => Ok(forms),
    }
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

impl Column {
    /// The words for a column that does not keep every value of its field.
    fn why_it_cannot_hold(&self, kind: Type) -> String {
        let narrow = match kind {
            _ if self.form(kind, 0).is_none() => "",
            Type::Text => ", narrow the field with `max_length`",
            _ => ", narrow the field with `min` and `max`",
        };
        let Column { name, declared: has, .. } = self;
        let wanted = declared(kind);
        format!(
            "has {name:?} as {has}, which cannot hold every {} of that field; make it {wanted}{narrow}",
            kind.name()
        )
    }

    /// How to send values to this column. Gives `None` unless the column keeps every value of `kind` that has at
    /// most `longest` characters or whole digits.
    fn form(&self, kind: Type, longest: i64) -> Option<WireType> {
        let is_unlimited = self.modifier < 0;
        // The catalog adds 4 to a length, and to a precision and scale.
        let size = i64::from(self.modifier) - 4;
        // The scale is a signed number of 11 bits.
        let decimals = ((size & 0x7ff) ^ 0x400) - 0x400;
        let has_room = |whole: u8, scale: u8| {
            is_unlimited || decimals >= scale.into() && (size >> 16) - decimals >= longest.min(whole.into())
        };
        match (kind, self.base.as_str()) {
            (Type::Text, "character varying") if is_unlimited => Some(WireType::Usual),
            (Type::Text, "character varying") => (longest <= size).then_some(WireType::Varchar(size as usize)),
            (Type::Integer, "smallint") => (longest <= 4).then_some(WireType::Narrow(2)),
            (Type::Integer, "integer") => (longest <= 9).then_some(WireType::Narrow(4)),
            (Type::Integer, "numeric") => has_room(19, 0).then_some(WireType::Numeric),
            (Type::Decimal { precision, scale }, "numeric") => {
                has_room(precision.saturating_sub(scale), scale).then_some(WireType::Usual)
            }
            // Only a time has a modifier here: its digits after the second.
            (_, base) => (base == declared(kind) && (is_unlimited || self.modifier == 6)).then_some(WireType::Usual),
        }
    }
}
