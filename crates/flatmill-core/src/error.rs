//! What ends a run. Faults in single records are [`crate::problem::Problem`]s instead.

use std::{fmt, io};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How a run ended early, and so what the caller should do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The call or the job is wrong. Nothing was read.
    Invalid,
    /// The run stopped, and no clean output was delivered.
    Stopped,
    /// Delivery began and was not confirmed whole. The message says what to look at before a retry.
    Unconfirmed,
    /// The caller cancelled the run. Nothing was delivered.
    Cancelled,
    /// The reader of a piped output went away.
    ClosedPipe,
}

type Cause = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug)]
pub struct Error {
    pub kind: ErrorKind,
    message: String,
    cause: Option<Cause>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error { kind, message: message.into(), cause: None }
    }

    pub fn invalid(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Invalid, message)
    }

    pub fn stopped(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Stopped, message)
    }

    pub fn because(self, cause: impl Into<Cause>) -> Error {
        Error { cause: Some(cause.into()), ..self }
    }

    pub fn reading(what: impl fmt::Display, cause: io::Error) -> Error {
        Error::stopped(format!("cannot read {what}")).because(cause)
    }

    /// A cause that wraps one of these errors passes on its kind.
    pub fn writing(what: impl fmt::Display, cause: io::Error) -> Error {
        let kind = match cause.get_ref().and_then(|inner| inner.downcast_ref::<Error>()) {
            Some(inner) => inner.kind,
            None if cause.kind() == io::ErrorKind::BrokenPipe => ErrorKind::ClosedPipe,
            None => ErrorKind::Stopped,
        };
        Error::new(kind, format!("cannot write {what}")).because(cause)
    }

    pub fn spooling(cause: io::Error) -> Error {
        Error::stopped(format!("cannot use a temporary file in {}", std::env::temp_dir().display())).because(cause)
    }
}

/// `{}` is the message alone, and `{:#}` adds the chain of causes.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if f.alternate() {
            std::iter::successors(std::error::Error::source(self), |cause| cause.source())
                .try_for_each(|cause| write!(f, ": {cause}"))?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.cause.as_deref().map(|cause| cause as _)
    }
}
