//! The clean and the rejected path of a run that delivers, and what its database remembers.

use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_core::plan::Plan;
use flatmill_core::pool::Pool;
use flatmill_io::file::Access;

use super::routes::{Beginning, Routes, Visits};
use crate::inputs::InputFile;
use crate::output::Delivery;
use crate::place::Used;
use crate::receipts::{Load, Receipts, digest, run_id};
use crate::rejects::{Rejects, Route};

pub struct Paths<'r> {
    pub routes: &'r Routes<'r>,
    pub clean: Delivery<'r>,
    pub rejects: Rejects<'r>,
    pub used: Used,
    visits: Visits,
    /// Who may read all of the run's inputs.
    access: Access,
    pub run_id: String,
    pub keeps_receipts: bool,
    /// Its [`Paths::replacement`], once it is about to deliver.
    pub load: Load,
}

impl<'r> Paths<'r> {
    pub fn new(routes: &'r Routes<'r>, plan: &Plan, pool: Pool, used: Used, access: Access) -> Paths<'r> {
        let clean = Delivery::new(&routes.output, routes.output_naming, pool, routes.context);
        let rejects = Rejects::new(plan, routes.context);
        let (visits, run_id) = (Visits::default(), run_id(None));
        Paths { routes, clean, rejects, used, visits, access, run_id, keeps_receipts: false, load: Load::new() }
    }

    /// `access` is that of the inputs whose rejects begin here, if not of all.
    pub fn open(&mut self, beginning: Beginning, access: Option<Access>) -> Result<()> {
        if let Some(place) = beginning.rejects {
            let access = access.unwrap_or(self.access);
            self.rejects.turn_to(Route { place, naming: self.routes.rejects_naming, access })?;
        }
        beginning.outputs.map_or(Ok(()), |places| self.clean.open(places))
    }

    /// Opens the places that begin with one text of an input.
    pub fn begin_text(&mut self, name: &str, access: Access) -> Result<()> {
        let beginning = self.routes.begin(Some(name), &mut self.visits, &mut self.used)?;
        self.open(beginning, self.routes.has_rejects_for_each().then_some(access))
    }

    /// Makes the database ready to tell a later run whether this one delivered.
    pub fn keep_receipts(&mut self) -> Result<()> {
        let Some(database) = self.clean.database() else { return Ok(()) };
        if database.allows_receipts()? {
            self.run_id = run_id(Some(&self.routes.output.home()));
            // A run that asks for this one's receipt waits until it is known.
            database.take_turn(&self.run_id)?;
            self.keeps_receipts = true;
        }
        Ok(())
    }

    /// The load that this run is, if it replaces a database's tables and keeps receipts. Otherwise it is empty.
    pub fn replacement(&mut self) -> Result<Load> {
        if !self.routes.replaces_tables() || !self.keeps_receipts {
            return Ok(Load::new());
        }
        let (output, before) = (&self.routes.output, self.receipts().replacements()?);
        let Some(database) = self.clean.database() else { return Ok(Load::new()) };
        let home = output.home();
        let keys = output.table_names().into_iter().map(|table| digest(&[&home, &database.fold(table)]));
        Ok(keys.map(|key| (key.clone(), before.get(&key).unwrap_or(&0) + 1)).collect())
    }

    pub fn receipts(&mut self) -> Receipts<'_> {
        Receipts { id: &self.run_id, database: self.clean.database().filter(|_| self.keeps_receipts) }
    }

    /// Whether a file that an earlier run left under a taken name was delivered by it.
    pub fn was_delivered(&mut self, file: &InputFile, once: bool) -> Result<bool> {
        let Some(other) = file.taker() else { return Ok(false) };
        match self.receipts().was_delivered(other)? {
            Some(was_delivered) => Ok(was_delivered),
            None if once || !self.routes.accumulates() => Ok(false),
            None => Err(Error::new(
                ErrorKind::Unconfirmed,
                format!(
                    "an earlier run was cut off while it delivered {}, and this one has delivered nothing: if the \
                     output has that file's rows, move it to the archive, and if not, give it back its name, {}",
                    file.stored(),
                    file.location
                ),
            )),
        }
    }
}
