//! Where a run writes, checked before anything is read.

use std::path::Path;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::OutputFormat;
use jiff::Timestamp;

use super::Run;
use crate::Job;
use crate::inputs::{Input, MoveTo, check_move};
use crate::output::Output;
use crate::place::{InputNames, Place, Template, Used};
use crate::rejects::reasons_of;

/// The routes of a run that delivers. A check has none.
pub struct Routes<'a> {
    pub job: &'a Job,
    pub output: Output,
    /// Whether the caller takes the clean records, so that there is no output, and no reject file unless it is named.
    taken: bool,
    rejects: Option<Template>,
    /// The reject path, if it is the caller's own.
    pub rejects_flag: Option<Place>,
    pub move_to: Option<MoveTo>,
    pub started: Timestamp,
}

impl<'a> Routes<'a> {
    pub fn new(run: &Run<'a>) -> Result<Routes<'a>> {
        let (job, settings, started) = (run.job, &run.job.plan.job, Timestamp::now());
        if settings.resubmit && run.inputs.is_empty() {
            return Err(Error::invalid("name the corrected reject file to resubmit"));
        }
        let taken = run.taker.is_some();
        let output = if taken {
            let to = Template::new(Path::new(""), Path::new("-"), started)?;
            Output { plan: job.plan.clone(), to, format: OutputFormat::Arrow }
        } else {
            Output::new(job, run.output.as_deref(), run.format.as_deref(), started)?
        };
        let rejects = Template::choose(run.rejects.as_deref(), &job.folder, settings.rejects.to.as_deref(), started)?;
        if rejects.as_ref().is_some_and(Template::by_record) && job.plan.outputs.len() > 1 {
            let why = "the rejects of several record types share a file, so that the job can read it again";
            return Err(Error::invalid(format!("take {{record}} out of the reject path: {why}")));
        }
        let move_to = settings.input.move_to.as_deref().filter(|_| !settings.resubmit);
        let relative = match Template::choose(None, Path::new(""), move_to, started)?.map(|folder| folder.pattern()) {
            Some(Place::File(path)) if path.is_relative() => path.to_str().map(String::from),
            _ => None,
        };
        let move_to = Template::choose(None, &job.folder, move_to, started)?.map(|folder| folder.pattern());
        let is_file = |place: &Place| matches!(place, Place::File(path) if path.is_file());
        if let Some(folder) = move_to.as_ref().filter(|folder| **folder == Place::Standard || is_file(folder)) {
            return Err(Error::invalid(format!("`move_to` names a folder, which {folder} is not")));
        }
        let mut files = rejects.iter().map(Template::pattern).chain(move_to.clone());
        if let Some(database) = files.find(|place| matches!(place, Place::Postgres(_))) {
            return Err(Error::invalid(format!(
                "{database} holds no files: name a path for the rejects and `move_to`"
            )));
        }
        let rejects_flag = rejects.as_ref().filter(|_| run.rejects.is_some()).map(Template::as_flag);
        let move_to = move_to.map(|folder| MoveTo { folder, relative });
        Ok(Routes { job, output, taken, rejects, rejects_flag, move_to, started })
    }

    pub fn keeps_rejects(&self) -> bool {
        !self.taken || self.rejects.is_some()
    }

    /// Whether any place depends on the input.
    pub fn by_input(&self) -> bool {
        self.output.to.by_input() || self.rejects.as_ref().is_some_and(Template::by_input)
    }

    /// Claims the places of the whole run, and tries those of each input whose name is known already.
    pub fn check(&self, inputs: &[Input<'_>], used: &mut Used) -> Result<()> {
        self.move_to.iter().try_for_each(|folder| check_move(inputs, folder))?;
        self.claim(None, used)?;
        let (mut trial, mut names) = (used.clone(), InputNames::default());
        let mut known = inputs.iter().filter(|input| self.by_input() && !input.is_archive());
        known.try_for_each(|input| self.claim(Some(&names.next(&input.name())), &mut trial))
    }

    /// Claims the places of one input or, with none, those that all inputs share.
    pub fn claim(&self, input: Option<&str>, used: &mut Used) -> Result<()> {
        for place in self.output_of(input).into_iter().flat_map(|input| self.output.places(input)) {
            used.claim("the output", &place)?;
            if self.job.plan.job.resubmit && self.output.would_replace(&place) {
                let advice = "name a new output with `-o`";
                return Err(Error::invalid(format!("{place} exists, and `--resubmit` does not replace it: {advice}")));
            }
        }
        if let Some((place, true)) = self.rejects_of(input) {
            used.claim("the reject file", &place)?;
            reasons_of(&place).iter().try_for_each(|reasons| used.claim("the reasons file", reasons))?;
        }
        Ok(())
    }

    /// The name that the output is filled with, if it begins with this input or, with none, with the run.
    pub fn output_of<'n>(&self, input: Option<&'n str>) -> Option<&'n str> {
        (!self.taken && self.output.to.by_input() == input.is_some()).then(|| input.unwrap_or_default())
    }

    /// Likewise the reject file, and whether it takes exactly that name, in place of the next free one.
    pub fn rejects_of(&self, input: Option<&str>) -> Option<(Place, bool)> {
        let Some(rejects) = &self.rejects else {
            return input.is_none().then(|| (Place::File("rejected.txt".into()), false));
        };
        let record = self.job.plan.outputs.first().map_or("record", |table| &table.name);
        let place = rejects.fill(input.unwrap_or_default(), record);
        let exact = !self.job.plan.job.resubmit || place.is_stream();
        (rejects.by_input() == input.is_some()).then_some((place, exact))
    }
}
