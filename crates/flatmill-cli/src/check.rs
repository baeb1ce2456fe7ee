//! `flatmill check`.

use std::collections::BTreeMap;
use std::process::ExitCode;

use flatmill::{Error, FileReport, Problem, ProblemKind};

use crate::log::say;
use crate::problem_log::told;
use crate::reading::ReadingArgs;
use crate::{exit, summary};

/// This many problems are shown with their lines.
const SHOWN: u64 = 20;

/// Read as `run` does, but write nothing: show each problem under its line
#[derive(clap::Args)]
#[command(after_help = exit::HELP)]
pub(crate) struct Args {
    #[command(flatten)]
    reading: ReadingArgs,
}

pub(crate) fn check(args: Args) -> Result<ExitCode, Error> {
    let job = args.reading.job()?;
    let quiet = args.reading.quiet;
    let bar = args.reading.progress_display();
    let mut seen = 0;
    let mut by_field = BTreeMap::<(String, ProblemKind), u64>::new();
    let show = |problem: &Problem| {
        seen += 1;
        let record = problem.record().unwrap_or("the file");
        let field =
            problem.field().map_or_else(|| record.to_owned(), |field| format!("{record}.{}", field.escape_debug()));
        *by_field.entry((field, problem.kind())).or_default() += 1;
        if seen <= SHOWN && !quiet {
            let excerpt = problem.excerpt().map_or(String::new(), |excerpt| excerpt + "\n");
            bar.say(format_args!("{}\n{excerpt}", told(&job, problem)));
        }
    };
    let outcome = args.reading.start(job.run(), &bar).on_problem(show).check();
    drop(bar);
    if !quiet {
        if seen > SHOWN {
            say(format_args!("{} more are not shown. All problems, by field:", seen - SHOWN));
            by_field.iter().for_each(|((field, kind), count)| say(format_args!("{count:>9}  {kind:<17} {field}")));
        }
        let files = outcome.as_ref().map_or_else(Error::report, Some).into_iter().flat_map(|report| &report.files);
        files.flat_map(FileReport::header_lines).for_each(say);
        summary::print(&outcome, "would be rejected");
    }
    outcome.map(|report| exit::verdict(&report))
}
