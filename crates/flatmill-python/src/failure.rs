//! The engine's errors as the package's exceptions.

use std::fmt::Display;

use flatmill::{ErrorKind, Report};
use pyo3::prelude::*;

pyo3::import_exception!(flatmill, JobError);
pyo3::import_exception!(flatmill, StoppedError);
pyo3::import_exception!(flatmill, UnconfirmedError);

/// An error that can be copied and worded without the GIL.
#[derive(Clone)]
pub struct Failure {
    kind: ErrorKind,
    pub message: String,
    /// As JSON.
    pub report: Option<String>,
}

impl Failure {
    pub fn invalid(message: impl Display) -> Failure {
        Failure { kind: ErrorKind::Invalid, message: message.to_string(), report: None }
    }

    pub fn stopped(message: impl Display) -> Failure {
        Failure { kind: ErrorKind::Stopped, ..Failure::invalid(message) }
    }

    pub fn is_unconfirmed(&self) -> bool {
        self.kind == ErrorKind::Unconfirmed
    }

    /// A thread ended without a result.
    pub fn panic() -> Failure {
        Failure::stopped("flatmill failed inside; standard error has the details")
    }
}

impl From<flatmill::Error> for Failure {
    fn from(error: flatmill::Error) -> Failure {
        Failure { kind: error.kind(), message: format!("{error:#}"), report: error.report().map(Report::to_json) }
    }
}

impl From<flatmill_core::error::Error> for Failure {
    fn from(error: flatmill_core::error::Error) -> Failure {
        Failure { kind: error.kind, message: format!("{error:#}"), report: None }
    }
}

impl From<Failure> for PyErr {
    fn from(Failure { kind, message, report }: Failure) -> PyErr {
        match kind {
            ErrorKind::Invalid => JobError::new_err((message, report)),
            ErrorKind::Unconfirmed => UnconfirmedError::new_err((message, report)),
            _ => StoppedError::new_err((message, report)),
        }
    }
}
