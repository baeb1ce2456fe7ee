//! `flatmill write`.

use std::path::PathBuf;
use std::process::ExitCode;

use flatmill::{Error, Run};

use crate::problem_log::problem_log;
use crate::reading::ReadingArgs;
use crate::{exit, resubmit_hint, summary};

const EXAMPLES: &str = "Examples:
  flatmill write payments.toml payments.xlsx -o payments.txt
  flatmill write aba wages.csv -o wages.aba --set file_header.bank=CBA --set …
  flatmill write stock.toml shop.db --query 'SELECT * FROM stock' -o stock.txt
  flatmill run nacha in.ach --to jsonl | flatmill write nacha -o out.ach";

/// Write tables in a job's layout; if any row cannot be written, nothing is
#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{}", exit::HELP))]
#[command(mut_arg("inputs", |arg| arg.value_name("TABLE").help(
    "Delimited text, JSON Lines, workbooks, Parquet, Arrow or a database, written in order [default: standard input]"
)))]
#[command(mut_arg("records", |arg| arg.help(
    "The record type of the rows that have no `_record` [default: the one that has the table's columns]"
)))]
#[command(mut_arg("encoding", |arg| arg.help("The written file's encoding, in place of the job's")))]
#[command(mut_arg("max_rejects", |arg| arg.help(
    "Write the other rows, unless more than this count or share cannot be written, such as 10 or 5% [default: 0]"
)))]
pub(crate) struct Args {
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "DEST")]
    output: Option<PathBuf>,
    /// Where the rows go that cannot be written, with their reasons in DEST.jsonl [default: rejected.txt, or the next free name]
    #[arg(long, value_name = "DEST")]
    rejects: Option<PathBuf>,
    /// Also write a .xlsx or .csv table of the rejects and their reasons, to send back
    #[arg(long, value_name = "DEST")]
    reject_sheet: Option<PathBuf>,
    /// The SQL query that gives the rows of a database
    #[arg(long, value_name = "SQL")]
    query: Option<String>,
    /// The sheet of a workbook [default: the one with the job's headings]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The encoding of a table of delimited text [default: utf-8]
    #[arg(long, value_name = "NAME")]
    table_encoding: Option<String>,
    #[command(flatten)]
    reading: ReadingArgs,
}

pub(crate) fn write(args: Args) -> Result<ExitCode, Error> {
    let job = args.reading.job()?;
    let quiet = args.reading.quiet;
    let bar = args.reading.progress_display();
    let run =
        args.reading.start(job.write(), &bar).on_problem(problem_log(&bar, &job, if quiet { 0 } else { u64::MAX }));
    let run = args.output.iter().fold(run, Run::output);
    let run = args.query.as_deref().into_iter().fold(run, Run::query);
    let run = args.sheet.as_deref().into_iter().fold(run, Run::sheet);
    let run = args.table_encoding.as_deref().into_iter().fold(run, Run::table_encoding);
    let run = args.reject_sheet.iter().fold(run, Run::reject_sheet);
    let outcome = args.rejects.iter().fold(run, Run::rejects).execute();
    drop(bar);
    if !quiet {
        summary::print(&outcome, "rejected");
        let more: Vec<_> = args.table_encoding.iter().flat_map(|name| ["--table-encoding", name]).collect();
        outcome.iter().for_each(|report| resubmit_hint::print("write", &job, &args.reading, &more, report));
    }
    outcome.map(|report| exit::verdict(&report))
}
