//! The table in which `once` records the files that have been loaded.

use flatmill_core::error::{Error, Result};

use super::interface::Database;

/// Its columns are `hash`, `name`, `time` and `tables`.
pub(crate) const LOADED_FILES_TABLE: &str = "_flatmill_files";

impl dyn Database + '_ {
    /// Creates the table of loaded files. If an older flatmill made it without the column `tables`, adds that.
    pub fn prepare_once(&mut self) -> Result<()> {
        let files = self.quoted(LOADED_FILES_TABLE);
        let columns = self.columns(LOADED_FILES_TABLE)?;
        if columns.is_empty() {
            let time = self.time_type();
            let columns = format!("hash TEXT PRIMARY KEY, name TEXT NOT NULL, time {time} NOT NULL, tables TEXT");
            self.first_column(&format!("CREATE TABLE {files} ({columns})"), &[])?;
        } else if !columns.iter().any(|column| column == "tables") {
            let sql = format!("ALTER TABLE {files} ADD COLUMN tables TEXT");
            let advice = format!("`once` needs one more column, so have the table's owner run `{sql}`");
            self.first_column(&sql, &[]).map_err(|error| Error::stopped(advice).because(error))?;
        }
        Ok(())
    }

    /// Whether each of `tables` has the input with this SHA-256 already.
    pub fn has_loaded(&mut self, hash: &str, tables: &[&str]) -> Result<Vec<bool>> {
        let loaded = self.loaded_tables(hash)?;
        let has = |table: &&str| loaded.as_ref().is_none_or(|loaded| loaded.contains(&self.fold(table)));
        Ok(tables.iter().map(has).collect())
    }

    /// Records that the input with this SHA-256 has now been loaded into `tables` too.
    pub fn note_loaded(&mut self, hash: &str, name: &str, tables: &[&str]) -> Result<()> {
        let mut loaded = self.loaded_tables(hash)?.unwrap_or_default();
        loaded.extend(tables.iter().map(|table| self.fold(table)));
        loaded.sort();
        loaded.dedup();
        let sql = format!(
            "INSERT INTO {} (hash, name, time, tables) VALUES ($1, $2, CURRENT_TIMESTAMP, $3)",
            self.quoted(LOADED_FILES_TABLE)
        );
        // The user needs the right to UPDATE only for an input that has a row already.
        let is_new = loaded.len() == tables.len();
        let update = if is_new { "DO NOTHING" } else { "DO UPDATE SET tables = excluded.tables" };
        let list = serde_json::Value::from(loaded).to_string();
        self.first_column(&format!("{sql} ON CONFLICT (hash) {update}"), &[hash, name, &list]).map(drop)
    }

    /// The tables that have this input. `None` stands for all of them: an older flatmill did not record which.
    fn loaded_tables(&mut self, hash: &str) -> Result<Option<Vec<String>>> {
        let files = self.quoted(LOADED_FILES_TABLE);
        match self.first_column(&format!("SELECT tables FROM {files} WHERE hash = $1"), &[hash])?.pop() {
            None => Ok(Some(Vec::new())),
            Some(None) => Ok(None),
            Some(Some(list)) => serde_json::from_str(&list).map(Some).map_err(|error| {
                Error::stopped(format!("`tables` in {files} is not a JSON list of names for {hash}")).because(error)
            }),
        }
    }
}
