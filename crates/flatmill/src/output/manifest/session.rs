//! A manifest as one run has it.

use flatmill_core::error::Result;
use flatmill_io::store::{Context, Location};
use jiff::Timestamp;

use super::contents::{Contents, LoadedInput};
use super::turn::Turn;
use super::versions::Versions;
use crate::ledger::Ledger;
use crate::receipts::random_id;

pub(in crate::output) struct Manifest<'r> {
    pub(super) versions: Versions<'r>,
    /// The id under which this run lists its files.
    pub(super) run: String,
    /// The inputs and receipts that this run adds when it delivers.
    pub(super) added: Contents,
    /// Whether the manifest may list this run as delivering.
    pub(super) may_be_listed: bool,
    /// How many files of dead runs were removed when it was opened. `None` if no delivery had to be undone.
    pub removed: Option<usize>,
    turn: Turn,
}

impl<'r> Manifest<'r> {
    /// Waits for the turn with the manifest of the outputs in `root`, and clears up after any run that was cut off.
    pub(in crate::output) fn open(root: Location, context: &'r Context<'r>) -> Result<Manifest<'r>> {
        let mut turn = Turn::wait(&root, context)?;
        let mut versions = Versions::new(root, context);
        let removed = versions.recover(turn.dead_run.as_deref())?;
        let run = random_id();
        turn.sign(&run);
        Ok(Manifest { versions, run, added: Contents::default(), may_be_listed: false, removed, turn })
    }

    /// Whether the last run on this machine was killed, and so may have left files that it had not published.
    pub(in crate::output) fn follows_kill(&self) -> bool {
        self.turn.dead_run.is_some()
    }
}

impl Drop for Manifest<'_> {
    fn drop(&mut self) {
        if !self.may_be_listed {
            self.turn.sign("");
        }
    }
}

impl Ledger for Manifest<'_> {
    fn has_input(&mut self, hash: &str, tables: &[&str]) -> Result<Vec<bool>> {
        let has = |table: &&str| self.versions.contents.has_input(hash, table) || self.added.has_input(hash, table);
        Ok(tables.iter().map(has).collect())
    }

    fn add_input(&mut self, hash: &str, name: &str, tables: &[&str]) -> Result<()> {
        let time = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        let tables = tables.iter().map(ToString::to_string).collect();
        self.added.add_input(hash, &LoadedInput { name: name.into(), time, tables });
        Ok(())
    }

    fn receipt(&mut self, id: &str) -> Result<Option<String>> {
        Ok(self.versions.contents.receipts.get(id).cloned())
    }

    fn add_receipt(&mut self, id: &str, note: &str) -> Result<()> {
        self.added.receipts.insert(id.into(), note.into());
        Ok(())
    }

    /// That run may be alive on another machine, so it is barred from delivering later.
    fn was_delivered(&mut self, run: &str) -> Result<bool> {
        loop {
            let answer = self.versions.change(|contents| {
                if contents.receipts.contains_key(run) {
                    return Ok(Some(true));
                }
                // The run that is delivering may be that one.
                if contents.delivering.is_some() {
                    return Ok(None);
                }
                contents.barred.insert(run.into());
                Ok(Some(false))
            })?;
            match answer {
                Some(was_delivered) => return Ok(was_delivered),
                None => _ = self.versions.recover(None)?,
            }
        }
    }

    fn notes_starting(&mut self, words: &str) -> Result<Vec<String>> {
        Ok(self.versions.contents.receipts.values().filter(|note| note.starts_with(words)).cloned().collect())
    }
}
