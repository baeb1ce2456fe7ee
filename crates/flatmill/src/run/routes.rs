//! Where a run writes, checked before anything is read.

use std::path::Path;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::{OutputFormat, Piece};
use flatmill_core::plan::Mode;
use flatmill_io::store::Context;
use jiff::Timestamp;

use super::Run;
use crate::Job;
use crate::inputs::{Input, check_move};
use crate::output::Output;
use crate::place::{Naming, Place, Template, Turns, Used, Words};
use crate::rejects::reasons_of;

pub const DEFAULT_REJECTS: &str = "rejected.txt";

/// The routes of a run that delivers. A check has none.
pub struct Routes<'r> {
    pub job: &'r Job,
    pub context: &'r Context<'r>,
    pub output: Output,
    pub output_naming: Naming,
    /// Whether the caller takes the clean records, so that there is no output.
    is_taken: bool,
    /// `None` if the caller takes the clean records, and names no reject file.
    rejects: Option<Template>,
    pub rejects_naming: Naming,
    /// The reject path, if it is the caller's own.
    pub rejects_flag: Option<Place>,
    pub move_to: Option<Template>,
    pub started: Timestamp,
}

/// Which inputs have had a turn in the output's path, and in that of the rejects.
#[derive(Clone, Default)]
pub struct Visits {
    output: Turns,
    rejects: Turns,
}

/// The places that begin with one input, or with the run.
#[derive(Default)]
pub struct Beginning {
    /// One for each group of tables.
    pub outputs: Option<Vec<Place>>,
    pub rejects: Option<Place>,
}

impl<'r> Routes<'r> {
    pub fn new<'a: 'r>(run: &Run<'a>, context: &'r Context<'r>) -> Result<Routes<'r>> {
        let (job, settings, started) = (run.job, &run.job.plan.job, Timestamp::now());
        let (resubmits, is_taken) = (run.mode == Mode::Resubmit, run.taker.is_some());
        if resubmits && run.inputs.is_empty() {
            return Err(Error::invalid("name the corrected reject file to resubmit"));
        }
        let local = |path: &str| Template::new(Path::new(""), Path::new(path), started, context);
        let output = match is_taken {
            true => Output { plan: job.plan.clone(), to: local("-")?, format: OutputFormat::Arrow },
            false => Output::new(job, run.output.as_deref(), run.format.as_deref(), started, context)?,
        };
        let named =
            Template::choose(run.rejects.as_deref(), &job.folder, settings.rejects.to.as_deref(), started, context)?;
        if named.as_ref().is_some_and(Template::by_record) && job.plan.outputs.len() > 1 {
            let why = "the rejects of several record types share a file, so that the job can read it again";
            return Err(Error::invalid(format!("take {{record}} out of the reject path: {why}")));
        }
        let move_to = settings.input.move_to.as_deref().filter(|_| !resubmits);
        let move_to = Template::choose(None, &job.folder, move_to, started, context)?;
        check_holders(named.as_ref(), move_to.as_ref())?;

        // Where inputs are moved away, one of the same name is a new one.
        let is_new_each_time = |path: &Template| settings.input.move_to.is_some() && path.by_input();
        let output_naming = match resubmits {
            _ if is_new_each_time(&output.to) && !output.appends() => Naming::NextFree,
            true => Naming::New,
            false => Naming::Exact,
        };
        let is_exact = named.as_ref().is_some_and(|path| !resubmits && !is_new_each_time(path));
        let rejects_naming = if is_exact { Naming::Exact } else { Naming::NextFree };
        let rejects_flag = named.as_ref().filter(|_| run.rejects.is_some()).map(Template::as_flag);
        let rejects = if named.is_some() || is_taken { named } else { Some(local(DEFAULT_REJECTS)?) };
        Ok(Routes {
            job,
            context,
            output,
            output_naming,
            is_taken,
            rejects,
            rejects_naming,
            rejects_flag,
            move_to,
            started,
        })
    }

    pub fn keeps_rejects(&self) -> bool {
        self.rejects.is_some()
    }

    pub fn replaces_tables(&self) -> bool {
        self.output.format.is_database() && !self.output.appends() && self.output_naming == Naming::Exact
    }

    /// Whether no two inputs share a reject file.
    pub fn has_rejects_for_each(&self) -> bool {
        self.rejects.as_ref().is_some_and(|path| path.has(Piece::Input))
    }

    /// Whether what the run delivers stays beside what earlier runs did, so that to read an input again doubles it.
    pub fn accumulates(&self) -> bool {
        self.output.appends() || self.output_naming != Naming::Exact || self.output.to.has(Piece::Timestamp)
    }

    /// Claims the places of the whole run, and tries those of each input whose name is known already.
    pub fn check(&self, inputs: &[Input<'_>], used: &mut Used) -> Result<Beginning> {
        self.move_to.iter().try_for_each(|folder| check_move(inputs, folder))?;
        let shared = self.begin(None, &mut Visits::default(), used)?;
        if self.output.to.by_input() || self.rejects.as_ref().is_some_and(Template::by_input) {
            let (mut trial, mut visits) = (used.clone(), Visits::default());
            for input in inputs.iter().filter(|input| !input.is_archive()) {
                self.begin(Some(&input.name), &mut visits, &mut trial)?;
            }
        }
        Ok(shared)
    }

    /// Claims the places that begin with the input `name` or, with none, those that all inputs share.
    pub fn begin(&self, name: Option<&str>, visits: &mut Visits, used: &mut Used) -> Result<Beginning> {
        let starts = |path: &Template, naming, turns: &mut Turns| match name {
            Some(name) if path.by_input() => turns.starts(path, naming, name),
            _ => Ok(name.is_none() && !path.by_input()),
        };
        let (words, mut beginning) = (name.map(Words::of).unwrap_or_default(), Beginning::default());
        if !self.is_taken && starts(&self.output.to, self.output_naming, &mut visits.output)? {
            let places = self.output.places(&words).map(|place| self.claim_output(place, used));
            beginning.outputs = Some(places.collect::<Result<_>>()?);
        }
        if let Some(rejects) = &self.rejects
            && starts(rejects, self.rejects_naming, &mut visits.rejects)?
        {
            let place = rejects.fill(&words, self.job.plan.outputs.first().map_or("record", |table| &table.name));
            self.claim_rejects(&place, used)?;
            beginning.rejects = Some(place);
        }
        Ok(beginning)
    }

    fn claim_output(&self, place: Place, used: &mut Used) -> Result<Place> {
        let place = match place.file() {
            // To number a file that is named as its input would leave it where inputs are sought.
            Some(first) if self.output_naming == Naming::NextFree && used.role(&place) != Some("an input") => {
                Place::File(used.next_free(first, &[""]).map_err(|error| place.cannot_write(error))?.0)
            }
            _ => place,
        };
        used.claim("the output", &place)?;
        if self.output_naming == Naming::New && !self.output.format.is_database() && place.exists() {
            let advice = "name a new output with `-o`";
            return Err(Error::invalid(format!("{place} exists, and `--resubmit` does not replace it: {advice}")));
        }
        Ok(place)
    }

    fn claim_rejects(&self, place: &Place, used: &mut Used) -> Result<()> {
        if self.rejects_naming == Naming::NextFree && !place.is_stream() {
            return Used::default().check("the reject file", place);
        }
        used.claim("the reject file", place)?;
        place.file().map_or(Ok(()), |file| used.claim("the reasons file", &Place::File(reasons_of(file))))
    }
}

/// Refuses a reject path or a `move_to` that can hold no files.
fn check_holders(rejects: Option<&Template>, move_to: Option<&Template>) -> Result<()> {
    let is_file = |place: &Place| matches!(place, Place::File(file) if file.is_local() && file.path().is_file());
    if let Some(folder) = move_to.map(Template::pattern).filter(|folder| *folder == Place::Standard || is_file(folder))
    {
        return Err(Error::invalid(format!("`move_to` names a folder, which {folder} is not")));
    }
    match rejects.into_iter().chain(move_to).map(Template::pattern).find(|place| matches!(place, Place::Postgres(_))) {
        Some(database) => {
            Err(Error::invalid(format!("{database} holds no files: name a path for the rejects and `move_to`")))
        }
        None => Ok(()),
    }
}
