//! All that keeps a job from loading the tables that a database has, so that one refusal can list it.

use std::fmt::Display;

use flatmill_core::sink::OutputTable;

use super::names::key_list;

#[derive(Default)]
pub(crate) struct Mismatches(Vec<String>);

impl Mismatches {
    /// `what` follows the table's quoted name.
    pub(crate) fn add(&mut self, table: &str, what: String) {
        self.0.push(format!("the table {table} {what}"));
    }

    pub(crate) fn missing_column(&mut self, table: &str, column: &str, declared: impl Display) {
        self.add(table, format!("has no column {column:?}; add it as {declared}, or make that field `hidden`"));
    }

    pub(crate) fn computed_column(&mut self, table: &str, column: &str) {
        self.add(table, format!("computes its column {column:?}; make that field `hidden`"));
    }

    pub(crate) fn unfilled_column(&mut self, table: &str, column: &str) {
        self.add(table, format!("needs a value for {column:?}; give the job such a field"));
    }

    /// `index` is the name that a new index must be given, with a space after it, if the database makes up none.
    pub(crate) fn no_unique_index(&mut self, table: &str, output: &OutputTable, index: &str) {
        let sql = format!("CREATE UNIQUE INDEX {index}ON {table} ({})", key_list(output));
        self.add(table, format!("has no unique index on just the `key` that an upsert can use; run `{sql}`"));
    }

    pub(crate) fn check(self) -> Result<(), String> {
        match &self.0[..] {
            [] => Ok(()),
            [only] => Err(only.clone()),
            all => Err(format!("the job and the database differ in {} ways:\n  {}", all.len(), all.join("\n  "))),
        }
    }
}
