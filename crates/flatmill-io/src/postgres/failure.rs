//! Why a request to PostgreSQL failed, and the error that says so.

use std::error::Error as _;
use std::fmt;

use flatmill_core::error::Error;
use flatmill_core::problem::show::Escaped;
use tokio_postgres::error::{DbError, SqlState};

use super::url::Url;

/// Why a step failed, before the URL is added.
pub(super) enum PostgresFailure {
    /// The job does not fit the database, so the run is refused as invalid.
    Invalid(String),
    /// The run must stop for this reason.
    Stopped(String),
    /// The library reported this error.
    Client(tokio_postgres::Error),
}

impl PostgresFailure {
    /// What the server said, if it is the one that refused.
    pub(super) fn refusal(&self) -> Option<&DbError> {
        if let PostgresFailure::Client(error) = self { error.as_db_error() } else { None }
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
        // Values are in the details, in the messages of class 22, and in whatever a trigger raises.
        let may_quote = code.starts_with("22") || said.routine() == Some("exec_stmt_raise");
        let words = if may_quote { "the server refused a row" } else { said.message() };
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
