//! Exit codes.

use std::process::ExitCode;

use flatmill::{Error, ErrorKind, Report};

use crate::log::say;

pub(crate) const HELP: &str = "Exit codes:
  0  finished; nothing was discarded or rejected
  1  finished; some records were discarded or rejected, and the clean ones were delivered
  2  wrong call or invalid job; nothing was read
  3  stopped; no clean output was delivered
  4  delivery was not confirmed whole; the message says what to look at before a retry
Ctrl-C delivers nothing and exits with 130, unless delivery has begun: that is finished.";

pub(crate) const INTERRUPTED: u8 = 130;

pub(crate) fn verdict(report: &Report) -> ExitCode {
    ExitCode::from(u8::from(report.discarded + report.rejected > 0))
}

pub(crate) fn failure(error: &Error) -> ExitCode {
    if error.kind() == ErrorKind::ClosedPipe {
        return error.report().map_or(ExitCode::SUCCESS, verdict);
    }
    say(format_args!("error: {error:#}"));
    code(error.kind())
}

pub(crate) fn code(kind: ErrorKind) -> ExitCode {
    ExitCode::from(match kind {
        ErrorKind::Invalid => 2,
        ErrorKind::Unconfirmed => 4,
        ErrorKind::Cancelled => INTERRUPTED,
        _ => 3,
    })
}
