//! The clean and the rejected path of a run that delivers, and what its output remembers.

use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_core::plan::Plan;
use flatmill_core::problem::Problem;
use flatmill_core::run::Options;
use flatmill_core::sink::Settled;
use flatmill_io::file::Access;

use super::routes::{FileHistory, NewEndpoints, RejectPath, Routes};
use crate::endpoint::{Endpoint, FileRoles};
use crate::hashing::digest;
use crate::inputs::InputFile;
use crate::output::Delivery;
use crate::receipts::{Load, Receipts, run_id};
use crate::rejects::{RejectRoute, Rejects, Sheets, WholeInput};

pub(super) struct Deliveries<'r> {
    pub routes: &'r Routes<'r>,
    pub clean: Delivery<'r>,
    pub rejects: Rejects<'r>,
    pub sheets: Sheets,
    pub roles: FileRoles,
    history: FileHistory,
    /// Who may read all of the run's inputs.
    access: Access,
    pub run_id: String,
    pub keeps_receipts: bool,
    /// Its [`Deliveries::replacement`], once it is about to deliver.
    pub load: Load,
}

impl<'r> Deliveries<'r> {
    pub(super) fn new(
        routes: &'r Routes<'r>,
        plan: &Plan,
        options: &Options,
        roles: FileRoles,
        access: Access,
    ) -> Deliveries<'r> {
        let clean = Delivery::new(&routes.output, routes.output_naming, options.pool.clone(), routes.context);
        let rejects = Rejects::new(plan, options.claims.clone(), routes.context);
        Deliveries {
            routes,
            clean,
            rejects,
            sheets: Sheets::new(plan),
            roles,
            history: FileHistory::default(),
            access,
            run_id: run_id(None),
            keeps_receipts: false,
            load: Load::new(),
        }
    }

    /// `access` says who may read the input with which the endpoints begin. A file that inputs share is for whoever may
    /// read them all.
    pub(super) fn open(&mut self, endpoints: NewEndpoints, access: Option<Access>) -> Result<()> {
        let route = |(endpoint, path): (Endpoint, &RejectPath)| {
            let access = access.filter(|_| path.is_for_each_input()).unwrap_or(self.access);
            RejectRoute { endpoint, naming: path.naming, access }
        };
        if let Some(route) = endpoints.rejects.zip(self.routes.rejects.as_ref()).map(route) {
            self.rejects.turn_to(route)?;
        }
        if let Some(route) = endpoints.sheet.zip(self.routes.sheet.as_ref()).map(route) {
            self.sheets.turn_to(route);
        }
        endpoints.outputs.map_or(Ok(()), |endpoints| self.clean.open(endpoints))
    }

    /// Opens the endpoints that begin with one text of an input.
    pub(super) fn begin_text(&mut self, name: &str, access: Access) -> Result<()> {
        let endpoints = self.routes.begin(Some(name), &mut self.history, &mut self.roles)?;
        self.open(endpoints, Some(access))
    }

    /// Sends a block's rejects to the reject file and the sheet, where the run has those.
    pub(super) fn reject(&mut self, settled: &mut Settled) -> Result<()> {
        let copied = self.routes.rejects.as_ref().map(|_| self.rejects.write(settled)).transpose()?;
        let reject_file = copied.as_ref().map(|_| self.rejects.count());
        let rows = std::mem::take(&mut settled.sheet);
        self.sheets.write(&settled.origin.name, rows, reject_file, &copied.unwrap_or_default())
    }

    /// The same for an input that cannot be read.
    pub(super) fn reject_whole(&mut self, input: WholeInput<'_>, problem: &Problem) -> Result<()> {
        let written = self.routes.rejects.as_ref().map(|_| self.rejects.write_whole(input, problem)).transpose()?;
        self.sheets.write_whole(problem, written.map(|()| self.rejects.count() - 1))
    }

    /// Opens the manifest, if the output has one.
    pub(super) fn open_manifest(&mut self, once: bool) -> Result<()> {
        let Some(root) = self.routes.manifest_root.clone() else { return Ok(()) };
        self.clean.drops_unused_files = once;
        self.clean.open_manifest(root)
    }

    /// Makes the database or the manifest ready to tell a later run whether this one delivered.
    pub(super) fn keep_receipts(&mut self) -> Result<()> {
        self.keeps_receipts = match self.clean.database() {
            Some(database) => database.allows_receipts()?,
            None => self.clean.ledger().is_some(),
        };
        if !self.keeps_receipts {
            return Ok(());
        }
        self.run_id = run_id(Some(&self.routes.output.home()));
        // A run that asks the database for this one's receipt waits until it is known.
        self.clean.database().map_or(Ok(()), |database| database.take_turn(&self.run_id))
    }

    /// The load that this run is, if it replaces a database's tables and keeps receipts. Otherwise it is empty.
    pub(super) fn replacement(&mut self) -> Result<Load> {
        if !self.routes.replaces_tables() || !self.keeps_receipts {
            return Ok(Load::new());
        }
        let output = &self.routes.output;
        let before = self.receipts().replacements()?;
        let Some(database) = self.clean.database() else { return Ok(Load::new()) };
        let home = output.home();
        let keys = output.table_names().into_iter().map(|table| digest(&[&home, &database.fold(table)]));
        Ok(keys.map(|key| (key.clone(), before.get(&key).unwrap_or(&0) + 1)).collect())
    }

    pub(super) fn receipts(&mut self) -> Receipts<'_> {
        Receipts { id: &self.run_id, ledger: self.clean.ledger().filter(|_| self.keeps_receipts) }
    }

    /// Whether a file that an earlier run left under a taken name was delivered by it.
    pub(super) fn was_delivered(&mut self, file: &InputFile, once: bool) -> Result<bool> {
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
