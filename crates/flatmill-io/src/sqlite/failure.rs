//! Why a write to SQLite failed, and the error that says so.

use std::path::Path;

use flatmill_core::error::Error;
use flatmill_core::problem::show::Escaped;
use rusqlite::{ErrorCode, ffi};

use super::connection::BUSY_TIMEOUT;
use crate::sql::refused_at;

/// Why a step failed, before the database's path is added.
pub(super) enum SqliteFailure {
    /// The job does not fit the database, so the run is refused as invalid.
    Invalid(String),
    /// The run must stop for this reason.
    Stopped(String),
    /// The library reported this error.
    Sqlite(rusqlite::Error),
}

impl From<rusqlite::Error> for SqliteFailure {
    fn from(error: rusqlite::Error) -> SqliteFailure {
        SqliteFailure::Sqlite(error)
    }
}

impl SqliteFailure {
    /// Whether a row is to blame, and not the database or its disk. `Unknown` is the code of an expression that fails.
    pub(super) fn is_about_a_row(&self) -> bool {
        use ErrorCode::{ConstraintViolation, TooBig, TypeMismatch, Unknown};
        match self {
            SqliteFailure::Sqlite(error) => {
                matches!(error.sqlite_error_code(), Some(ConstraintViolation | TooBig | TypeMismatch | Unknown))
            }
            other => matches!(other, SqliteFailure::Stopped(_)),
        }
    }

    /// The same with the input and the line of its row. With `hides_values`, it lacks any words that may quote the row.
    pub(super) fn at(self, file: &str, line: u64, hides_values: bool) -> SqliteFailure {
        let words = match self {
            SqliteFailure::Sqlite(error) => {
                let may_quote = error.sqlite_error().is_none_or(|said| {
                    said.code != ErrorCode::ConstraintViolation
                        || said.extended_code.get() == ffi::SQLITE_CONSTRAINT_TRIGGER
                });
                match hides_values && may_quote {
                    true => "the table refused a row (the details may be sensitive)".into(),
                    false => Escaped(&error.to_string()).to_string(),
                }
            }
            SqliteFailure::Invalid(why) | SqliteFailure::Stopped(why) => why,
        };
        SqliteFailure::Stopped(refused_at(file, line, words))
    }

    pub(super) fn into_error(self, path: &Path) -> Error {
        let path = path.display();
        match self {
            SqliteFailure::Invalid(why) => Error::invalid(format!("cannot write {path}: {why}")),
            SqliteFailure::Stopped(why) => Error::stopped(format!("cannot write {path}: {why}")),
            SqliteFailure::Sqlite(error) => match error.sqlite_error_code() {
                Some(ErrorCode::DatabaseBusy) => Error::stopped(format!(
                    "{path} is still in use by another program after {} seconds; run again when that is done",
                    BUSY_TIMEOUT.as_secs()
                )),
                Some(ErrorCode::NotADatabase) => {
                    Error::invalid(format!("{path} is not a SQLite database; move it, or name another output"))
                }
                // As text, since the error's own cause only repeats it.
                _ => Error::stopped(format!("cannot write {path}")).because(error.to_string()),
            },
        }
    }
}
