//! Carries out a run: resolves its places, has the work done and delivered, and writes the report.

use std::path::Path;

use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_core::plan::Mode;
use flatmill_core::pool::Pool;
use flatmill_core::run::Options;
use flatmill_core::sink::{Report, Status};
use flatmill_io::store::Context;

use super::Run;
use super::intake::Intake;
use super::paths::Paths;
use super::reporting::{report_refusal, write_report};
use super::routes::{Beginning, Routes};
use super::work::Work;
use crate::inputs::{Input, shared_access};
use crate::place::{Place, Target, Used, listed};
use crate::rejects::reasons_of;
use crate::repairs::Repairs;
use crate::resubmit::command;

pub fn execute(run: Run<'_>, delivers: bool) -> Result<Report, crate::Error> {
    let (context, report_path) = (run.context(), run.report.clone());
    let outcome = carry_out(run, delivers, &context);
    if let (Err(error), Some(path)) = (&outcome, report_path)
        && error.report().is_none()
    {
        report_refusal(&path);
    }
    outcome
}

fn carry_out<'a: 'r, 'r>(mut run: Run<'a>, delivers: bool, context: &'r Context<'r>) -> Result<Report, crate::Error> {
    let refused = crate::Error::new;
    if run.job.plan.outputs.is_empty() {
        return Err(refused(Error::invalid("the job has no [[record]] to deliver, so it serves only `prep`")));
    }
    let routes = delivers.then(|| Routes::new(&run, context)).transpose().map_err(refused)?;
    let first_plan = routes.as_ref().map_or(&run.job.plan, |routes| &routes.output.plan).clone();
    let plan = run.job.in_mode(&first_plan, run.mode).map_err(refused)?;
    // An input that cannot be found is a stop to report, unlike a wrong call.
    let (mut intake, found) = match Intake::new(&mut run, routes.as_ref(), context) {
        Ok(intake) => (intake, Ok(())),
        Err(error) if error.kind == ErrorKind::Invalid => return Err(refused(error)),
        Err(stop) => (Intake::default(), Err(stop)),
    };
    let Reserved { used, shared, report_file, repairs } =
        reserve(&run, routes.as_ref(), &intake.inputs, context).map_err(refused)?;

    let mut options = Options::new(Pool::new(run.threads));
    options.excerpts = routes.is_none();
    options.repairs = repairs.is_some();
    options.render = routes.as_ref().and_then(|routes| routes.output.render());
    options.reshape = run.taker.as_ref().map(|taker| taker.reshape.clone());
    let access = shared_access(&intake.inputs);
    let paths = routes.as_ref().map(|routes| Paths::new(routes, &plan, options.pool.clone(), used, access));
    let total_bytes = intake.inputs.iter().map(Input::size).sum();
    let (report, bytes) = Default::default();
    let mut work = Work { run, context, first_plan, plan, options, repairs, report, paths, bytes, total_bytes };

    let read = found.and_then(|()| work.begin_run(shared, &intake)).and_then(|()| work.read_all(&mut intake));
    let outcome = work.conclude(read, &mut intake);
    let rejects = work.paths.take().map(|paths| paths.rejects.published()).unwrap_or_default();
    let mut report = work.report;
    report.reject_files = rejects.iter().map(Place::to_string).collect();
    if !intake.left_to_others.is_empty() {
        report.warnings.push(format!("left to another run: {}", listed(&intake.left_to_others)));
    }
    match &outcome {
        Ok(()) => report.resubmit = routes.as_ref().and_then(|routes| command::arguments(routes, &rejects)),
        Err(error) if error.kind == ErrorKind::Unconfirmed => report.status = Status::Unconfirmed,
        Err(_) => report.status = Status::Stopped,
    }
    let reported = report_file.map_or(Ok(()), |file| write_report(file, &report)).map_err(|error| match delivers {
        true => Error::new(ErrorKind::Unconfirmed, "the output was delivered, but the report cannot be written")
            .because(error),
        false => Error::writing("the report", error),
    });
    match (outcome, reported) {
        (Ok(()), Ok(())) => Ok(report),
        (Err(error), _) => Err(crate::Error::after(error, report)),
        (_, Err(error)) => {
            report.status = if delivers { Status::Unconfirmed } else { Status::Stopped };
            Err(crate::Error::after(error, report))
        }
    }
}

struct Reserved {
    used: Used,
    /// The places that all inputs share.
    shared: Beginning,
    report_file: Option<Target>,
    repairs: Option<Repairs>,
}

/// Makes sure that no file has two roles, and begins those of the report and the repairs.
fn reserve(
    run: &Run<'_>,
    routes: Option<&Routes<'_>>,
    inputs: &[Input<'_>],
    context: &Context<'_>,
) -> Result<Reserved> {
    let mut used = Used::default();
    for place in inputs.iter().filter_map(Input::place) {
        used.note("an input", &place);
        if let Some(file) = place.file().filter(|_| run.mode == Mode::Resubmit) {
            used.note("an input's reasons file", &Place::File(reasons_of(file)));
        }
    }
    run.job.file.iter().for_each(|file| used.note("the job", &Place::local(file)));
    let mut claim = |role, path: Option<&Path>| -> Result<_> {
        let place = path.map(|path| Place::new(Path::new(""), path, context)).transpose()?;
        place.iter().try_for_each(|place| used.claim(role, place)).map(|()| place)
    };
    let report = claim("the report", run.report.as_deref())?;
    let repairs = claim("the repairs file", run.repairs.as_deref())?;
    let shared = routes.map(|routes| routes.check(inputs, &mut used)).transpose()?.unwrap_or_default();
    let report_file = report.map(|place| place.create().map_err(|error| Error::writing(place, error))).transpose()?;
    let repairs = repairs.map(|place| Repairs::create(place, shared_access(inputs))).transpose()?;
    Ok(Reserved { used, shared, report_file, repairs })
}
