//! Where a run writes, checked before anything is read.

use std::path::Path;

use flatmill_core::error::{Error, Result};
use flatmill_core::job::{OutputFormat, PathToken};
use flatmill_core::plan::Mode;
use flatmill_core::sink::SheetFormat;
use flatmill_io::store::{Context, Location};
use jiff::Timestamp;

use super::builder::Run;
use super::encryption::{check_encryptable, check_output_encryption};
use crate::endpoint::{Endpoint, FileRoles, FileStarts, InputWords, Naming, Template};
use crate::inputs::{Input, check_move};
use crate::job::Job;
use crate::output::{Output, has_manifest};
use crate::rejects::reasons_of;

/// The routes of a run that delivers. A check has none.
pub(super) struct Routes<'r> {
    pub job: &'r Job,
    pub context: &'r Context<'r>,
    pub output: Output,
    pub output_naming: Naming,
    /// The folder whose manifest the output's files are delivered through, if they are.
    pub manifest_root: Option<Location>,
    /// Whether the caller takes the clean records itself, so that there is no output.
    pub has_consumer: bool,
    /// `None` if the caller takes the clean records, and names no reject file.
    pub rejects: Option<RejectPath>,
    pub sheet: Option<RejectPath>,
    /// Whether the rejects are published even if the run stops.
    pub rejects_outlast_stop: bool,
    pub move_to: Option<Template>,
    pub started: Timestamp,
}

/// Where the reject files go, or their sheets.
pub(super) struct RejectPath {
    pub to: Template,
    pub naming: Naming,
    /// Whether it is the caller's own, and not the job's.
    pub is_flag: bool,
}

impl RejectPath {
    /// Whether no two inputs share a file.
    pub(super) fn is_for_each_input(&self) -> bool {
        self.to.has(PathToken::Input)
    }
}

/// Which files the inputs so far have been given, by each of the run's paths.
#[derive(Clone, Default)]
pub(super) struct FileHistory {
    output: FileStarts,
    rejects: FileStarts,
    sheet: FileStarts,
}

/// The endpoints that begin with one input, or with the run.
#[derive(Default)]
pub(super) struct NewEndpoints {
    /// One for each group of tables.
    pub outputs: Option<Vec<Endpoint>>,
    pub rejects: Option<Endpoint>,
    pub sheet: Option<Endpoint>,
}

impl<'r> Routes<'r> {
    pub(super) fn new<'a: 'r>(run: &Run<'a>, context: &'r Context<'r>) -> Result<Routes<'r>> {
        let job = run.job;
        let settings = &job.plan.job;
        let started = Timestamp::now();
        let resubmits = run.mode == Mode::Resubmit;
        let has_consumer = run.consumer.is_some() && run.output.is_none();
        if resubmits && run.inputs.is_empty() {
            return Err(Error::invalid("name the corrected reject file to resubmit"));
        }
        let local = |path: &str| Template::new(Path::new(""), Path::new(path), started, context);
        let output = match has_consumer {
            true => Output {
                plan: job.plan.clone(),
                to: local("-")?,
                format: OutputFormat::Arrow,
                composer: None,
                lake: None,
            },
            false => Output::new(job, run.output.as_deref(), run.format.as_deref(), started, context)?,
        };
        let named =
            Template::choose(run.rejects.as_deref(), &job.folder, settings.rejects.to.as_deref(), started, context)?;
        if named.as_ref().is_some_and(Template::by_record) && job.plan.outputs.len() > 1 {
            let why = "the rejects of several record types share a file, so that the job can read it again";
            return Err(Error::invalid(format!("take {{record}} out of the reject path: {why}")));
        }
        let sheet = settings.rejects.sheet.as_deref();
        let sheet = Template::choose(run.reject_sheet.as_deref(), &job.folder, sheet, started, context)?;
        sheet.iter().try_for_each(|sheet| check_sheet(sheet, job))?;
        if !has_consumer {
            check_output_encryption(job, &output, run.output.is_some())?;
        }
        for (role, path) in [("the reject file", &named), ("the reject sheet", &sheet)] {
            let Some(path) = path.as_ref().map(Template::pattern) else { continue };
            check_encryptable(role, &path, settings.pgp.can_encrypt())?;
        }
        let move_to = settings.input.move_to.as_deref().filter(|_| !resubmits);
        let move_to = Template::choose(None, &job.folder, move_to, started, context)?;
        check_holders(named.as_ref(), move_to.as_ref())?;

        let once = settings.input.once && !resubmits;
        if once {
            output.check_once()?;
        }
        // A resubmission leaves its receipts in the manifest that the first run began.
        let has_own_manifest =
            |root: &Location| once || output.lake.is_some() || settings.input.once && has_manifest(root);
        let manifest_root = output.root().filter(has_own_manifest);
        let output_naming = output_naming(job, &output, run.mode);
        let named_path = |to: Template, is_flag| {
            let naming = if resubmits || is_new_each_time(job, &to) { Naming::NextFree } else { Naming::Exact };
            RejectPath { to: to.protected_by(&settings.pgp, true), naming, is_flag }
        };
        let rejects_outlast_stop = named.is_some() || run.leaves_unnamed_rejects;
        let rejects = if named.is_some() || has_consumer {
            named.map(|to| named_path(to, run.rejects.is_some()))
        } else {
            let to = local(&settings.input.format.default_rejects())?.protected_by(&settings.pgp, false);
            Some(RejectPath { to, naming: Naming::NextFree, is_flag: false })
        };
        Ok(Routes {
            job,
            context,
            output,
            output_naming,
            manifest_root,
            has_consumer,
            rejects,
            sheet: sheet.map(|to| named_path(to, run.reject_sheet.is_some())),
            rejects_outlast_stop,
            move_to,
            started,
        })
    }

    pub(super) fn replaces_tables(&self) -> bool {
        self.output.format.is_database() && !self.output.appends() && self.output_naming == Naming::Exact
    }

    /// Whether what the run delivers stays beside what earlier runs did, so that to read an input again doubles it.
    pub(super) fn accumulates(&self) -> bool {
        self.output.appends() || self.output_naming != Naming::Exact || self.output.to.has(PathToken::Timestamp)
    }

    /// Claims the endpoints of the whole run, and tries those of each input whose name is known already.
    pub(super) fn check(&self, inputs: &[Input<'_>], roles: &mut FileRoles) -> Result<NewEndpoints> {
        self.move_to.iter().try_for_each(|folder| check_move(inputs, folder))?;
        let shared = self.begin(None, &mut FileHistory::default(), roles)?;
        if self.output.to.by_input() || self.rejects.iter().chain(&self.sheet).any(|path| path.to.by_input()) {
            let mut trial = roles.clone();
            let mut history = FileHistory::default();
            for input in inputs.iter().filter(|input| !input.is_archive()) {
                self.begin(Some(&input.name), &mut history, &mut trial)?;
            }
        }
        Ok(shared)
    }

    /// Claims the endpoints that begin with the input `name` or, with none, those that all inputs share.
    pub(super) fn begin(
        &self,
        name: Option<&str>,
        history: &mut FileHistory,
        roles: &mut FileRoles,
    ) -> Result<NewEndpoints> {
        let starts = |path: &Template, naming, starts_so_far: &mut FileStarts| match name {
            Some(name) if path.by_input() => starts_so_far.starts(path, naming, name),
            _ => Ok(name.is_none() && !path.by_input()),
        };
        let words = name.map(InputWords::of).unwrap_or_default();
        let mut endpoints = NewEndpoints::default();
        if !self.has_consumer && starts(&self.output.to, self.output_naming, &mut history.output)? {
            let outputs = self.output.endpoints(&words).map(|endpoint| self.claim_output(endpoint, roles));
            endpoints.outputs = Some(outputs.collect::<Result<_>>()?);
        }
        let record = self.job.plan.outputs.first().map_or("record", |table| &table.name);
        let fill = |path: &RejectPath| path.to.fill(&words, record);
        if let Some(rejects) = &self.rejects
            && starts(&rejects.to, rejects.naming, &mut history.rejects)?
        {
            claim_rejects(endpoints.rejects.insert(fill(rejects)), rejects.naming, roles)?;
        }
        if let Some(sheet) = &self.sheet
            && starts(&sheet.to, sheet.naming, &mut history.sheet)?
        {
            claim_sheet(endpoints.sheet.insert(fill(sheet)), sheet.naming, self.rejects.as_ref().map(fill), roles)?;
        }
        Ok(endpoints)
    }

    fn claim_output(&self, endpoint: Endpoint, roles: &mut FileRoles) -> Result<Endpoint> {
        let endpoint = match endpoint.file() {
            // An output that is also an input gets no number, since it would then lie where inputs are sought. The
            // claim below refuses it.
            Some(first) if self.output_naming == Naming::NextFree && roles.role(&endpoint) != Some("an input") => {
                Endpoint::File(roles.next_free(first, None).map_err(|error| endpoint.cannot_write(error))?.0)
            }
            _ => endpoint,
        };
        roles.claim("the output", &endpoint)?;
        if self.output_naming == Naming::New && !self.output.holds_tables() && endpoint.exists() {
            let advice = "name a new output with `-o`";
            return Err(Error::invalid(format!("{endpoint} exists, and `--resubmit` does not replace it: {advice}")));
        }
        Ok(endpoint)
    }
}

/// With `move_to`, an input that has the name of an earlier one is a new file, so it must not replace that one's output
/// or rejects.
fn is_new_each_time(job: &Job, path: &Template) -> bool {
    job.plan.job.input.move_to.is_some() && path.by_input()
}

fn output_naming(job: &Job, output: &Output, mode: Mode) -> Naming {
    // What `once` has loaded is never read again, so no later file may replace it.
    let keeps_older = job.plan.job.input.once && mode == Mode::First || is_new_each_time(job, &output.to);
    if keeps_older && !output.appends() {
        Naming::NextFree
    } else if mode == Mode::Resubmit {
        Naming::New
    } else {
        Naming::Exact
    }
}

fn claim_rejects(endpoint: &Endpoint, naming: Naming, roles: &mut FileRoles) -> Result<()> {
    if naming == Naming::NextFree && !endpoint.is_stream() {
        return FileRoles::default().check("the reject file", endpoint);
    }
    roles.claim("the reject file", endpoint)?;
    endpoint.file().map_or(Ok(()), |file| roles.claim("the reasons file", &Endpoint::File(reasons_of(file))))
}

/// A reject file that may get a number claims no name, so its first choice, `rejects`, is compared here.
fn claim_sheet(endpoint: &Endpoint, naming: Naming, rejects: Option<Endpoint>, roles: &mut FileRoles) -> Result<()> {
    let mut first_choices = FileRoles::default();
    rejects.iter().for_each(|rejects| first_choices.note("the reject file", rejects));
    first_choices.check("the reject sheet", endpoint)?;
    if naming == Naming::NextFree { Ok(()) } else { roles.claim("the reject sheet", endpoint) }
}

fn check_sheet(sheet: &Template, job: &Job) -> Result<()> {
    let pattern = sheet.pattern();
    SheetFormat::of(pattern.path())
        .map_err(|why| Error::invalid(format!("{pattern} cannot be the reject sheet: {why}")))?;
    if sheet.by_record() && job.plan.outputs.len() > 1 {
        return Err(Error::invalid("take {record} out of the path of the reject sheet: all record types share it"));
    }
    Ok(())
}

/// Refuses a reject path or a `move_to` that can hold no files.
fn check_holders(rejects: Option<&Template>, move_to: Option<&Template>) -> Result<()> {
    let is_file =
        |endpoint: &Endpoint| matches!(endpoint, Endpoint::File(file) if file.is_local() && file.path().is_file());
    if let Some(folder) =
        move_to.map(Template::pattern).filter(|folder| *folder == Endpoint::Standard || is_file(folder))
    {
        return Err(Error::invalid(format!("`move_to` names a folder, which {folder} is not")));
    }
    match rejects
        .into_iter()
        .chain(move_to)
        .map(Template::pattern)
        .find(|endpoint| matches!(endpoint, Endpoint::Postgres(_)))
    {
        Some(database) => {
            Err(Error::invalid(format!("{database} holds no files: name a path for the rejects and `move_to`")))
        }
        None => Ok(()),
    }
}
