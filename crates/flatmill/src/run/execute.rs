//! Carries out a run: resolves its endpoints, has the work done and delivered, and writes the report.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_core::job::{self, OutputFormat};
use flatmill_core::plan::Mode;
use flatmill_core::pool::Pool;
use flatmill_core::run::Options;
use flatmill_core::sink::{Report, Status};
use flatmill_io::pgp::Audience;
use flatmill_io::store::Context;

use super::active_run::ActiveRun;
use super::builder::Run;
use super::deliveries::Deliveries;
use super::encryption::{check_encryptable, protected_repairs};
use super::intake::Intake;
use super::reporting::{report_refusal, write_report};
use super::resubmit_command;
use super::routes::{NewEndpoints, Routes};
use super::table_job::table_job;
use crate::endpoint::{Endpoint, EndpointWriter, FileRoles, listed};
use crate::error::Error as RunError;
use crate::inputs::{Input, shared_access};
use crate::job::Layout;
use crate::rejects::reasons_beside;
use crate::repairs::Repairs;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Deliver,
    Check,
}

impl Run<'_> {
    /// Reads the inputs, completes the rejected path, and then delivers the clean output whole.
    pub fn execute(self) -> Result<Report, RunError> {
        execute(self, Purpose::Deliver)
    }

    /// The same reading and verdict, writing no output, reject file or sheet.
    pub fn check(self) -> Result<Report, RunError> {
        execute(self, Purpose::Check)
    }
}

fn execute(run: Run<'_>, purpose: Purpose) -> Result<Report, RunError> {
    let report_path = run.report.clone();
    let job = run.job.for_run(run.writes, run.cancel).map_err(RunError::new);
    let outcome = job.and_then(|job| read_or_write(Run { job: &job, ..run }, purpose));
    if let (Err(error), Some(path)) = (&outcome, report_path)
        && error.report().is_none()
    {
        report_refusal(&path);
    }
    outcome
}

fn read_or_write(mut run: Run<'_>, purpose: Purpose) -> Result<Report, RunError> {
    let context = run.context().map_err(RunError::new)?;
    match table_job(&mut run, &context).map_err(RunError::new)? {
        Some(job) => {
            carry_out(Run { job: &job, format: Some(OutputFormat::Fixed.to_string()), ..run }, purpose, &context)
        }
        None => carry_out(run, purpose, &context),
    }
}

fn carry_out<'a: 'r, 'r>(mut run: Run<'a>, purpose: Purpose, context: &'r Context<'r>) -> Result<Report, RunError> {
    let refused = RunError::new;
    if run.job.plan.outputs.is_empty() {
        return Err(refused(Error::invalid("the job has no [[record]] to deliver, so it serves only `prep`")));
    }
    let routes = (purpose == Purpose::Deliver).then(|| Routes::new(&run, context)).transpose().map_err(refused)?;
    let routes = routes.as_ref();
    let first_plan = routes.map_or(&run.job.plan, |routes| &routes.output.plan).clone();
    let plan = run.job.in_mode(&first_plan, run.mode).map_err(refused)?;
    // An input that cannot be found is a stop to report, unlike a wrong call.
    let (mut intake, found) = match Intake::new(&mut run, routes, context) {
        Ok(intake) => (intake, Ok(())),
        Err(error) if error.kind == ErrorKind::Invalid => return Err(refused(error)),
        Err(stop) => (Intake::default(), Err(stop)),
    };
    let ReservedFiles { roles, shared, report_file, repairs } =
        reserve(&run, routes, &intake.inputs, context).map_err(refused)?;

    let options = reading_options(&run, routes).map_err(refused)?;
    let access = shared_access(&intake.inputs);
    let mut active = ActiveRun {
        deliveries: routes.map(|routes| Deliveries::new(routes, &plan, &options, roles, access)),
        run,
        context,
        first_plan,
        plan,
        options,
        repairs,
        report: Report::default(),
        bytes: Arc::default(),
        total_bytes: intake.inputs.iter().map(Input::size).sum(),
    };
    let read = found.and_then(|()| active.begin_run(shared, &intake)).and_then(|()| active.read_all(&mut intake));
    let outcome = active.conclude(read, &mut intake);

    let mut report = final_report(active, &intake, &outcome);
    let reported = report_file.map_or(Ok(()), |file| write_report(file, &report));
    match outcome.and(reported.map_err(|cause| unwritten_report(cause, purpose))) {
        Ok(()) => Ok(report),
        Err(error) => {
            report.status = status_after(&error);
            Err(RunError::after(error, report))
        }
    }
}

/// How the engine is to read. A check has no `routes`.
fn reading_options(run: &Run<'_>, routes: Option<&Routes<'_>>) -> Result<Options> {
    let composer =
        routes.map_or_else(|| Layout::composer(run.job, &run.job.plan), |routes| Ok(routes.output.composer.clone()))?;
    Ok(Options {
        composer: composer.map(|composer| composer as _),
        excerpts: routes.is_none() || run.is_detailed,
        repairs: run.repairs.is_some() || run.is_detailed,
        sheet: routes.is_some_and(|routes| routes.sheet.is_some()),
        detailed: run.is_detailed,
        corrections: run.corrections.clone(),
        renderer: routes.and_then(|routes| routes.output.renderer()),
        updates_rows: routes
            .map_or(run.job.plan.job.output.mode == Some(job::Mode::Upsert), |routes| routes.output.upserts()),
        reshape: run.reshape.clone(),
        ..Options::new(Pool::new(run.threads))
    })
}

/// Adds to the report what is known only once the run has ended.
fn final_report(active: ActiveRun<'_, '_>, intake: &Intake<'_>, outcome: &Result<()>) -> Report {
    let mut report = active.report;
    let rejects = active.deliveries.as_ref().map(|deliveries| deliveries.rejects.published()).unwrap_or_default();
    let sheets = active.deliveries.iter().flat_map(|deliveries| deliveries.sheets.published());
    report.reject_sheets = sheets.map(Endpoint::to_string).collect();
    let routes = active.deliveries.map(|deliveries| deliveries.routes);
    report.reject_files = rejects.iter().map(Endpoint::to_string).collect();
    if !intake.left_to_others.is_empty() {
        report.warnings.push(format!("left to another run: {}", listed(&intake.left_to_others)));
    }
    match outcome {
        Ok(()) => report.resubmit = routes.and_then(|routes| resubmit_command::arguments(routes, &rejects)),
        Err(error) => report.status = status_after(error),
    }
    if report.status == Status::Stopped {
        (report.added, report.updated) = (None, None);
    }
    report
}

fn status_after(error: &Error) -> Status {
    if error.kind == ErrorKind::Unconfirmed { Status::Unconfirmed } else { Status::Stopped }
}

fn unwritten_report(cause: std::io::Error, purpose: Purpose) -> Error {
    match purpose {
        Purpose::Deliver => {
            let message = "the output was delivered, but the report cannot be written";
            Error::new(ErrorKind::Unconfirmed, message).because(cause)
        }
        Purpose::Check => Error::writing("the report", cause),
    }
}

struct ReservedFiles {
    roles: FileRoles,
    /// The endpoints that all inputs share.
    shared: NewEndpoints,
    report_file: Option<EndpointWriter>,
    repairs: Option<Repairs>,
}

/// The roles of the files that a run reads, its job among them.
pub(super) fn roles_of_inputs(run: &Run<'_>, inputs: &[Input<'_>]) -> FileRoles {
    let mut roles = FileRoles::default();
    for endpoint in inputs.iter().filter_map(Input::endpoint) {
        roles.note("an input", &endpoint);
        if let Some(file) = endpoint.file().filter(|_| run.mode == Mode::Resubmit) {
            roles.note("an input's reasons file", &Endpoint::File(reasons_beside(file)));
        }
    }
    run.job.file.iter().for_each(|file| roles.note("the job", &Endpoint::local(file)));
    run.job.list_files().for_each(|file| roles.note("a list", &Endpoint::local(file)));
    run.job
        .layout_path()
        .into_iter()
        .filter(|file| file.is_file())
        .for_each(|file| roles.note("the layout", &Endpoint::local(file)));
    roles
}

/// Makes sure that no file has two roles, and begins those of the report and the repairs.
fn reserve(
    run: &Run<'_>,
    routes: Option<&Routes<'_>>,
    inputs: &[Input<'_>],
    context: &Context<'_>,
) -> Result<ReservedFiles> {
    let mut roles = roles_of_inputs(run, inputs);
    let keys = &run.job.plan.job.pgp;
    let resolve =
        |path: &Option<PathBuf>| path.as_ref().map(|path| Endpoint::new(Path::new(""), path, context)).transpose();
    let report = resolve(&run.report)?;
    let repairs = resolve(&run.repairs)?.map(|endpoint| protected_repairs(endpoint, keys));
    for (role, endpoint) in [("the report", &report), ("the repairs file", &repairs)] {
        let Some(endpoint) = endpoint else { continue };
        check_encryptable(role, endpoint, keys.can_encrypt())?;
        roles.claim(role, endpoint)?;
    }
    let shared = routes.map(|routes| routes.check(inputs, &mut roles)).transpose()?.unwrap_or_default();
    let report_file = report
        .map(|endpoint| {
            endpoint.create(Audience::RecipientsAndSelf, context).map_err(|error| Error::writing(endpoint, error))
        })
        .transpose()?;
    let repairs = repairs.map(|endpoint| Repairs::create(endpoint, shared_access(inputs), context)).transpose()?;
    Ok(ReservedFiles { roles, shared, report_file, repairs })
}
