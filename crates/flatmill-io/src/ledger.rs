//! What a database remembers of earlier runs. It is written in the same transaction as their rows.

use flatmill_core::error::{Error, Result};
use flatmill_core::sink::Sink;

/// The inputs that `once` has loaded: `hash`, `name`, `time` and `tables`.
pub(crate) const FILES: &str = "_flatmill_files";
/// The deliveries that a later run may ask about: `id`, `note` and `time`.
pub(crate) const RECEIPTS: &str = "_flatmill_receipts";

/// A sink that is one transaction.
pub trait Database: Sink {
    /// Runs one statement, whose `$1`, `$2` and so on are `values`, and gives the first column of its rows.
    fn ask(&mut self, sql: &str, values: &[&str]) -> Result<Vec<Option<String>>>;

    /// The quoted name of one of the ledger's tables.
    fn quoted(&self, table: &str) -> String;

    /// The names of such a table's columns; none, if it is missing.
    fn columns(&mut self, table: &str) -> Result<Vec<String>>;

    /// The type of a column that holds a time.
    fn time_type(&self) -> &'static str;

    /// The same text for names that it takes as one table.
    fn fold(&self, table: &str) -> String;

    /// Waits until no other transaction has the turn of this name, and has it to the end.
    fn take_turn(&mut self, name: &str) -> Result<()>;

    /// False if the user may not keep the table of receipts.
    fn allows_receipts(&mut self) -> Result<bool>;

    /// How many rows `replace` has deleted.
    fn deleted_rows(&self) -> u64;
}

impl dyn Database + '_ {
    /// Creates the table of `once`, or adds the column that its first format lacks.
    pub fn prepare_once(&mut self) -> Result<()> {
        let (files, time, columns) = (self.quoted(FILES), self.time_type(), self.columns(FILES)?);
        if columns.is_empty() {
            let columns = format!("hash TEXT PRIMARY KEY, name TEXT NOT NULL, time {time} NOT NULL, tables TEXT");
            self.ask(&format!("CREATE TABLE {files} ({columns})"), &[])?;
        } else if !columns.iter().any(|column| column == "tables") {
            let sql = format!("ALTER TABLE {files} ADD COLUMN tables TEXT");
            let advice = format!("`once` needs one more column, so have the table's owner run `{sql}`");
            self.ask(&sql, &[]).map_err(|error| Error::stopped(advice).because(error))?;
        }
        Ok(())
    }

    /// Whether each of `tables` has the input with this SHA-256 already.
    pub fn has_loaded(&mut self, hash: &str, tables: &[&str]) -> Result<Vec<bool>> {
        let loaded = self.loaded_tables(hash)?;
        let has = |table: &&str| loaded.as_ref().is_none_or(|loaded| loaded.contains(&self.fold(table)));
        Ok(tables.iter().map(has).collect())
    }

    /// Notes that `tables` have the input too.
    pub fn note_loaded(&mut self, hash: &str, name: &str, tables: &[&str]) -> Result<()> {
        let mut loaded = self.loaded_tables(hash)?.unwrap_or_default();
        loaded.extend(tables.iter().map(|table| self.fold(table)));
        loaded.sort();
        loaded.dedup();
        let sql = format!(
            "INSERT INTO {} (hash, name, time, tables) VALUES ($1, $2, CURRENT_TIMESTAMP, $3)",
            self.quoted(FILES)
        );
        // An input that is new to the ledger needs no right to update it.
        let is_new = loaded.len() == tables.len();
        let update = if is_new { "DO NOTHING" } else { "DO UPDATE SET tables = excluded.tables" };
        let list = serde_json::Value::from(loaded).to_string();
        self.ask(&format!("{sql} ON CONFLICT (hash) {update}"), &[hash, name, &list]).map(drop)
    }

    /// `None` stands for every table, as in a row of the first format.
    fn loaded_tables(&mut self, hash: &str) -> Result<Option<Vec<String>>> {
        let files = self.quoted(FILES);
        match self.ask(&format!("SELECT tables FROM {files} WHERE hash = $1"), &[hash])?.pop() {
            None => Ok(Some(Vec::new())),
            Some(None) => Ok(None),
            Some(Some(list)) => serde_json::from_str(&list).map(Some).map_err(|error| {
                Error::stopped(format!("`tables` in {files} is not a JSON list of names for {hash}")).because(error)
            }),
        }
    }

    /// The note of the receipt `id`, if there is one. It waits for a run that may still write it.
    pub fn receipt(&mut self, id: &str) -> Result<Option<String>> {
        self.take_turn(id)?;
        if self.columns(RECEIPTS)?.is_empty() {
            return Ok(None);
        }
        let sql = format!("SELECT note FROM {} WHERE id = $1", self.quoted(RECEIPTS));
        Ok(self.ask(&sql, &[id])?.pop().flatten())
    }

    /// The notes of all receipts that start with these words, which hold no wildcard.
    pub fn notes_starting(&mut self, words: &str) -> Result<Vec<String>> {
        if self.columns(RECEIPTS)?.is_empty() {
            return Ok(Vec::new());
        }
        let sql = format!("SELECT note FROM {} WHERE note LIKE $1", self.quoted(RECEIPTS));
        Ok(self.ask(&sql, &[&format!("{words}%")])?.into_iter().flatten().collect())
    }

    pub fn add_receipt(&mut self, id: &str, note: &str) -> Result<()> {
        let (receipts, time) = (self.quoted(RECEIPTS), self.time_type());
        if self.columns(RECEIPTS)?.is_empty() {
            self.take_turn(RECEIPTS)?;
            let columns = format!("id TEXT PRIMARY KEY, note TEXT NOT NULL, time {time} NOT NULL");
            self.ask(&format!("CREATE TABLE IF NOT EXISTS {receipts} ({columns})"), &[])?;
        }
        let sql = format!("INSERT INTO {receipts} (id, note, time) VALUES ($1, $2, CURRENT_TIMESTAMP)");
        self.ask(&sql, &[id, note]).map(drop)
    }
}
