//! The error of an SSH connection.

use std::io::{self, ErrorKind};

/// An I/O error, wrapped because the library wants a type that its own errors convert to.
#[derive(Debug)]
pub(super) struct SshFailure(pub io::Error);

impl From<russh::Error> for SshFailure {
    fn from(error: russh::Error) -> SshFailure {
        use russh::Error::{Disconnect, HUP, IO, RecvError, SendError};
        SshFailure(match error {
            IO(error) => error,
            Disconnect | HUP | RecvError | SendError => ErrorKind::ConnectionAborted.into(),
            error => io::Error::other(format!("SSH failed: {error}")),
        })
    }
}
