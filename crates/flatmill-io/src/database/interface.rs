//! What a database must provide so that its loaded files and its receipts can be kept.

use std::ops::AddAssign;

use flatmill_core::error::Result;
use flatmill_core::sink::Sink;

/// A sink that writes everything in one transaction.
pub trait Database: Sink {
    /// Runs one statement, whose `$1`, `$2` and so on are `values`, and gives the first column of its rows.
    fn first_column(&mut self, sql: &str, values: &[&str]) -> Result<Vec<Option<String>>>;

    /// The name of one of flatmill's own tables as a statement must spell it: quoted, and with its schema.
    fn quoted(&self, table: &str) -> String;

    /// The names of the columns of one of flatmill's own tables. The list is empty if the table is missing.
    fn columns(&mut self, table: &str) -> Result<Vec<String>>;

    /// The type of a column that holds a time.
    fn time_type(&self) -> &'static str;

    /// Gives the same text for all names that the database takes as one table.
    fn fold(&self, table: &str) -> String;

    /// Takes the lock with this name, waiting for any transaction that has it, and holds it until this one ends.
    fn take_turn(&mut self, name: &str) -> Result<()>;

    /// Whether the user may create the table of receipts, or read and add to the one that exists.
    fn allows_receipts(&mut self) -> Result<bool>;

    /// How many rows `replace` has deleted.
    fn deleted_rows(&self) -> u64;

    /// What an upsert has done, once it has finished.
    fn upserted(&self) -> Upserted;
}

/// Each of an upsert's records counts once, as if they had gone in one after another.
#[derive(Clone, Copy, Debug, Default)]
pub struct Upserted {
    pub added: u64,
    pub updated: u64,
}

impl AddAssign for Upserted {
    fn add_assign(&mut self, more: Upserted) {
        self.added += more.added;
        self.updated += more.updated;
    }
}
