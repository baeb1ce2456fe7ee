//! The three stages of a run's work: it begins, reads all its inputs, and concludes.

use flatmill_core::error::{Error, ErrorKind, Result};

use super::intake::Intake;
use super::routes::Beginning;
use super::work::Work;
use crate::inputs::check_unchanged;

impl Work<'_, '_> {
    /// Opens the places that all inputs share, and asks the database what it must know before any is read.
    pub fn begin_run(&mut self, mut shared: Beginning, intake: &Intake<'_>) -> Result<()> {
        let once = self.is_once();
        let Some(paths) = &mut self.paths else { return Ok(()) };
        // With no input, the last delivery is not replaced by an empty one.
        shared.outputs.take_if(|_| intake.inputs.is_empty() && !paths.routes.output.to.pattern().is_stream());
        paths.open(shared, None)?;
        self.options.render = paths.clean.render().or(self.options.render.take());
        if once || paths.routes.move_to.is_some() || paths.routes.replaces_tables() || !intake.resubmitted.is_empty() {
            paths.keep_receipts()?;
        }
        if let Some(database) = paths.clean.database().filter(|_| once) {
            database.prepare_once()?;
        }
        intake.resubmitted.iter().try_for_each(|file| file.confirm(&mut paths.receipts()))
    }

    /// Reads every input, and completes the clean output.
    pub fn read_all(&mut self, intake: &mut Intake<'_>) -> Result<()> {
        for (index, input) in intake.inputs.iter_mut().enumerate() {
            self.take(input, intake.resubmitted.get(index))?;
        }
        self.plan.judge(&self.report)?;
        let once = self.is_once();
        let Some(paths) = &mut self.paths else { return Ok(()) };
        // Inputs that were delivered before are no reason to replace anything.
        if self.report.files.is_empty() && !self.report.skipped.is_empty() && !paths.routes.output.appends() {
            paths.clean.abandon();
        }
        paths.clean.finish()?;
        paths.rejects.finish()?;
        let moves = paths.routes.move_to.is_some();
        if once || moves { check_unchanged(&mut intake.inputs, moves, self.context) } else { Ok(()) }
    }

    /// Publishes the rejects and the repairs whatever the outcome, and then the clean output if all is well.
    pub fn conclude(&mut self, mut outcome: Result<()>, intake: &mut Intake<'_>) -> Result<()> {
        let finished = self.paths.iter_mut().try_for_each(|paths| paths.rejects.finish());
        // An interrupted pipe looks like the end of its input, and an interrupted transfer like a failure.
        self.context.begin_delivery()?;
        match &mut outcome {
            Err(error) if error.kind == ErrorKind::Invalid && self.report.read == 0 => return outcome,
            Err(error) if error.kind == ErrorKind::Invalid => error.kind = ErrorKind::Stopped,
            _ => {}
        }
        let delivers = outcome.is_ok() && finished.is_ok();
        let rejects =
            self.paths.iter_mut().try_for_each(|paths| paths.publish_rejects(delivers, intake, &mut self.report));
        let repairs = self.repairs.iter_mut().try_for_each(|repairs| repairs.publish(self.context));
        let outcome = match (outcome, finished.and(rejects).and(repairs)) {
            (Err(stop), Err(lost)) => Err(Error::stopped(format!("{stop:#}; also, {lost:#}"))),
            (Err(error), _) | (_, Err(error)) => Err(error),
            _ => Ok(()),
        };
        match &mut self.paths {
            Some(paths) => paths.deliver(outcome, intake, &self.report),
            None => outcome,
        }
    }
}
