//! Gives each table of a database only the inputs that it lacks.
//!
//! The database records an input by its hash. If `filter` wanted only some entries of a zip, each of those is recorded
//! instead, by the zip's hash and the entry's number.

use flatmill_core::error::Result;
use flatmill_io::database::Database;
use flatmill_io::file::Packing;

use super::active_run::ActiveRun;
use super::input_settings::InputSettings;
use crate::inputs::OpenedInput;

/// An input or a zip's entry, and the tables that do not have it yet.
struct MissingLoad<'r> {
    key: String,
    name: String,
    tables: Vec<&'r str>,
}

impl<'r> ActiveRun<'_, 'r> {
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
                return active.read(text, &settings);
            }
            number += 1;
            let mut settings = settings.clone();
            let filtered = active.report.filtered_files.len();
            let entry = active.missing(format!("{}/{number}", whole.key), text.name, Some(&whole), &mut settings)?;
            if entry.tables.is_empty() {
                active.skip(text.name, None);
                return Ok(());
            }
            active.read(text, &settings)?;
            wanted.extend((active.report.filtered_files.len() == filtered).then_some(entry));
            Ok(())
        })?;
        let loaded = if self.report.filtered_files.len() == filtered_before { vec![whole] } else { wanted };
        loaded.iter().try_for_each(|missing| self.database().note_loaded(&missing.key, &missing.name, &missing.tables))
    }

    /// Finds the tables that have neither `key` nor the `zip` that holds it, and leaves all other tables out of
    /// `settings`.
    fn missing(
        &mut self,
        key: String,
        name: &str,
        zip: Option<&MissingLoad<'_>>,
        settings: &mut InputSettings,
    ) -> Result<MissingLoad<'r>> {
        let output = &self.deliveries.as_ref().expect("`once` is for a run that delivers").routes.output;
        let names = output.table_names();
        let has_each = self.database().has_loaded(&key, &names)?;
        let mut loaded = Vec::new();
        let mut tables = Vec::new();
        for ((table, name), has) in output.plan.outputs.iter().zip(names).zip(has_each) {
            if zip.is_none_or(|zip| zip.tables.contains(&name)) {
                if has { loaded.push(table.name.clone()) } else { tables.push(name) }
            }
        }
        settings.leave_out(loaded);
        Ok(MissingLoad { key, name: name.into(), tables })
    }

    fn database(&mut self) -> &mut dyn Database {
        self.deliveries.as_mut().and_then(|deliveries| deliveries.clean.database()).expect("`once` has one database")
    }
}
