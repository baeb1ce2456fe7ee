//! The arguments that `run`, `check` and `write` share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use flatmill::{Error, Job, Run};

use crate::progress::ProgressDisplay;
use crate::signals;

#[derive(clap::Args)]
pub(crate) struct ReadingArgs {
    /// The job file, or the name of a built-in layout
    pub job: PathBuf,
    /// Files or globs, read in order; `-` is standard input [default: the job's `path`]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Write the counts as JSON, after a stop too
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Write a line of JSON for each repaired value, after a stop too
    #[arg(long, value_name = "FILE")]
    repairs: Option<PathBuf>,
    /// Stop, delivering nothing, if more records are discarded than this count or share, such as 10 or 5%
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_rejects: Option<String>,
    /// The input's encoding, in place of the job's
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// Deliver only this record type; may be given more than once
    #[arg(long = "record", value_name = "NAME")]
    pub records: Vec<String>,
    /// A value for a parameter, or for a field of the written layout such as batch.company_name=ACME; may be given more than once
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    pub values: Vec<String>,
    /// Apply the job's `strict` rules too, such as a bank's own; `write` always does
    #[arg(long)]
    pub strict: bool,
    /// Read a corrected reject file, once: nothing is delivered twice, and no file is replaced or moved
    #[arg(long)]
    resubmit: bool,
    /// Threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Print nothing but an error
    #[arg(short, long)]
    pub quiet: bool,
}

fn assignment(text: &str) -> Result<String, &'static str> {
    text.contains('=').then(|| text.into()).ok_or("it needs an = between the name and its value")
}

impl ReadingArgs {
    pub(crate) fn job(&self) -> Result<Job, Error> {
        self.load().inspect_err(|_| self.report.iter().for_each(|path| flatmill::report_refusal(path)))
    }

    fn load(&self) -> Result<Job, Error> {
        let mut job = Job::load(&self.job)?;
        if let Some(name) = &self.encoding {
            job = job.with_encoding(name)?;
        }
        if let Some(limit) = &self.max_rejects {
            job = job.with_max_rejects(limit)?;
        }
        if self.strict {
            job = job.with_strict_rules()?;
        }
        if !self.records.is_empty() {
            job = job.with_records(&self.records)?;
        }
        Ok(self
            .values
            .iter()
            .filter_map(|it| it.split_once('='))
            .fold(job, |job, (field, value)| job.with_value(field, value)))
    }

    pub(crate) fn progress_display(&self) -> ProgressDisplay {
        if self.quiet { ProgressDisplay::hidden() } else { ProgressDisplay::on_terminal() }
    }

    pub(crate) fn start<'a>(&self, run: Run<'a>, bar: &'a ProgressDisplay) -> Run<'a> {
        let run = signals::watch(run).on_progress(|progress| bar.show(progress));
        let run = if self.resubmit { run.resubmit() } else { run };
        let run = self.inputs.iter().fold(run, Run::input);
        let run = self.report.iter().fold(run, Run::report);
        let run = self.repairs.iter().fold(run, Run::repairs);
        self.threads.into_iter().fold(run, Run::threads)
    }
}
