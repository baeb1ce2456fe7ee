//! The arguments that `run` and `check` share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use flatmill::{Error, Job, Run};

use crate::exit;
use crate::progress::Bar;

#[derive(clap::Args)]
pub struct Reading {
    /// The job file
    pub job: PathBuf,
    /// Files or globs, read in order; `-` is standard input [default: the job's `path`]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Write the counts as JSON, after a stop too
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// The input's encoding, in place of the job's
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// Threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Print nothing but an error
    #[arg(short, long)]
    pub quiet: bool,
}

impl Reading {
    pub fn job(&self) -> Result<Job, Error> {
        let job = Job::load(&self.job)?;
        self.encoding.as_ref().map_or(Ok(job.clone()), |name| job.with_encoding(name))
    }

    pub fn start<'a>(&self, job: &'a Job, bar: &'a Bar) -> Run<'a> {
        let run = job.run().cancel_on(exit::interrupt()).on_progress(|progress| bar.show(progress));
        let run = self.inputs.iter().fold(run, Run::input);
        let run = self.report.iter().fold(run, Run::report);
        self.threads.into_iter().fold(run, Run::threads)
    }
}
