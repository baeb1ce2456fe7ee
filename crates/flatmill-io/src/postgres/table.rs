//! Creates a table, or checks that the one in the database holds the job's values unchanged.

use flatmill_core::sink::OutputTable;
use flatmill_core::value::Type;

use super::connection::{Connection, Fault};
use super::encode::Form;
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
    base: String,
    declared: String,
    /// Its length, or its precision and scale, as the catalog packs them. -1 for none.
    modifier: i32,
    needs_value: bool,
    generated: bool,
}

/// Its kind, as the catalog's letter, if there is anything of that name.
pub fn find(connection: &Connection, quoted: &str) -> Result<Option<String>, Fault> {
    let sql = "SELECT relkind::text FROM pg_class WHERE oid = to_regclass($1)";
    Ok(connection.wait(connection.client.query_opt(sql, &[&quoted]))?.map(|row| row.get(0)))
}

pub fn create(connection: &Connection, quoted: &str, table: &OutputTable) -> Result<(), Fault> {
    connection.run(&format!("CREATE TABLE IF NOT EXISTS {quoted} ({})", definitions(table, declared)))
}

/// Gives the form of each of the job's columns.
pub fn check(connection: &Connection, quoted: &str, table: &OutputTable) -> Result<Vec<Form>, Fault> {
    let unfit =
        |why: String| Fault::Unfit(format!("the table {quoted} {why}, or name another with `table` in [output]"));
    let rows = connection.wait(connection.client.query(COLUMNS, &[&quoted]))?;
    let columns = rows.iter().map(|row| {
        let (name, base, declared) = (row.get(0), row.get(1), row.get(2));
        Column { name, base, declared, modifier: row.get(3), needs_value: row.get(4), generated: row.get(5) }
    });
    let (mut columns, mut forms) = (columns.collect::<Vec<_>>(), Vec::new());
    for (index, (field, kind)) in fields(table).enumerate() {
        let Some(found) = columns.iter().position(|column| column.name == field) else {
            return Err(unfit(format!("has no column {field:?}; add it as {}", declared(kind))));
        };
        let column = columns.swap_remove(found);
        if column.generated {
            return Err(unfit(format!("computes its column {field:?}; make that field `hidden`")));
        }
        let longest = table.longest.get(index).copied().flatten().unwrap_or(u32::MAX);
        forms.push(column.form(kind, longest.into()).ok_or_else(|| {
            let narrow = match kind {
                _ if column.form(kind, 0).is_none() => "",
                Type::Text => ", narrow the field with `max_length`",
                _ => ", narrow the field with `min` and `max`",
            };
            let (has, wanted, kind) = (&column.declared, declared(kind), kind.name());
            unfit(format!(
                "has {field:?} as {has}, which cannot hold every {kind} of that field; make it {wanted}{narrow}"
            ))
        })?);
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
    /// None unless it keeps every value of `kind` that has at most `longest` characters or whole digits.
    fn form(&self, kind: Type, longest: i64) -> Option<Form> {
        let (free, size) = (self.modifier < 0, i64::from(self.modifier) - 4);
        // The scale is a signed number of 11 bits.
        let decimals = ((size & 0x7ff) ^ 0x400) - 0x400;
        let has_room = |whole: u8, scale: u8| {
            free || decimals >= scale.into() && (size >> 16) - decimals >= longest.min(whole.into())
        };
        match (kind, self.base.as_str()) {
            (Type::Text, "character varying") if free => Some(Form::Usual),
            (Type::Text, "character varying") => (longest <= size).then_some(Form::Varchar(size as usize)),
            (Type::Integer, "smallint") => (longest <= 4).then_some(Form::Narrow(2)),
            (Type::Integer, "integer") => (longest <= 9).then_some(Form::Narrow(4)),
            (Type::Integer, "numeric") => has_room(19, 0).then_some(Form::Numeric),
            (Type::Decimal { precision, scale }, "numeric") => {
                has_room(precision.saturating_sub(scale), scale).then_some(Form::Usual)
            }
            // Only a time has a modifier here: its digits after the second.
            (_, base) => (base == declared(kind) && (free || self.modifier == 6)).then_some(Form::Usual),
        }
    }
}
