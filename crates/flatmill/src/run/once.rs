//! Gives each table of an output only the inputs that it lacks.
//!
//! Its ledger records an input by its hash. If `filter` wanted only some entries of a zip, each of those is recorded
//! instead, by the zip's hash and the entry's number.

use flatmill_core::error::Result;
use flatmill_io::file::Packing;

use super::active_run::ActiveRun;
use super::input_settings::InputSettings;
use crate::inputs::{InputText, OpenedInput};
use crate::ledger::Ledger;

/// An input or a zip's entry, and the tables that do not have it yet.
struct MissingLoad {
    key: String,
    name: String,
    /// Their indexes among the plan's tables.
    tables: Vec<usize>,
}

impl ActiveRun<'_, '_> {
    pub(super) fn read_once(
        &mut self,
        opened: &mut OpenedInput<'_>,
        size: Option<u64>,
        mut settings: InputSettings,
    ) -> Result<()> {
        let packing = opened.packing;
        let hash = opened.sha256(self.context)?;
        let name = settings.facts.name.clone();
        let whole = self.missing(hash, &name, None, &mut settings)?;
        if whole.tables.is_empty() {
            self.skip(&name, size);
            return Ok(());
        }
        let filtered_before = self.report.filtered_files.len();
        let mut number = 0;
        let mut wanted = Vec::new();
        self.read_texts(opened, &settings, |active, text| {
            if packing != Packing::Archive {
                return active.read_missing(text, &settings, &whole).map(drop);
            }
            number += 1;
            let mut settings = settings.clone();
            let entry = active.missing(format!("{}/{number}", whole.key), text.name, Some(&whole), &mut settings)?;
            if entry.tables.is_empty() {
                active.skip(text.name, None);
                return Ok(());
            }
            wanted.extend(active.read_missing(text, &settings, &entry)?.then_some(entry));
            Ok(())
        })?;
        let loaded = if self.report.filtered_files.len() == filtered_before { vec![whole] } else { wanted };
        let names = self.ledger_names();
        loaded.iter().try_for_each(|missing| {
            let tables: Vec<_> = missing.tables.iter().map(|&table| names[table].as_str()).collect();
            self.ledger().add_input(&missing.key, &missing.name, &tables)
        })
    }

    /// Reads one text for the tables that lack it. False if `filter` did not want it.
    fn read_missing(&mut self, text: InputText<'_>, settings: &InputSettings, missing: &MissingLoad) -> Result<bool> {
        let filtered_before = self.report.filtered_files.len();
        self.read(text, settings)?;
        let is_wanted = self.report.filtered_files.len() == filtered_before;
        if let Some(deliveries) = self.deliveries.as_mut().filter(|_| is_wanted) {
            missing.tables.iter().for_each(|&table| deliveries.clean.note_new_input(table));
        }
        Ok(is_wanted)
    }

    /// Finds the tables that have neither `key` nor the `zip` that holds it, and leaves all other tables out of
    /// `settings`.
    fn missing(
        &mut self,
        key: String,
        name: &str,
        zip: Option<&MissingLoad>,
        settings: &mut InputSettings,
    ) -> Result<MissingLoad> {
        let names = self.ledger_names();
        let has_each = self.ledger().has_input(&key, &Vec::from_iter(names.iter().map(String::as_str)))?;
        let mut loaded = Vec::new();
        let mut tables = Vec::new();
        for ((index, table), has) in self.first_plan.outputs.iter().enumerate().zip(has_each) {
            if zip.is_none_or(|zip| zip.tables.contains(&index)) {
                if has { loaded.push(table.name.clone()) } else { tables.push(index) }
            }
        }
        settings.leave_out(loaded);
        Ok(MissingLoad { key, name: name.into(), tables })
    }

    fn ledger_names(&self) -> Vec<String> {
        self.deliveries.as_ref().expect("`once` is for a run that delivers").routes.output.ledger_names()
    }

    fn ledger(&mut self) -> &mut dyn Ledger {
        self.deliveries.as_mut().and_then(|deliveries| deliveries.clean.ledger()).expect("`once` has a ledger")
    }
}
