//! Why a write to SQLite failed, and the error that says so.

use std::path::Path;

use flatmill_core::error::Error;
use rusqlite::ErrorCode;

use super::connection::BUSY_TIMEOUT;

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
