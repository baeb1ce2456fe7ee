//! The three stages of a run's work: it begins, reads all its inputs, and concludes.

use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_core::problem::Repair;

use super::active_run::ActiveRun;
use super::conclude::Ending;
use super::intake::Intake;
use super::routes::NewEndpoints;
use crate::inputs::check_unchanged;

impl ActiveRun<'_, '_> {
    /// Opens the endpoints that all inputs share, and asks its ledger what it must know before any is read.
    pub(super) fn begin_run(&mut self, mut shared: NewEndpoints, intake: &Intake<'_>) -> Result<()> {
        let once = self.is_once();
        if !intake.resubmitted.is_empty() && self.options.has_unique_keys(&self.plan) {
            let limit = "a `unique` key that was corrected, or could not be read before, is compared only with those of this run";
            self.report.warnings.push(limit.into());
        }
        let Some(deliveries) = &mut self.deliveries else { return Ok(()) };
        // With no input, the last delivery is not replaced by an empty one.
        shared.outputs.take_if(|_| intake.inputs.is_empty() && !deliveries.routes.output.to.pattern().is_stream());
        if !intake.inputs.is_empty() {
            deliveries.open_manifest(once)?;
        }
        deliveries.open(shared, None)?;
        if once
            || deliveries.routes.move_to.is_some()
            || deliveries.routes.replaces_tables()
            || !intake.resubmitted.is_empty()
        {
            deliveries.keep_receipts()?;
        }
        if let Some(database) = deliveries.clean.database().filter(|_| once) {
            database.prepare_once()?;
        }
        intake.resubmitted.iter().try_for_each(|file| file.confirm(&mut deliveries.receipts()))
    }

    /// Reads every input, and completes the clean output.
    pub(super) fn read_all(&mut self, intake: &mut Intake<'_>) -> Result<()> {
        for (index, input) in intake.inputs.iter_mut().enumerate() {
            let read = self.read_input(input, intake.resubmitted.get(index));
            // An input may end without a block, or in a stop.
            self.show_progress();
            read?;
        }
        self.plan.judge(&self.report)?;
        let once = self.is_once();
        let Some(deliveries) = &mut self.deliveries else { return Ok(()) };
        // Inputs that were delivered before are no reason to replace anything.
        if self.report.files.is_empty()
            && !self.report.skipped.is_empty()
            && !once
            && !deliveries.routes.output.appends()
        {
            deliveries.clean.abandon();
        }
        deliveries.clean.finish()?;
        let upserted = deliveries.clean.upserted();
        self.report.added = upserted.map(|rows| rows.added);
        self.report.updated = upserted.map(|rows| rows.updated);
        if let Some(composer) = &deliveries.routes.output.composer {
            let repairs = composer.take_last_repairs();
            self.report.repaired += Repair::count_values(&repairs);
            self.repairs.iter_mut().try_for_each(|file| file.write(&repairs))?;
        }
        deliveries.rejects.finish()?;
        let moves = deliveries.routes.move_to.is_some();
        if once || moves { check_unchanged(&mut intake.inputs, moves, self.context) } else { Ok(()) }
    }

    /// Publishes the rejects and the repairs whatever the outcome, and then the clean output if all is well.
    pub(super) fn conclude(&mut self, mut outcome: Result<()>, intake: &mut Intake<'_>) -> Result<()> {
        let finished = self.deliveries.iter_mut().try_for_each(|deliveries| deliveries.rejects.finish());
        // Whatever the outcome, the run may have been cancelled: an interrupted pipe looks like the end of its input,
        // and an interrupted transfer like a failure. This call finds that out.
        self.context.begin_delivery()?;
        match &mut outcome {
            Err(error) if error.kind == ErrorKind::Invalid && self.report.read == 0 => return outcome,
            Err(error) if error.kind == ErrorKind::Invalid => error.kind = ErrorKind::Stopped,
            _ => {}
        }
        let ending = if outcome.is_ok() && finished.is_ok() { Ending::Deliver } else { Ending::Stop };
        let rejects = self
            .deliveries
            .iter_mut()
            .try_for_each(|deliveries| deliveries.publish_rejects(ending, intake, &mut self.report));
        let repairs = self.repairs.iter_mut().try_for_each(|repairs| repairs.publish(self.context));
        let outcome = match (outcome, finished.and(rejects).and(repairs)) {
            (Err(stop), Err(lost)) => Err(Error::stopped(format!("{stop:#}; also, {lost:#}"))),
            (Err(error), _) | (_, Err(error)) => Err(error),
            _ => Ok(()),
        };
        match &mut self.deliveries {
            Some(deliveries) => deliveries.deliver(outcome, intake, &self.report),
            None => outcome,
        }
    }
}
