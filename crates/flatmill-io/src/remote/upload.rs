//! An output that appears on a server whole or not at all.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, Seek, Write};
use std::time::SystemTime;

use flatmill_core::error::{Error, ErrorKind};

use super::cancel::Watched;
use super::server::explained;
use super::session::{Found, Session, is_refusal, make_folder};
use super::{Remote, file_size};
use crate::file::{HIDDEN_PREFIX, HIDDEN_SUFFIX};

/// Gathers its bytes locally, sends them under a temporary name, and renames that. Dropping it aborts.
pub struct Upload {
    target: Remote,
    /// The bytes, until they are on the server.
    spool: Option<BufWriter<File>>,
    /// What there may be to remove from the server.
    temporary: Option<Remote>,
}

impl Upload {
    /// Logs in at once, so that a wrong password does not wait for the end of the run.
    pub fn create(target: &Remote) -> io::Result<Upload> {
        let found = match target.name() {
            "" | "." | ".." => Some(Found::Folder),
            _ => target.server.with(|session| session.find(&target.on_server()))?,
        };
        if found.is_some() {
            file_size(found)?;
        }
        Ok(Upload { target: target.clone(), spool: Some(BufWriter::new(tempfile::tempfile()?)), temporary: None })
    }

    /// Puts all that was written on the server, under the temporary name. Nothing can be written after it.
    pub fn send(&mut self) -> io::Result<()> {
        let Some(spool) = &mut self.spool else { return Ok(()) };
        let size = spool.stream_position()?;
        spool.rewind()?;
        let temporary = temporary_beside(&self.target);
        self.target.server.with(|session| {
            make_folder(session, &temporary.folder().on_server())?;
            let path = self.temporary.insert(temporary).on_server();
            session.upload(&path, &mut Watched(spool.get_mut()))?;
            match file_size(session.find(&path)?)? {
                Some(stored) if stored != size => {
                    Err(io::Error::other(format!("{size} bytes were sent, but the server has {stored}")))
                }
                _ => Ok(()),
            }
        })?;
        self.spool = None;
        Ok(())
    }

    /// Puts the file in place of whatever is at its path.
    pub fn publish(mut self) -> io::Result<()> {
        let target = self.target.clone();
        self.rename(|session, from| replace(session, from, &target).map(|()| true)).map(drop)
    }

    /// Gives the file `path`, only if that is free. After `false`, try another.
    pub fn publish_as_new(&mut self, path: &str) -> io::Result<bool> {
        let to = self.target.at(path).on_server();
        self.rename(|session, from| rename_as_new(session, from, &to))
    }

    fn rename(&mut self, rename: impl FnOnce(&mut dyn Session, &str) -> io::Result<bool>) -> io::Result<bool> {
        self.send()?;
        let Some(temporary) = &self.temporary else { return Ok(true) };
        let is_done = self.target.server.with(|session| rename(session, &temporary.on_server()))?;
        self.temporary.take_if(|_| is_done);
        Ok(is_done)
    }
}

pub fn rename_as_new(session: &mut dyn Session, from: &str, to: &str) -> io::Result<bool> {
    if session.find(to)?.is_some() {
        return Ok(false);
    }
    session.rename(from, to, false).map(|()| true).map_err(unless_refused)
}

/// Where the server does not rename over a file, the old one steps aside until the new one is in place.
fn replace(session: &mut dyn Session, from: &str, target: &Remote) -> io::Result<()> {
    let to = target.on_server();
    match session.rename(from, &to, true) {
        Err(error) if is_refusal(&error) && matches!(session.find(&to)?, Some(Found::File(_))) => {}
        renamed => return renamed.map_err(unless_refused),
    }
    let aside = temporary_beside(target);
    let lost = |error| unconfirmed(&format!("the old file may now be named {}; ", aside.name()), error);
    session
        .rename(&to, &aside.on_server(), false)
        .map_err(|error| if is_refusal(&error) { error } else { lost(error) })?;
    match session.rename(from, &to, false) {
        Ok(()) => _ = session.remove(&aside.on_server()),
        Err(error) if is_refusal(&error) && session.rename(&aside.on_server(), &to, false).is_ok() => {
            return Err(error);
        }
        Err(error) => return Err(lost(error)),
    }
    Ok(())
}

fn unless_refused(error: io::Error) -> io::Error {
    if is_refusal(&error) { error } else { unconfirmed("", error) }
}

fn unconfirmed(note: &str, cause: io::Error) -> io::Error {
    let message = format!("its rename was not confirmed ({note}look whether it is on the server before a retry)");
    io::Error::other(Error::new(ErrorKind::Unconfirmed, message).because(explained(cause)))
}

fn temporary_beside(target: &Remote) -> Remote {
    let random = RandomState::new().hash_one(SystemTime::now());
    target.folder().join(&format!("{HIDDEN_PREFIX}{random:016x}{HIDDEN_SUFFIX}"))
}

pub fn is_temporary(name: &str) -> bool {
    name.starts_with(HIDDEN_PREFIX) && name.ends_with(HIDDEN_SUFFIX)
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
            _ = temporary.server.with(|session| session.remove(&temporary.on_server()));
        }
    }
}
