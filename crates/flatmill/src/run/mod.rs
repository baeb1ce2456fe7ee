//! Describes a whole run.

mod binding;
mod conclude;
mod execute;
mod intake;
mod manner;
mod once;
mod paths;
mod prep;
mod reporting;
mod routes;
mod stages;
mod work;

use std::io::Read;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use flatmill_core::plan::Mode;
use flatmill_io::store::Context;

use crate::inputs::Given;
use crate::{Error, Job, Problem, Report};
pub use reporting::report_refusal;
pub use routes::Routes;

/// A run about to start. What is set here wins over the job. See [`Job::run`].
///
/// Paths are relative to the working folder, and `-` is standard input or output.
#[must_use = "nothing happens before `execute` or `check`"]
pub struct Run<'a> {
    job: &'a Job,
    mode: Mode,
    inputs: Vec<Given<'a>>,
    output: Option<PathBuf>,
    format: Option<String>,
    rejects: Option<PathBuf>,
    report: Option<PathBuf>,
    repairs: Option<PathBuf>,
    threads: Option<NonZeroUsize>,
    cancel: Option<&'a AtomicBool>,
    announcement: Option<&'a AtomicBool>,
    on_problem: Box<dyn FnMut(&Problem) + 'a>,
    on_progress: Box<dyn FnMut(Progress) + 'a>,
    taker: Option<binding::Taker<'a>>,
}

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Bytes read from files, as stored.
    pub bytes: u64,
    /// The size of all inputs, if it is known.
    pub total_bytes: Option<u64>,
    /// Records read.
    pub records: u64,
}

impl<'a> Run<'a> {
    pub(crate) fn new(job: &'a Job) -> Run<'a> {
        Run {
            job,
            mode: job.mode,
            inputs: Vec::new(),
            output: None,
            format: None,
            rejects: None,
            report: None,
            repairs: None,
            threads: None,
            cancel: None,
            announcement: None,
            on_problem: Box::new(|_| {}),
            on_progress: Box::new(|_| {}),
            taker: None,
        }
    }

    /// Adds a file or a glob to the inputs.
    pub fn input(mut self, path: impl AsRef<Path>) -> Self {
        self.inputs.push(Given::Path(path.as_ref().into()));
        self
    }

    /// Adds any reader to the inputs, under a name for messages.
    pub fn reader(mut self, name: &str, reader: impl Read + 'a) -> Self {
        self.inputs.push(Given::Reader(name.into(), Box::new(reader)));
        self
    }

    /// Where clean records go. With none here or in the job, they go to standard output.
    ///
    /// The path may hold `{input}`, `{folder}`, `{record}` and `{timestamp}`, as may that of the rejects.
    pub fn output(self, to: impl AsRef<Path>) -> Self {
        Run { output: Some(to.as_ref().into()), ..self }
    }

    /// The output's format, such as `"jsonl"`, in place of the one that its name implies.
    pub fn format(self, name: &str) -> Self {
        Run { format: Some(name.into()), ..self }
    }

    /// Where rejected records go.
    pub fn rejects(self, to: impl AsRef<Path>) -> Self {
        Run { rejects: Some(to.as_ref().into()), ..self }
    }

    /// Also writes the [`Report`] as JSON, after a stop too.
    pub fn report(self, to: impl AsRef<Path>) -> Self {
        Run { report: Some(to.as_ref().into()), ..self }
    }

    /// Also writes a line of JSON for each repair in a clean record, after a stop too.
    pub fn repairs(self, to: impl AsRef<Path>) -> Self {
        Run { repairs: Some(to.as_ref().into()), ..self }
    }

    /// Uses this many threads, in place of one for each core.
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Run { threads: Some(threads), ..self }
    }

    /// Reads the inputs as corrected reject files. Each goes in once, no file is replaced, and no input is moved.
    pub fn resubmit(self) -> Self {
        Run { mode: Mode::Resubmit, ..self }
    }

    /// Ends the run, delivering nothing, soon after `flag` becomes true. A delivery that has begun is finished.
    pub fn cancel_on(self, flag: &'a AtomicBool) -> Self {
        Run { cancel: Some(flag), ..self }
    }

    /// Calls `each` with every problem, in input order.
    pub fn on_problem(self, each: impl FnMut(&Problem) + 'a) -> Self {
        Run { on_problem: Box::new(each), ..self }
    }

    /// Calls `each` often as the run goes on.
    pub fn on_progress(self, each: impl FnMut(Progress) + 'a) -> Self {
        Run { on_progress: Box::new(each), ..self }
    }

    /// Reads the inputs, completes the rejected path, and then delivers the clean output whole.
    pub fn execute(self) -> Result<Report, Error> {
        execute::execute(self, true)
    }

    /// The same reading and verdict, writing no output and no reject file.
    pub fn check(self) -> Result<Report, Error> {
        execute::execute(self, false)
    }

    fn context(&self) -> Context<'a> {
        Context::new(self.cancel, self.announcement)
    }
}
