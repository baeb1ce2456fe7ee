//! What an output remembers of earlier runs: the inputs that it has, and the receipts of their deliveries.

use flatmill_core::error::Result;
use flatmill_io::database::Database;

/// A database's own tables, or the manifest beside some files. What is added to it is delivered with the run's rows,
/// or not at all.
pub(crate) trait Ledger {
    /// Whether each of `tables` has the input with this hash already.
    fn has_input(&mut self, hash: &str, tables: &[&str]) -> Result<Vec<bool>>;

    /// Records that the input with this hash goes into `tables` too.
    fn add_input(&mut self, hash: &str, name: &str, tables: &[&str]) -> Result<()>;

    /// The note of the receipt `id`, if there is one.
    fn receipt(&mut self, id: &str) -> Result<Option<String>>;

    fn add_receipt(&mut self, id: &str, note: &str) -> Result<()>;

    /// Whether the run with this id delivered. The answer is final: a run that has not delivered by now never will.
    fn was_delivered(&mut self, run: &str) -> Result<bool>;

    /// The notes of all receipts that start with `words`.
    fn notes_starting(&mut self, words: &str) -> Result<Vec<String>>;
}

impl Ledger for Box<dyn Database> {
    fn has_input(&mut self, hash: &str, tables: &[&str]) -> Result<Vec<bool>> {
        self.has_loaded(hash, tables)
    }

    fn add_input(&mut self, hash: &str, name: &str, tables: &[&str]) -> Result<()> {
        self.note_loaded(hash, name, tables)
    }

    fn receipt(&mut self, id: &str) -> Result<Option<String>> {
        self.as_mut().receipt(id)
    }

    fn add_receipt(&mut self, id: &str, note: &str) -> Result<()> {
        self.as_mut().add_receipt(id, note)
    }

    /// The database waits for that run's transaction to end.
    fn was_delivered(&mut self, run: &str) -> Result<bool> {
        Ok(self.as_mut().receipt(run)?.is_some())
    }

    fn notes_starting(&mut self, words: &str) -> Result<Vec<String>> {
        self.as_mut().notes_starting(words)
    }
}
