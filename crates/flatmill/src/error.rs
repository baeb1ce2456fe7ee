//! The error of the public API.

use std::fmt;

use flatmill_core::error::{Error as Inner, ErrorKind};
use flatmill_core::sink::Report;

/// Why a job was refused or a run ended early. `{:#}` shows it with its causes.
#[derive(Debug)]
pub struct Error {
    inner: Inner,
    report: Option<Box<Report>>,
}

impl Error {
    pub(crate) fn new(inner: Inner) -> Error {
        Error { inner, report: None }
    }

    pub(crate) fn after(inner: Inner, report: Report) -> Error {
        Error { inner, report: Some(Box::new(report)) }
    }

    /// What happened to the outputs, and so what to do next.
    pub fn kind(&self) -> ErrorKind {
        self.inner.kind
    }

    /// The account of the run up to its end, if it began.
    pub fn report(&self) -> Option<&Report> {
        self.report.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.inner.source()
    }
}
