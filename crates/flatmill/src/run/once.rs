//! Gives each table of a database only the inputs that it lacks.
//!
//! An input is recorded by its hash. A zip of which `filter` wanted only some entries is not: each of those is, by
//! that hash and its number.

use flatmill_core::error::Result;
use flatmill_io::ledger::Database;

use super::manner::Manner;
use super::work::Work;
use crate::inputs::{Opened, Packing};

/// An input or a zip's entry, and the tables that do not have it yet.
struct Due<'r> {
    key: String,
    name: String,
    tables: Vec<&'r str>,
}

impl<'r> Work<'_, 'r> {
    pub fn read_once(
        &mut self,
        opened: &mut Opened<'_>,
        packing: Packing,
        size: Option<u64>,
        mut manner: Manner,
    ) -> Result<()> {
        let (hash, name) = (opened.sha256(self.context)?, manner.about.name.clone());
        let whole = self.due(hash, &name, None, &mut manner)?;
        if whole.tables.is_empty() {
            self.skip(&name, size);
            return Ok(());
        }
        let filtered_before = self.report.filtered_files.len();
        let (mut number, mut wanted) = (0, Vec::new());
        self.read_texts(opened, packing, &manner, |work, text| {
            if packing != Packing::Archive {
                return work.read(text, &manner);
            }
            number += 1;
            let (mut manner, filtered) = (manner.clone(), work.report.filtered_files.len());
            let entry = work.due(format!("{}/{number}", whole.key), text.name, Some(&whole), &mut manner)?;
            if entry.tables.is_empty() {
                work.skip(text.name, None);
                return Ok(());
            }
            work.read(text, &manner)?;
            wanted.extend((work.report.filtered_files.len() == filtered).then_some(entry));
            Ok(())
        })?;
        let loaded = if self.report.filtered_files.len() == filtered_before { vec![whole] } else { wanted };
        loaded.iter().try_for_each(|due| self.ledger().note_loaded(&due.key, &due.name, &due.tables))
    }

    /// Finds the tables that lack `key` and the zip around it, and leaves all others out of `manner`.
    fn due(&mut self, key: String, name: &str, zip: Option<&Due<'_>>, manner: &mut Manner) -> Result<Due<'r>> {
        let output = &self.paths.as_ref().expect("`once` is for a run that delivers").routes.output;
        let names = output.table_names();
        let has_each = self.ledger().has_loaded(&key, &names)?;
        let (mut loaded, mut tables) = (Vec::new(), Vec::new());
        for ((table, name), has) in output.plan.outputs.iter().zip(names).zip(has_each) {
            if zip.is_none_or(|zip| zip.tables.contains(&name)) {
                if has { loaded.push(table.name.clone()) } else { tables.push(name) }
            }
        }
        manner.leave_out(loaded);
        Ok(Due { key, name: name.into(), tables })
    }

    fn ledger(&mut self) -> &mut dyn Database {
        self.paths.as_mut().and_then(|paths| paths.clean.database()).expect("`once` has one database")
    }
}
