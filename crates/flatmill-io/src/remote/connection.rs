//! One connection for each login, made when it is needed and made again when it was lost.

use std::io::{self, ErrorKind};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use flatmill_core::error::Error;

#[cfg(any(feature = "ftp", feature = "sftp"))]
use super::login::Scheme;
use super::login::{Login, TRUSTED_IDLE};
use super::session::Session;

pub(super) struct Connection {
    pub login: Login,
    /// The connection, and when it was last used.
    idle: Mutex<Option<(Box<dyn Session>, Instant)>>,
}

impl Connection {
    pub(super) fn new(login: Login) -> Connection {
        Connection { login, idle: Mutex::new(None) }
    }

    /// Does `work` once, on a connection that has just answered. A failure closes the connection.
    pub(super) fn with<T>(&self, work: impl FnOnce(&mut dyn Session) -> io::Result<T>) -> io::Result<T> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let recent = idle.take().filter(|(_, since)| since.elapsed() < TRUSTED_IDLE);
        let alive = recent.and_then(|(mut session, _)| session.ping().is_ok().then_some(session));
        let mut session = alive.map_or_else(|| connect(&self.login), Ok).map_err(explained)?;
        let done = work(&mut *session).map_err(explained)?;
        *idle = Some((session, Instant::now()));
        Ok(done)
    }
}

/// Puts a socket's error in plain words. Its kind is dropped too, since a run takes a broken pipe to mean that the
/// reader of its output has gone, and ends quietly.
pub(super) fn explained(error: io::Error) -> io::Error {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, TimedOut, UnexpectedEof, WouldBlock};
    io::Error::other(Error::stopped(match error.kind() {
        TimedOut | WouldBlock => "the server did not answer in time (`?timeout=SECONDS` in the URL sets the limit)",
        BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof => "the connection was lost",
        _ => return error,
    }))
}

fn connect(login: &Login) -> io::Result<Box<dyn Session>> {
    match login.scheme {
        #[cfg(feature = "ftp")]
        Scheme::Ftp | Scheme::Ftps => Ok(Box::new(super::ftp::Ftp::connect(login)?)),
        #[cfg(feature = "sftp")]
        Scheme::Sftp => Ok(Box::new(super::sftp::Sftp::connect(login)?)),
        #[allow(unreachable_patterns)]
        _ => Err(ErrorKind::Unsupported.into()),
    }
}
