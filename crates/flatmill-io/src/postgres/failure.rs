//! Why a request to PostgreSQL failed, and the error that says so.

use std::error::Error as _;
use std::fmt;

use flatmill_core::error::Error;
use flatmill_core::problem::show::Escaped;
use tokio_postgres::error::{DbError, SqlState};

use super::url::Url;

/// The classes of SQLSTATE that are about the connection, the statement, the transaction or the server, and not about a row.
const NOT_ABOUT_A_ROW: [&str; 8] = ["08", "0A", "25", "40", "53", "55", "57", "58"];
/// The server's functions whose messages are known to name no value, though their details may. The SQLSTATE would not tell,
/// since a trigger can raise any.
const QUOTE_NO_VALUE: [&str; 18] = [
    // Constraints.
    "ExecConstraints",
    "ReportNotNullViolationError",
    "_bt_check_unique",
    "check_exclusion_or_unique_constraint",
    "ri_ReportViolation",
    "ExecFindPartition",
    "ExecPartitionCheckEmitError",
    "ExecWithCheckOptions",
    "ExecEvalConstraintCheck",
    "ExecEvalConstraintNotNull",
    "domain_check_input",
    // Rights, time limits, locks and the disk.
    "aclcheck_error",
    "PreventCommandIfReadOnly",
    "ProcessInterrupts",
    "DeadLockReport",
    "mdextend",
    "mdzeroextend",
    "XLogWrite",
];

/// Why a step failed, before the URL is added.
pub(super) enum PostgresFailure {
    /// The job does not fit the database, so the run is refused as invalid.
    Invalid(String),
    /// The run must stop for this reason.
    Stopped(String),
    /// The library reported this error.
    Client(tokio_postgres::Error),
}

impl From<std::io::Error> for PostgresFailure {
    /// The only files of a load are temporary ones.
    fn from(cause: std::io::Error) -> PostgresFailure {
        PostgresFailure::Stopped(format!("{:#}", Error::spooling(cause)))
    }
}

impl PostgresFailure {
    /// What the server said, if it is the one that refused.
    pub(super) fn refusal(&self) -> Option<&DbError> {
        if let PostgresFailure::Client(error) = self { error.as_db_error() } else { None }
    }

    /// The same, if a row may be to blame.
    pub(super) fn refusal_of_a_row(&self) -> Option<&DbError> {
        self.refusal().filter(|said| !NOT_ABOUT_A_ROW.iter().any(|class| said.code().code().starts_with(class)))
    }

    /// Whether the handshake failed, or the server's rules want the connection with TLS or without.
    pub(super) fn is_about_tls(&self) -> bool {
        let PostgresFailure::Client(error) = self else { return false };
        let inner = error.source().and_then(|cause| cause.downcast_ref::<std::io::Error>()?.get_ref());
        inner.is_some_and(|inner| inner.is::<rustls::Error>())
            || error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
    }

    /// The same without anything that the server may have quoted of a row.
    pub(super) fn without_values(self) -> PostgresFailure {
        let Some(said) = self.refusal() else { return self };
        let code = said.code().code();
        let is_safe = said.routine().is_some_and(|routine| QUOTE_NO_VALUE.contains(&routine));
        let words = if is_safe { said.message() } else { "the server raised an error" };
        PostgresFailure::Stopped(format!("{} (SQLSTATE {code}; the details may be sensitive)", Escaped(words)))
    }

    /// The error for the user, which reads "cannot `verb` `url`: ...".
    pub(super) fn into_error(self, verb: &str, url: &Url) -> Error {
        let message = format!("cannot {verb} {url}: {self}");
        if matches!(self, PostgresFailure::Invalid(_)) { Error::invalid(message) } else { Error::stopped(message) }
    }
}

impl fmt::Display for PostgresFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.refusal()) {
            (_, Some(said)) => {
                let parts = [Some(said.message()), said.detail(), said.hint()];
                Escaped(&parts.into_iter().flatten().collect::<Vec<_>>().join("; ")).fmt(f)
            }
            (PostgresFailure::Invalid(why) | PostgresFailure::Stopped(why), _) => f.write_str(why),
            (PostgresFailure::Client(error), _) => match error.source().map(ToString::to_string) {
                Some(cause) => write!(f, "{error}: {cause}"),
                None => error.fmt(f),
            },
        }
    }
}
