//! Delivers what a run has read, in an order that a kill may cut anywhere.
//!
//! 1. The rejects are published, with reasons that say the run is delivering. So do those of resubmitted files.
//!    Any sheets follow, since they name the reject files.
//! 2. The inputs are taken.
//! 3. The clean output is published or committed, together with any receipts.
//! 4. The reasons are told how that went.
//! 5. The inputs are moved.

use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_core::sink::Report;

use super::deliveries::Deliveries;
use super::intake::Intake;
use crate::hashing::digest;
use crate::inputs::{archive_all, give_back, give_back_unchanged, take_all};
use crate::receipts::note_of;
use crate::rejects::reasons::{Origin, RunState};
use crate::rejects::{Destination, Publishing};
use crate::resubmit::{Resubmission, Resubmitted};

/// How a run that has read its inputs goes on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Deliver,
    Stop,
}

impl Deliveries<'_> {
    /// Step 1.
    pub(super) fn publish_rejects(&mut self, ending: Ending, intake: &Intake<'_>, report: &mut Report) -> Result<()> {
        report.warnings.append(&mut self.clean.warnings);
        let delivers = ending == Ending::Deliver;
        if !delivers && !self.routes.rejects_outlast_stop {
            self.rejects.abandon();
        }
        let state = match delivers {
            true if self.clean.is_lasting() => RunState::Delivering,
            true => RunState::Delivered,
            false => RunState::Stopped,
        };
        let gave_no_row = intake.resubmitted.iter().filter(|_| delivers && report.clean == 0);
        let heritable = gave_no_row.filter_map(Resubmitted::inheritance).collect();
        if !intake.left_to_others.is_empty() {
            self.rejects.spare_older();
            self.sheets.spare_older();
        }
        if delivers {
            self.load = self.replacement()?;
        }
        let load = intake.resubmitted.iter().find_map(Resubmitted::load).unwrap_or(&self.load).clone();
        let moves = self.routes.move_to.is_some();
        let destination = self.destination(intake);
        let how = Publishing { state, run_id: &self.run_id, heritable, load, moves, destination };
        self.rejects.publish(&how, &mut self.roles, &mut report.warnings)?;
        self.sheets.publish(&self.rejects, &mut self.roles, &mut report.warnings)
    }

    fn destination(&self, intake: &Intake<'_>) -> Destination {
        let output = &self.routes.output;
        let replaces = self.routes.replaces_tables();
        if output.holds_tables() {
            let versions = intake.inputs.iter().filter_map(|input| input.file()?.version.as_ref());
            let inputs: Vec<_> = versions.map(|version| version.sample.as_str()).collect();
            let tables = digest(&[&output.home(), &digest(&output.table_names())]);
            Destination::Tables { origin: Origin { tables, inputs: digest(&inputs) }, replaces }
        } else if output.to.pattern().is_stream() {
            Destination::Stream
        } else {
            // On a server this takes a request for each file, so it is done only if there are rejects to compare.
            Destination::Files { replaced: (self.rejects.count() > 0).then(|| self.clean.newest_replaced()).flatten() }
        }
    }

    /// Steps 2 to 5. `outcome` says how the reading and step 1 went.
    pub(super) fn deliver(&mut self, outcome: Result<()>, intake: &mut Intake<'_>, report: &Report) -> Result<()> {
        let run_id = self.run_id.clone();
        let newer = self.rejects.published();
        let by_input = self.rejects.published_by_input();
        let successors = self.rejects.successors();
        let resubmission = Resubmission { run_id: &run_id, newer: &by_input, successors: &successors };
        // A resubmission that gives neither a row nor a reject has not used its inputs up.
        let uses_up = outcome.is_ok() && (report.clean > 0 || !newer.is_empty());
        let outcome = outcome.and_then(|()| self.commit(intake, uses_up.then_some(&resubmission)));
        let state = match &outcome {
            Ok(()) => RunState::Delivered,
            Err(error) if error.kind == ErrorKind::Unconfirmed => return outcome,
            Err(_) => RunState::Stopped,
        };
        let mut resubmitted = intake.resubmitted.iter_mut().filter(|_| uses_up);
        let marked = resubmitted.try_for_each(|file| file.mark(state, &resubmission, self.routes.context));
        let noted = self.rejects.conclude(state).and(marked.or_else(|error| self.unless_receipts(error)));
        if outcome.is_err() {
            self.clean.abandon();
            give_back(&mut intake.inputs, &run_id);
            return outcome;
        }
        let once = self.routes.job.plan.job.input.once;
        let moved =
            self.routes.move_to.iter().try_for_each(|folder| archive_all(&mut intake.inputs, folder, &mut self.roles));
        if moved.is_err() && (once || !self.routes.accumulates()) {
            // The next run may read these files again, since that doubles no row here.
            give_back_unchanged(&mut intake.inputs, &run_id);
        }
        let unnoted = |error| {
            Error::new(ErrorKind::Unconfirmed, "the output was delivered, but the reasons do not say so").because(error)
        };
        moved.and(noted.map_err(unnoted))
    }

    fn commit(&mut self, intake: &mut Intake<'_>, resubmission: Option<&Resubmission<'_>>) -> Result<()> {
        for (file, resubmission) in intake.resubmitted.iter_mut().filter_map(|file| Some((file, resubmission?))) {
            file.mark(RunState::Delivering, resubmission, self.routes.context)
                .or_else(|error| self.unless_receipts(error))?;
            file.add_receipts(resubmission, &mut self.receipts())?;
        }
        let moves = self.routes.move_to.is_some();
        if moves {
            take_all(&mut intake.inputs, &self.run_id)?;
        }
        // Once a replacement of the tables has left rejects, each later one gets a receipt too. A resubmission of
        // those rejects then sees that their rows have been replaced.
        let is_counted = self.load.values().any(|&number| number > 1);
        if moves || resubmission.is_some() || self.rejects.count() > 0 || is_counted {
            let run_id = self.run_id.clone();
            let note = note_of(&self.load);
            self.receipts().add(&run_id, &note)?;
        }
        let context = self.routes.context;
        if self.clean.is_lasting() { self.clean.publish() } else { context.unannounced(|| self.clean.publish()) }
    }

    /// Passes over a failure to mark a resubmitted file, if a receipt says the same as the mark.
    fn unless_receipts(&self, error: Error) -> Result<()> {
        if self.keeps_receipts { Ok(()) } else { Err(error) }
    }
}
