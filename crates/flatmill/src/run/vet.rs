//! Makes the checks with which a run begins, for a job that is still being written. Only a `layout` is read.
//!
//! No `${NAME}` is expanded and no server is asked, so paths with those are checked only as far as their spelling goes.

use std::io;
use std::path::Path;

use flatmill_core::error::Error;
use flatmill_core::job::{At, Job as Keys, OutputFormat, Refusal};
use flatmill_core::problem::show::{Escaped, Quoted};
use flatmill_core::url::is_unknown;
use flatmill_io::store::Context;
use jiff::Timestamp;

use super::builder::Run;
use super::encryption::check_output_encryption;
use super::execute::roles_of_inputs;
use super::intake::find_inputs;
use super::routes::{NewEndpoints, Routes};
use crate::endpoint::Endpoint;
use crate::inputs::LeftBehind;
use crate::job::Job;
use crate::output::Output;

/// How much of a job has been checked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vetted {
    /// All its paths were followed.
    Whole,
    /// It has paths that only a run can follow.
    InPart,
}

#[doc(hidden)]
impl Job {
    /// Why `flatmill run` would refuse the job, were it saved as `file`.
    ///
    /// If the job's `path` is just `present`, that file is taken to be there.
    pub fn vet(&self, file: Option<&Path>, present: Option<&str>) -> Result<Vetted, Refusal> {
        let written = &self.plan.job;
        let paths = written.input.path.iter();
        let paths = paths.chain(&written.input.move_to).chain(&written.output.to);
        let paths = paths.chain(written.lookup.iter().map(|lookup| &lookup.path));
        let mut paths = paths.chain(&written.rejects.to).chain(&written.rejects.sheet);
        let vetted = if paths.any(|path| is_unknown(path)) { Vetted::InPart } else { Vetted::Whole };
        // A stand-in for the output may not suit the job's other keys, though the real path does.
        let local = if vetted == Vetted::Whole { Ok(self.clone()) } else { self.changed(make_local) };
        let Ok(local) = local else { return Ok(vetted) };
        let folder = file.and_then(Path::parent).unwrap_or(Path::new("")).into();
        let job = Job { folder, file: file.map(Into::into), ..local };
        // A job that has no file yet is taken to lie beside its lists.
        if file.is_some() {
            check_lists_exist(&job)?;
        }

        let run = match (&job.plan.job.input.path[..], present) {
            ([], _) if !written.input.path.is_empty() => job.run().reader("the input", io::empty()),
            ([path], Some(name)) if path == name => job.run().alias(name, Path::new(name)),
            _ => job.run(),
        };
        let has_format = written.output.own_format().is_some() || !written.output.to.as_deref().is_some_and(is_unknown);
        check_input_and_routes(run, has_format).map(|()| vetted)
    }
}

fn check_lists_exist(job: &Job) -> Result<(), Refusal> {
    let is_plain = |path: &str| !is_unknown(path) && path != "-" && !path.contains(['*', '?', '[']);
    for (index, lookup) in job.plan.job.lookup.iter().enumerate().filter(|(_, lookup)| is_plain(&lookup.path)) {
        if let Err(cause) = job.folder.join(&lookup.path).metadata() {
            let why = format!("the list {}: {:#}", Quoted(&lookup.name), Error::reading(Escaped(&lookup.path), cause));
            return At::table("lookup").item(index).key("path").refuse(why);
        }
    }
    Ok(())
}

fn check_input_and_routes(mut run: Run<'_>, has_format: bool) -> Result<(), Refusal> {
    let blame = |table, key| move |error: Error| At::table(table).key(key).refusal(format!("{error:#}"));
    let context = Context::default();
    run.job.composer().map_err(|error| {
        blame("output", if error.to_string().starts_with("cannot set") { "set" } else { "layout" })(error)
    })?;
    let inputs = find_inputs(&mut run, LeftBehind::Ignore, &context).map_err(blame("input", "path"))?;
    if !has_format {
        return Ok(());
    }
    let output = Output::new(run.job, None, None, Timestamp::now(), &context);
    output.and_then(|output| check_output_encryption(run.job, &output, false)).map_err(blame("output", "to"))?;
    let routes = Routes::new(&run, &context);
    let checked = routes.and_then(|routes| routes.check(&inputs, &mut roles_of_inputs(&run, &inputs)));
    let NewEndpoints { outputs, rejects, sheet } = checked.map_err(|error| match error.to_string() {
        words if words.contains("`move_to`") => blame("input", "move_to")(error),
        words if words.contains("reject sheet") => blame("rejects", "sheet")(error),
        words if words.contains("the output") || words.contains("`once`") => blame("output", "to")(error),
        _ => blame("rejects", "to")(error),
    })?;
    let is_lake = !run.job.plan.job.output.partition_by.is_empty();
    outputs.iter().flatten().filter(|_| !is_lake).try_for_each(check_room).map_err(blame("output", "to"))?;
    rejects.iter().try_for_each(check_room).map_err(blame("rejects", "to"))?;
    sheet.iter().try_for_each(check_room).map_err(blame("rejects", "sheet"))
}

/// A run finds this out when it makes the file.
fn check_room(endpoint: &Endpoint) -> Result<(), Error> {
    let Some(file) = endpoint.file().filter(|file| file.is_local()) else { return Ok(()) };
    match file.path().metadata() {
        Ok(found) if found.is_dir() => Err(endpoint.cannot_write(io::Error::other("it is a folder, not a file"))),
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(endpoint.cannot_write(cause)),
        _ => Ok(()),
    }
}

fn make_local(job: &mut Keys) {
    job.input.path.0.retain(|path| !is_unknown(path));
    job.input.move_to.take_if(|path| is_unknown(path));
    job.rejects.to.take_if(|path| is_unknown(path));
    job.rejects.sheet.take_if(|path| is_unknown(path));
    let format = job.output.own_format();
    if let Some(to) = job.output.to.as_mut().filter(|to| is_unknown(to)) {
        let words = ["{input}", "{folder}", "{record}", "{timestamp}"];
        let holder: String = words.into_iter().filter(|word| to.contains(word)).chain(["output"]).collect();
        *to = if format == Some(OutputFormat::Postgres) {
            "postgres://localhost/".into()
        } else {
            format!("…/{holder}")
        };
        job.output.format = format;
    }
}
