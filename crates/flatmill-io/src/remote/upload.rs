//! An output that appears on a server whole or not at all.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use flatmill_core::error::{Error, ErrorKind};
use flatmill_core::file::Spool;

use super::connection::{Connection, explained};
use super::session::{Found, Session, file_size, is_refusal, make_folder, split};
use crate::context::{Cancellable, Context};
use crate::file::{HIDDEN_PREFIX, HIDDEN_SUFFIX};
use crate::store::Staging;

/// Gathers its bytes locally, sends them under a temporary name, and renames that. Dropping it aborts.
pub(super) struct Upload {
    connection: Arc<Connection>,
    target: String,
    /// The bytes, until they are on the server.
    spool: Option<BufWriter<Spool>>,
    /// The temporary name on the server, from the start of the upload until the rename.
    temporary: Option<String>,
}

impl Upload {
    /// Logs in at once, so that a wrong password does not wait for the end of the run.
    pub(super) fn create(connection: Arc<Connection>, target: String) -> io::Result<Upload> {
        let found = match split(&target).1 {
            "" | "." | ".." => Some(Found::Folder),
            _ => connection.with(|session| session.find(&target))?,
        };
        if found.is_some() {
            file_size(found)?;
        }
        Ok(Upload { connection, target, spool: Some(BufWriter::new(Spool::default())), temporary: None })
    }

    fn rename(&mut self, rename: impl FnOnce(&mut dyn Session, &str) -> io::Result<bool>) -> io::Result<bool> {
        let sent = self.temporary.as_ref().filter(|_| self.spool.is_none());
        let temporary = sent.ok_or_else(|| io::Error::other("the file is not on the server"))?;
        let is_done = self.connection.with(|session| rename(session, temporary))?;
        self.temporary.take_if(|_| is_done);
        Ok(is_done)
    }
}

impl Staging for Upload {
    fn finish(&mut self, context: &Context<'_>) -> io::Result<()> {
        let Some(spool) = &mut self.spool else { return Ok(()) };
        let size = spool.stream_position()?;
        spool.rewind()?;
        self.connection.with(|session| {
            make_folder(session, split(&self.target).0)?;
            let path = self.temporary.insert(temporary_beside(&self.target));
            session.upload(path, &mut Cancellable { inner: spool.get_mut(), context })?;
            match file_size(session.find(path)?)? {
                Some(stored) if stored != size => {
                    Err(io::Error::other(format!("{size} bytes were sent, but the server has {stored}")))
                }
                _ => Ok(()),
            }
        })?;
        self.spool = None;
        Ok(())
    }

    fn publish(&mut self) -> io::Result<()> {
        let target = self.target.clone();
        self.rename(|session, from| replace(session, from, &target).map(|()| true)).map(drop)
    }

    fn publish_as_new(&mut self, path: &Path) -> io::Result<bool> {
        let to = self.connection.login.server_path(path);
        self.rename(|session, from| rename_as_new(session, from, &to))
    }
}

pub(super) fn rename_as_new(session: &mut dyn Session, from: &str, to: &str) -> io::Result<bool> {
    if session.find(to)?.is_some() {
        return Ok(false);
    }
    session.rename(from, to).map(|()| true).map_err(unconfirmed_unless_refused)
}

/// Renames `from` over `to`. If the server refuses that, the old file is renamed aside until the new one is in place.
fn replace(session: &mut dyn Session, from: &str, to: &str) -> io::Result<()> {
    match session.rename_over(from, to) {
        Err(error) if is_refusal(&error) && matches!(session.find(to)?, Some(Found::File(_))) => {}
        renamed => return renamed.map_err(unconfirmed_unless_refused),
    }
    let aside = temporary_beside(to);
    let lost = |error| unconfirmed(&format!("the old file may now be named {}; ", split(&aside).1), error);
    session.rename(to, &aside).map_err(|error| if is_refusal(&error) { error } else { lost(error) })?;
    match session.rename(from, to) {
        Ok(()) => _ = session.remove(&aside),
        Err(error) if is_refusal(&error) && session.rename(&aside, to).is_ok() => {
            return Err(error);
        }
        Err(error) => return Err(lost(error)),
    }
    Ok(())
}

/// After any error but a refusal, it is not known whether the rename happened.
fn unconfirmed_unless_refused(error: io::Error) -> io::Error {
    if is_refusal(&error) { error } else { unconfirmed("", error) }
}

fn unconfirmed(note: &str, cause: io::Error) -> io::Error {
    let message = format!("its rename was not confirmed ({note}look whether it is on the server before a retry)");
    io::Error::other(Error::new(ErrorKind::Unconfirmed, message).because(explained(cause)))
}

fn temporary_beside(target: &str) -> String {
    let random = RandomState::new().hash_one(SystemTime::now());
    let folder = &target[..target.len() - split(target).1.len()];
    format!("{folder}{HIDDEN_PREFIX}{random:016x}{HIDDEN_SUFFIX}")
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.spool.as_mut().ok_or_else(|| io::Error::other("the file was sent already"))?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.spool.as_mut().map_or(Ok(()), Write::flush)
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if let Some(temporary) = &self.temporary {
            // The run is failing already, perhaps because the server is out of reach.
            _ = self.connection.with(|session| session.remove(temporary));
        }
    }
}
