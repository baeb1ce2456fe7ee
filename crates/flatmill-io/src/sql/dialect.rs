//! The names and the sizes of tables that a job cannot have.

use std::collections::HashMap;

use flatmill_core::sink::OutputTable;

use super::names::column_names;
use crate::database::{LOADED_FILES_TABLE, RECEIPTS_TABLE};

/// The first two names that `fold` makes the same.
pub(crate) fn clash<'a>(
    mut names: impl Iterator<Item = &'a str>,
    fold: fn(&str) -> String,
) -> Option<(&'a str, &'a str)> {
    let mut seen = HashMap::new();
    names.find_map(|name| Some((seen.insert(fold(name), name)?, name)))
}

/// What a database allows.
pub(crate) struct Dialect {
    pub name: &'static str,
    /// Gives the same text for names that the database takes as one.
    pub fold: fn(&str) -> String,
    pub reserved_prefix: &'static str,
    pub max_columns: usize,
    pub max_name_bytes: usize,
}

impl Dialect {
    pub(crate) fn check_name(&self, name: &str) -> Result<(), String> {
        let Dialect { name: database, max_name_bytes: most, .. } = *self;
        match name.len() {
            _ if name.contains('\0') => {
                Err(format!("the name {name:?} has a NUL, which {database} does not allow; rename it"))
            }
            0 => Err("a name is empty; write `table` as name or schema.name".into()),
            bytes if bytes > most => {
                Err(format!("the name {name:?} has {bytes} bytes, and {database} keeps {most}; shorten it"))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn check(&self, tables: &[OutputTable]) -> Result<(), String> {
        let Dialect { name: database, fold, reserved_prefix, max_columns, .. } = *self;
        if let Some((a, b)) = clash(tables.iter().map(|table| &*table.name), fold) {
            return Err(format!("the tables {a:?} and {b:?} are one name to {database}; rename a record type"));
        }
        for table in tables {
            let name = &*table.name;
            let count = table.schema.fields().len();
            if [LOADED_FILES_TABLE, RECEIPTS_TABLE].contains(&&*fold(name)) || fold(name).starts_with(reserved_prefix) {
                return Err(format!("the table name {name:?} is reserved; choose another with `table` in [output]"));
            }
            column_names(table).chain([name]).try_for_each(|name| self.check_name(name))?;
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
