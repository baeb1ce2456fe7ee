//! The names of a table's columns, as statements list them.

use std::fmt::Display;

use flatmill_core::sink::OutputTable;
use flatmill_core::value::Type;

pub(crate) fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(crate) fn column_names(table: &OutputTable) -> impl Iterator<Item = &str> {
    table.schema.fields().iter().map(|field| field.name().as_str())
}

/// The columns that an upsert updates, each with its index.
pub(crate) fn columns_outside_key(table: &OutputTable) -> impl Iterator<Item = (usize, &str)> {
    column_names(table).enumerate().filter(|(column, _)| !table.key.contains(column))
}

pub(crate) fn key_names(table: &OutputTable) -> impl Iterator<Item = &str> {
    table.key.iter().map(|&column| table.schema.field(column).name().as_str())
}

pub(crate) fn fields(table: &OutputTable) -> impl Iterator<Item = (&str, Type)> {
    column_names(table).zip(table.schema.fields().iter().map(|field| Type::of(field.data_type())))
}

/// The quoted names of the columns, with commas between.
pub(crate) fn column_list(table: &OutputTable) -> String {
    column_names(table).map(quote).collect::<Vec<_>>().join(", ")
}

/// The same for the columns of the key.
pub(crate) fn key_list(table: &OutputTable) -> String {
    key_names(table).map(quote).collect::<Vec<_>>().join(", ")
}

/// The quoted name and the declared type of each column, and then any key, with commas between.
pub(crate) fn definitions<T: Display>(table: &OutputTable, declared: fn(Type) -> T) -> String {
    let definitions = fields(table).map(|(name, kind)| format!("{} {}", quote(name), declared(kind)));
    let key = (!table.key.is_empty()).then(|| format!("PRIMARY KEY ({})", key_list(table)));
    definitions.chain(key).collect::<Vec<_>>().join(", ")
}
