//! The table of receipts, from which a later run learns whether an earlier one committed its rows.

use flatmill_core::error::Result;

use super::interface::Database;

/// Its columns are `id`, `note` and `time`.
pub(crate) const RECEIPTS_TABLE: &str = "_flatmill_receipts";

impl dyn Database + '_ {
    /// The note of the receipt `id`, if there is one. It waits for a run that may still write it.
    pub fn receipt(&mut self, id: &str) -> Result<Option<String>> {
        self.take_turn(id)?;
        if self.columns(RECEIPTS_TABLE)?.is_empty() {
            return Ok(None);
        }
        let sql = format!("SELECT note FROM {} WHERE id = $1", self.quoted(RECEIPTS_TABLE));
        Ok(self.first_column(&sql, &[id])?.pop().flatten())
    }

    /// All the notes that start with `words`, which must not hold a wildcard of LIKE.
    pub fn notes_starting(&mut self, words: &str) -> Result<Vec<String>> {
        if self.columns(RECEIPTS_TABLE)?.is_empty() {
            return Ok(Vec::new());
        }
        let sql = format!("SELECT note FROM {} WHERE note LIKE $1", self.quoted(RECEIPTS_TABLE));
        Ok(self.first_column(&sql, &[&format!("{words}%")])?.into_iter().flatten().collect())
    }

    pub fn add_receipt(&mut self, id: &str, note: &str) -> Result<()> {
        let receipts = self.quoted(RECEIPTS_TABLE);
        if self.columns(RECEIPTS_TABLE)?.is_empty() {
            self.take_turn(RECEIPTS_TABLE)?;
            let time = self.time_type();
            let columns = format!("id TEXT PRIMARY KEY, note TEXT NOT NULL, time {time} NOT NULL");
            self.first_column(&format!("CREATE TABLE IF NOT EXISTS {receipts} ({columns})"), &[])?;
        }
        let sql = format!("INSERT INTO {receipts} (id, note, time) VALUES ($1, $2, CURRENT_TIMESTAMP)");
        self.first_column(&sql, &[id, note]).map(drop)
    }
}
