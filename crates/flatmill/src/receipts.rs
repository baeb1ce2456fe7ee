//! Lets a later run find out whether this one delivered, if it was cut off before it could tidy up.
//!
//! A run marks the files that depend on its delivery with its id. Into a database or a manifest it also writes a
//! receipt with that id, in the step that delivers its rows.

use std::collections::BTreeMap;

use flatmill_core::error::Result;

use crate::hashing::digest;
use crate::ledger::Ledger;

/// How many hex digits the id of a run has. The last of them say where its receipt is.
pub(crate) const ID_DIGITS: usize = 24;
/// Those last digits, for a run that writes no receipt.
const NOWHERE: &str = "00000000";

pub(crate) fn random_id() -> String {
    format!("{:016x}", getrandom::u64().expect("the system has random numbers"))
}

/// For each table that a run replaced: a digest that stands for it, and which of its replacements that was.
pub(crate) type Load = BTreeMap<String, u64>;

/// How the note of a run that replaced some tables begins. Their digests follow.
const REPLACED: &str = "replaced ";

/// The note of the receipt for a run that has delivered.
pub(crate) fn note_of(load: &Load) -> String {
    match load.is_empty() {
        true => "delivered".into(),
        false => format!("{REPLACED}{}", load.keys().map(String::as_str).collect::<Vec<_>>().join(" ")),
    }
}

/// A run's id, and the ledger that can answer for it and for runs like it.
pub(crate) struct Receipts<'d> {
    pub id: &'d str,
    pub ledger: Option<&'d mut dyn Ledger>,
}

/// The id of a run. `home` names the output in which it keeps receipts, if any.
pub(crate) fn run_id(home: Option<&str>) -> String {
    random_id() + &home.map_or(NOWHERE.into(), |home| digest(&[home]))[..NOWHERE.len()]
}

impl Receipts<'_> {
    /// Whether the run `other` delivered. `None` if it kept no receipt here.
    pub(crate) fn was_delivered(&mut self, other: &str) -> Result<Option<bool>> {
        let home = &self.id[ID_DIGITS - NOWHERE.len()..];
        match &mut self.ledger {
            Some(ledger) if other.ends_with(home) => ledger.was_delivered(other).map(Some),
            _ => Ok(None),
        }
    }

    pub(crate) fn find(&mut self, id: &str) -> Result<Option<String>> {
        self.ledger.as_mut().map_or(Ok(None), |ledger| ledger.receipt(id))
    }

    /// How often each table has been replaced, since the first time that left a reject file.
    pub(crate) fn replacements(&mut self) -> Result<Load> {
        let notes = self.ledger.as_mut().map_or(Ok(Vec::new()), |ledger| ledger.notes_starting(REPLACED))?;
        let mut counts = Load::new();
        for table in notes.iter().flat_map(|note| note.split(' ').skip(1)) {
            *counts.entry(table.into()).or_default() += 1;
        }
        Ok(counts)
    }

    pub(crate) fn add(&mut self, id: &str, note: &str) -> Result<()> {
        self.ledger.as_mut().map_or(Ok(()), |ledger| ledger.add_receipt(id, note))
    }
}
