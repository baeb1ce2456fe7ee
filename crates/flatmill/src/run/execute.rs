//! Carries out a run: resolves its places, reads every input, and delivers in order.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_core::pool::Pool;
use flatmill_core::run::{Options, Reading};
use flatmill_core::sink::{Report, Sink, Status};

use super::{Progress, Run};
use crate::inputs::{self, Given, Input};
use crate::output::Output;
use crate::place::{Place, Target};
use crate::rejects::{Rejects, reasons_of};

pub fn execute(mut run: Run<'_>, delivers: bool) -> Result<Report, crate::Error> {
    let (places, inputs) = resolve(&mut run, delivers).map_err(crate::Error::new)?;
    let report_file = places.report.as_ref().map(|place| place.create().map_err(|error| Error::writing(place, error)));
    let report_file = report_file.transpose().map_err(crate::Error::new)?;

    let mut work = Work::new(run);
    let outcome = inputs.and_then(|inputs| work.deliver(&places, inputs));
    let Work { mut report, rejects, .. } = work;
    report.reject_files = rejects.iter().flat_map(|rejects| &rejects.published).map(Place::to_string).collect();
    if outcome.is_err() {
        report.status = Status::Stopped;
    }
    let reported = report_file.map_or(Ok(()), |file| write_report(file, &report, delivers));
    match outcome.and(reported) {
        Ok(()) => Ok(report),
        Err(error) => Err(crate::Error::after(error, report)),
    }
}

fn write_report(mut file: Target, report: &Report, delivered: bool) -> Result<()> {
    file.write_all(report.to_json().as_bytes()).and_then(|()| file.publish()).map_err(|error| match delivered {
        true => Error::new(ErrorKind::Unconfirmed, "the output was delivered, but the report cannot be written")
            .because(error),
        false => Error::writing("the report", error),
    })
}

struct Places {
    /// None for a check.
    output: Option<Output>,
    rejects: Option<Place>,
    report: Option<Place>,
}

/// A wrong call is the outer error. An input that cannot be found is the inner one, since it is a stop to report.
fn resolve<'a>(run: &mut Run<'a>, delivers: bool) -> Result<(Places, Result<Vec<Input<'a>>>)> {
    let (job, settings) = (run.job, &run.job.plan.job);
    let mut places =
        Places { output: None, rejects: None, report: Place::choose(run.report.as_deref(), &job.folder, None)? };
    if delivers {
        places.output = Some(Output::new(job, run.output.as_deref(), run.format.as_deref())?);
        places.rejects = Place::choose(run.rejects.as_deref(), &job.folder, settings.rejects.to.as_deref())?;
    }
    let inputs = match std::mem::take(&mut run.inputs) {
        given if given.is_empty() => {
            inputs::find(&job.folder, settings.input.path.iter().map(|path| Given::Path(path.into())).collect())
        }
        given => inputs::find(Path::new(""), given),
    };
    let inputs = match inputs {
        Err(error) if error.kind == ErrorKind::Invalid => return Err(error),
        other => other,
    };
    let written = [
        ("the output", places.output.as_ref().map(|output| output.place.clone())),
        ("the reject file", places.rejects.clone()),
        ("the reasons file", places.rejects.as_ref().and_then(reasons_of)),
        ("the report", places.report.clone()),
    ];
    let mut used: Vec<_> = inputs.iter().flatten().filter_map(|input| Some(("an input", input.place()?))).collect();
    used.extend(job.file.clone().map(|file| ("the job", Place::File(file))));
    for (role, place) in written.into_iter().filter_map(|(role, place)| Some((role, place?))) {
        if let Some((other, _)) = used.iter().find(|(_, other)| other.is(&place)) {
            return Err(Error::invalid(format!("{place} is both {other} and {role}; they must be different files")));
        }
        used.push((role, place));
    }
    Ok((places, inputs))
}

struct Work<'a> {
    run: Run<'a>,
    options: Options,
    report: Report,
    sink: Option<Box<dyn Sink>>,
    rejects: Option<Rejects>,
    bytes: Arc<AtomicU64>,
    total_bytes: Option<u64>,
}

impl<'a> Work<'a> {
    fn new(run: Run<'a>) -> Work<'a> {
        let options = Options::new(Pool::new(run.threads));
        Work {
            run,
            options,
            report: Report::default(),
            sink: None,
            rejects: None,
            bytes: Arc::default(),
            total_bytes: None,
        }
    }

    fn deliver(&mut self, places: &Places, mut inputs: Vec<Input<'_>>) -> Result<()> {
        self.total_bytes = inputs.iter().map(Input::size).sum();
        self.options.excerpts = places.output.is_none();
        if let Some(output) = &places.output {
            let (sink, render) = output.open(self.run.job, &self.options.pool)?;
            (self.sink, self.options.render) = (Some(sink), render);
            let context = self.run.job.plan.job.rejects.context.unwrap_or(true);
            let taken = places.report.iter().chain([&output.place]).cloned().collect();
            self.rejects = Some(Rejects::new(places.rejects.clone(), context, taken));
        }
        let bytes = self.bytes.clone();
        let outcome = inputs
            .iter_mut()
            .try_for_each(|input| input.each_text(&bytes, |name, text| self.read(name, text)))
            .and_then(|()| self.sink.as_mut().map_or(Ok(()), |sink| sink.finish()));
        // An interrupted pipe looks like the end of its input.
        self.check_cancelled()?;
        let rejected = self.rejects.as_mut().map_or(Ok(()), Rejects::publish);
        match (outcome, rejected) {
            (Err(stop), Err(lost)) => Err(Error::stopped(format!("{stop:#}; also, {lost:#}"))),
            (Err(error), _) | (_, Err(error)) => Err(error),
            _ => self.sink.take().map_or(Ok(()), |sink| sink.publish()),
        }
    }

    fn read(&mut self, name: &str, text: &mut dyn Read) -> Result<()> {
        self.report.open(name);
        for settled in Reading::new(self.run.job.plan.clone(), name, text, self.options.clone()) {
            self.check_cancelled()?;
            let mut settled = settled?;
            self.report.add(&settled);
            settled.problems.iter().for_each(&mut self.run.on_problem);
            self.rejects.as_mut().map_or(Ok(()), |rejects| rejects.write(&settled))?;
            let written = self.sink.as_mut().map_or(Ok(()), |sink| sink.write(&settled));
            settled.stop.take().map_or(written, Err)?;
            let bytes = self.bytes.load(Ordering::Relaxed);
            (self.run.on_progress)(Progress { bytes, total_bytes: self.total_bytes, records: self.report.read });
        }
        Ok(())
    }

    fn check_cancelled(&self) -> Result<()> {
        match self.run.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            true => Err(Error::new(ErrorKind::Cancelled, "interrupted; nothing was delivered")),
            false => Ok(()),
        }
    }
}
