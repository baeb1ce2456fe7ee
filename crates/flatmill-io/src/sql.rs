//! What is the same for every database: the quoting of names, and the names that a job cannot have.

use std::collections::HashMap;

use flatmill_core::sink::OutputTable;

/// The table in which `once` keeps the inputs that were loaded.
pub const LEDGER: &str = "_flatmill_files";

pub fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub fn column_names(table: &OutputTable) -> impl Iterator<Item = &str> {
    table.schema.fields().iter().map(|field| field.name().as_str())
}

/// The first two names that `fold` makes the same.
pub fn clash<'a>(mut names: impl Iterator<Item = &'a str>, fold: fn(&str) -> String) -> Option<(&'a str, &'a str)> {
    let mut seen = HashMap::new();
    names.find_map(|name| Some((seen.insert(fold(name), name)?, name)))
}

/// What a database allows.
pub struct Dialect {
    pub name: &'static str,
    /// Gives the same text for names that the database takes as one.
    pub fold: fn(&str) -> String,
    pub reserved_prefix: &'static str,
    pub max_columns: usize,
}

impl Dialect {
    pub fn check(&self, tables: &[OutputTable]) -> Result<(), String> {
        let Dialect { name: database, fold, reserved_prefix, max_columns } = *self;
        if let Some((a, b)) = clash(tables.iter().map(|table| &*table.name), fold) {
            return Err(format!("the tables {a:?} and {b:?} are one name to {database}; rename a record type"));
        }
        for table in tables {
            let (name, count) = (&*table.name, table.schema.fields().len());
            if fold(name) == LEDGER || fold(name).starts_with(reserved_prefix) {
                return Err(format!("the table name {name:?} is reserved; choose another with `table` in [output]"));
            }
            if let Some(bad) = column_names(table).chain([name]).find(|name| name.contains('\0')) {
                return Err(format!("the name {bad:?} has a NUL, which {database} does not allow; rename it"));
            }
            if !(1..=max_columns).contains(&count) {
                return Err(format!(
                    "the table {name:?} has {count} columns, and {database} holds 1 to {max_columns}; \
                     change which fields are `hidden`"
                ));
            }
            if let Some((a, b)) = clash(column_names(table), fold) {
                return Err(format!("the fields {a:?} and {b:?} of {name:?} are one name to {database}; rename one"));
            }
        }
        Ok(())
    }
}
