//! Delivers what a run has read, in an order that a kill may cut anywhere.
//!
//! 1. The rejects are published, with reasons that say the run is delivering. So do those of resubmitted files.
//! 2. The inputs are taken.
//! 3. The clean output is published or committed, in a database together with the receipts.
//! 4. The reasons are told how that went.
//! 5. The inputs are moved.

use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_core::sink::Report;

use super::intake::Intake;
use super::paths::Paths;
use crate::inputs::{archive_all, give_back, give_back_unchanged, take_all};
use crate::receipts::{digest, note_of};
use crate::rejects::reasons::{Origin, State};
use crate::rejects::{Destination, Publishing};
use crate::resubmit::{Outcome, Resubmitted};

impl Paths<'_> {
    /// Step 1, for a run that is to deliver or for one that has stopped.
    pub fn publish_rejects(&mut self, delivers: bool, intake: &Intake<'_>, report: &mut Report) -> Result<()> {
        let state = match delivers {
            true if self.clean.is_lasting() => State::Delivering,
            true => State::Delivered,
            false => State::Stopped,
        };
        let gave_no_row = intake.resubmitted.iter().filter(|_| delivers && report.clean == 0);
        let heritable = gave_no_row.filter_map(Resubmitted::inheritance).collect();
        if !intake.left_to_others.is_empty() {
            self.rejects.spare_older();
        }
        if delivers {
            self.load = self.replacement()?;
        }
        let load = intake.resubmitted.iter().find_map(Resubmitted::load).unwrap_or(&self.load).clone();
        let (moves, destination) = (self.routes.move_to.is_some(), self.destination(intake));
        let how = Publishing { state, run_id: &self.run_id, heritable, load, moves, destination };
        self.rejects.publish(&how, &mut self.used, &mut report.warnings)
    }

    fn destination(&self, intake: &Intake<'_>) -> Destination {
        let (output, replaces) = (&self.routes.output, self.routes.replaces_tables());
        if output.to.pattern().is_stream() {
            Destination::Stream
        } else if output.format.is_database() {
            let versions = intake.inputs.iter().filter_map(|input| input.file()?.version.as_ref());
            let inputs: Vec<_> = versions.map(|version| version.sample.as_str()).collect();
            let tables = digest(&[&output.home(), &digest(&output.table_names())]);
            Destination::Database { origin: Origin { tables, inputs: digest(&inputs) }, replaces }
        } else {
            // On a server each file takes a question, which only rejects make worth asking.
            Destination::Files { replaced: (self.rejects.count() > 0).then(|| self.clean.newest_replaced()).flatten() }
        }
    }

    /// Steps 2 to 5. `outcome` is that of all before.
    pub fn deliver(&mut self, outcome: Result<()>, intake: &mut Intake<'_>, report: &Report) -> Result<()> {
        let (run_id, newer) = (self.run_id.clone(), self.rejects.published());
        let by_input = self.rejects.published_by_input();
        let successors = self.rejects.successors();
        let told = Outcome { run_id: &run_id, newer: &by_input, successors: &successors };
        // A resubmission that gives neither a row nor a reject has not used its inputs up.
        let uses_up = outcome.is_ok() && (report.clean > 0 || !newer.is_empty());
        let outcome = outcome.and_then(|()| self.commit(intake, uses_up.then_some(&told)));
        let state = match &outcome {
            Ok(()) => State::Delivered,
            Err(error) if error.kind == ErrorKind::Unconfirmed => return outcome,
            Err(_) => State::Stopped,
        };
        let mut resubmitted = intake.resubmitted.iter_mut().filter(|_| uses_up);
        let marked = resubmitted.try_for_each(|file| file.mark(state, &told, self.routes.context));
        let noted = self.rejects.conclude(state).and(marked.or_else(|error| self.unless_receipts(error)));
        if outcome.is_err() {
            self.clean.abandon();
            give_back(&mut intake.inputs, &run_id);
            return outcome;
        }
        let once = self.routes.job.plan.job.input.once;
        let moved =
            self.routes.move_to.iter().try_for_each(|folder| archive_all(&mut intake.inputs, folder, &mut self.used));
        if moved.is_err() && (once || !self.routes.accumulates()) {
            // To read such a file again doubles nothing.
            give_back_unchanged(&mut intake.inputs, &run_id);
        }
        let unnoted = |error| {
            Error::new(ErrorKind::Unconfirmed, "the output was delivered, but the reasons do not say so").because(error)
        };
        moved.and(noted.map_err(unnoted))
    }

    fn commit(&mut self, intake: &mut Intake<'_>, told: Option<&Outcome<'_>>) -> Result<()> {
        for (file, told) in intake.resubmitted.iter_mut().filter_map(|file| Some((file, told?))) {
            file.mark(State::Delivering, told, self.routes.context).or_else(|error| self.unless_receipts(error))?;
            file.add_receipts(told, &mut self.receipts())?;
        }
        let moves = self.routes.move_to.is_some();
        if moves {
            take_all(&mut intake.inputs, &self.run_id)?;
        }
        // Once a load has left rejects, each later one is counted, so that those can be refused.
        let is_counted = self.load.values().any(|&number| number > 1);
        if moves || told.is_some() || self.rejects.count() > 0 || is_counted {
            let (run_id, note) = (self.run_id.clone(), note_of(&self.load));
            self.receipts().add(&run_id, &note)?;
        }
        let context = self.routes.context;
        if self.clean.is_lasting() { self.clean.publish() } else { context.unannounced(|| self.clean.publish()) }
    }

    /// A mark that cannot be written is no loss where a receipt says the same.
    fn unless_receipts(&self, error: Error) -> Result<()> {
        if self.keeps_receipts { Ok(()) } else { Err(error) }
    }
}
