//! `flatmill run`.

use std::path::PathBuf;
use std::process::ExitCode;

use flatmill::{Error, Run};

use crate::problem_log::problem_log;
use crate::reading::ReadingArgs;
use crate::{exit, resubmit_hint, summary};

/// The log shows this many problems of each kind.
const SHOWN: u64 = 20;

const EXAMPLES: &str = "Examples:
  flatmill run payments.toml payments.txt -o payments.parquet
  flatmill run payments.toml 'inbox/*.txt.gz' -o payments.csv --rejects bad.txt
  flatmill run payments.toml 'inbox/*.txt' -o 'out/{input}.csv' --rejects 'bad/{input}'
  cat payments.txt | flatmill run payments.toml - --to jsonl";

/// Run a job: clean records to the output, rejected ones to the reject file
#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{}", exit::HELP))]
pub(crate) struct Args {
    /// Where clean records go; a postgres:// URL or the extension gives the format [default: the job's `to`, or CSV on standard output]
    #[arg(short, long, value_name = "DEST")]
    output: Option<PathBuf>,
    /// The output's format: csv, tsv, json, jsonl, parquet, arrow, xlsx, sqlite, source for the input's own, or fixed for the job's `layout`
    #[arg(long, value_name = "FORMAT")]
    to: Option<String>,
    /// Where rejected records go, with their reasons in DEST.jsonl [default: rejected.txt, or .xlsx and so on for a table, or the next free name]
    #[arg(long, value_name = "DEST")]
    rejects: Option<PathBuf>,
    /// Also write a .xlsx or .csv table of the rejects and their reasons, to send back
    #[arg(long, value_name = "DEST")]
    reject_sheet: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingArgs,
}

pub(crate) fn run(args: Args) -> Result<ExitCode, Error> {
    let job = args.reading.job()?;
    let quiet = args.reading.quiet;
    let bar = args.reading.progress_display();
    // A layout is written only if every row can be, so each one that cannot is shown.
    let most = if job.has_layout() { u64::MAX } else { SHOWN };
    let run = args.reading.start(job.run(), &bar).on_problem(problem_log(&bar, &job, if quiet { 0 } else { most }));
    let run = args.output.iter().fold(run, Run::output);
    let run = args.to.iter().fold(run, |run, name| run.format(name));
    let run = args.reject_sheet.iter().fold(run, Run::reject_sheet);
    let outcome = args.rejects.iter().fold(run, Run::rejects).execute();
    drop(bar);
    if !quiet {
        summary::print(&outcome, "rejected");
        outcome.iter().for_each(|report| resubmit_hint::print("run", &job, &args.reading, &[], report));
    }
    outcome.map(|report| exit::verdict(&report))
}
