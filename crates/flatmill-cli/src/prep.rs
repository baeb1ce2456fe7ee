//! `flatmill prep`.

use std::path::PathBuf;
use std::process::ExitCode;

use flatmill::{Error, Job, Run};

use crate::signals;

const EXAMPLES: &str = "Examples:
  flatmill prep payments.toml payments.txt | head
  flatmill prep payments.toml payments.txt.gz -o repaired.txt";

/// Write a file as the job's pre-processing rules leave it, in its own encoding
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The job file, or the name of a built-in layout
    job: PathBuf,
    /// One file; `-` is standard input [default: the job's `path`]
    input: Option<PathBuf>,
    /// Where the text goes [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The input's encoding, in place of the job's
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

pub(crate) fn prep(args: Args) -> Result<ExitCode, Error> {
    let job = args.encoding.iter().try_fold(Job::load(&args.job)?, |job, name| job.with_encoding(name))?;
    let run = args.input.iter().fold(signals::watch(job.run()), Run::input);
    args.output.iter().fold(run, Run::output).prep().map(|()| ExitCode::SUCCESS)
}
