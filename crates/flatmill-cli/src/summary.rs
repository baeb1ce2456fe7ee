//! The few lines that close a run.

use flatmill::{Error, ErrorKind, Report, Status};
use indicatif::HumanCount;

use crate::log::say;

/// The summary names this many files of a kind; the report has them all.
const NAMED: usize = 10;

/// `rejected` is how to speak of the rejected records.
pub(crate) fn print(outcome: &Result<Report, Error>, rejected: &str) {
    let report = match outcome {
        Ok(report) => Some(report),
        Err(error) if matches!(error.kind(), ErrorKind::ClosedPipe | ErrorKind::Cancelled) => None,
        Err(error) => error.report().filter(|report| report.read > 0),
    };
    let Some(report) = report else { return };
    report.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
    if !report.skipped.is_empty() {
        say(format_args!("skipped, as already loaded: {}", listed(&report.skipped)));
    }
    if !report.filtered_files.is_empty() {
        say(format_args!("skipped by `filter` in [input]: {}", listed(&report.filtered_files)));
    }
    let mut counts = match report.status {
        Status::Stopped => format!("stopped after {} read, none delivered", HumanCount(report.read)),
        _ => format!("{} read, {} clean", HumanCount(report.read), HumanCount(report.clean)),
    };
    for (count, what) in
        [(report.discarded, "discarded"), (report.filtered, "filtered"), (report.repaired, "values repaired")]
    {
        if count > 0 {
            counts += &format!(", {} {what}", HumanCount(count));
        }
    }
    let errors: Vec<_> = report.errors.iter().map(|(kind, &count)| format!("{} {kind}", HumanCount(count))).collect();
    say(if errors.is_empty() { counts } else { format!("{counts} ({})", errors.join(", ")) });
    if let Some((added, updated)) = report.added.zip(report.updated) {
        let rows = if added == 1 { "row" } else { "rows" };
        say(format_args!("{} {rows} added, {} updated", HumanCount(added), HumanCount(updated)));
    }
    if report.padded > 0 {
        let lines = if report.padded == 1 { "line" } else { "lines" };
        say(format_args!("{} short {lines} read as if trailing spaces had been stripped", HumanCount(report.padded)));
    }
    match &report.reject_files[..] {
        _ if report.rejected == 0 => {}
        [] => say(format_args!("{} {rejected}", HumanCount(report.rejected))),
        files => say(format_args!("{} {rejected} to {}", HumanCount(report.rejected), listed(files))),
    }
    if !report.reject_sheets.is_empty() {
        say(format_args!("to send back: {}", listed(&report.reject_sheets)));
    }
}

fn listed(files: &[String]) -> String {
    match files.split_at_checked(NAMED) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => files.join(", "),
    }
}
