//! SFTP. The library is asynchronous, and runs only while a call waits for it.

mod agent;
mod credentials;
mod failure;
mod host_key;
mod login;

use std::io::{self, ErrorKind, Read, Write};
use std::iter;
use std::time::{Duration, SystemTime};

use flatmill_core::problem::show::Quoted;
use futures_util::{StreamExt, TryStreamExt, stream};
use russh::client::Handle;
use russh_sftp::client::RawSftpSession;
use russh_sftp::client::error::Error;
use russh_sftp::extensions::{FSYNC, HardlinkExtension};
use russh_sftp::protocol::{FileAttributes, OpenFlags, Packet, StatusCode, Version};
use tokio::runtime::{Builder, Runtime};

use super::login::Login;
use super::session::{Found, Session, is_refusal, refusal, split};
use host_key::KnownHost;

/// The most that every server must take in one request.
const CHUNK: usize = 32 << 10;
/// This many requests are under way at once.
const WINDOW: usize = 64;
const MAX_NAMES: usize = 1_000_000;
/// The bits of a Unix mode that give a file's type, and two of their values.
const FILE_TYPE_BITS: u32 = 0o170_000;
const DIRECTORY: u32 = 0o040_000;
const REGULAR_FILE: u32 = 0o100_000;
const POSIX_RENAME: &str = "posix-rename@openssh.com";

pub(super) struct Sftp {
    sftp: RawSftpSession,
    version: Version,
    _ssh: Handle<KnownHost>,
    runtime: Runtime,
    timeout: Duration,
}

impl Sftp {
    pub(super) fn connect(login: &Login) -> io::Result<Sftp> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let (ssh, sftp) = runtime.block_on(login::open(login))?;
        let version = within(&runtime, login.timeout, sftp.init())?.map_err(failure)?;
        Ok(Sftp { sftp, version, _ssh: ssh, runtime, timeout: login.timeout })
    }

    fn wait<T>(&self, request: impl Future<Output = Result<T, Error>>) -> io::Result<T> {
        within(&self.runtime, self.timeout, request)?.map_err(failure)
    }

    fn stat(&self, path: &str) -> io::Result<Option<Found>> {
        let found = self.wait(async { unless(StatusCode::NoSuchFile, self.sftp.stat(or_home(path)).await) })?;
        Ok(found.map(|found| match found.attrs.permissions.unwrap_or(0) & FILE_TYPE_BITS {
            DIRECTORY => Found::Folder,
            REGULAR_FILE | 0 => Found::File(found.attrs.size),
            _ => Found::Other,
        }))
    }

    fn names(&self, folder: &str) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        let handle = self.wait(self.sftp.opendir(or_home(folder)))?.handle;
        while let Some(more) = self.wait(async { unless(StatusCode::Eof, self.sftp.readdir(&handle).await) })? {
            if more.files.is_empty() {
                break;
            }
            names.extend(more.files.into_iter().map(|file| file.filename));
            if names.len() > MAX_NAMES {
                return Err(io::Error::other("the folder has more than 1,000,000 names"));
            }
        }
        self.wait(self.sftp.close(handle)).map(|_| names)
    }

    /// Fails if this folder or one above it is there but cannot be entered, which some servers call "no such file".
    fn check_enterable(&self, folder: &str) -> io::Result<()> {
        let folder = folder.trim_end_matches('/');
        if folder.is_empty() {
            return Ok(());
        }
        let is_closed = match if_allowed(self.stat(folder))? {
            Some(Some(Found::Folder)) => !self.is_open(folder)?,
            Some(None) => {
                self.check_enterable(split(folder).0)?;
                self.is_only_listed(folder)?
            }
            _ => false,
        };
        match is_closed {
            true => Err(io::Error::other(format!("the folder {} cannot be entered", Quoted(folder)))),
            false => Ok(()),
        }
    }

    /// Whether the folder can be entered: either `folder/.` is found, or the folder can be opened. Both are tried,
    /// since a drop box cannot be opened, and a server with no real folders may not know `.`.
    fn is_open(&self, folder: &str) -> io::Result<bool> {
        if if_allowed(self.stat(&format!("{folder}/.")))?.flatten().is_some() {
            return Ok(true);
        }
        let Some(opened) = if_allowed(self.wait(self.sftp.opendir(folder)))? else { return Ok(false) };
        self.wait(self.sftp.close(opened.handle)).map(|_| true)
    }

    /// Whether the folder above lists a name of which the server tells nothing, not even that it is a broken link.
    fn is_only_listed(&self, path: &str) -> io::Result<bool> {
        let (parent, name) = split(path);
        let names = if_allowed(self.names(parent))?.unwrap_or_default();
        Ok(names.iter().any(|listed| listed == name) && if_allowed(self.wait(self.sftp.lstat(path)))?.is_none())
    }

    /// A whole chunk, unless the file ends in it. A server may give less than is asked for.
    async fn chunk(&self, handle: &str, offset: u64) -> io::Result<Vec<u8>> {
        let mut chunk = Vec::new();
        while chunk.len() < CHUNK {
            let read = self.sftp.read(handle, offset + chunk.len() as u64, (CHUNK - chunk.len()) as u32).await;
            match unless(StatusCode::Eof, read).map_err(failure)? {
                Some(read) if !read.data.is_empty() => chunk.extend(read.data),
                _ => break,
            }
        }
        Ok(chunk)
    }
}

impl Session for Sftp {
    fn ping(&mut self) -> io::Result<()> {
        self.wait(self.sftp.realpath(".")).map(drop)
    }

    fn find(&mut self, path: &str) -> io::Result<Option<Found>> {
        let found = self.stat(path)?;
        if found.is_none() {
            self.check_enterable(split(path).0)?;
        }
        Ok(found)
    }

    fn list(&mut self, folder: &str) -> io::Result<Vec<String>> {
        match self.stat(folder)? {
            Some(Found::Folder) => self.names(folder).map_err(|error| match is_refusal(&error) {
                true => io::Error::other(format!("the folder {} cannot be entered or listed: {error}", Quoted(folder))),
                false => error,
            }),
            Some(_) => Ok(Vec::new()),
            None => self.check_enterable(folder).map(|()| Vec::new()),
        }
    }

    fn modified(&mut self, path: &str) -> io::Result<Option<SystemTime>> {
        let seconds = self.wait(self.sftp.stat(path))?.attrs.mtime;
        Ok(seconds.map(|seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.into())))
    }

    fn download(&mut self, path: &str, into: &mut dyn Write) -> io::Result<()> {
        let opened = self.wait(self.sftp.open(path, OpenFlags::READ, FileAttributes::empty()))?.handle;
        let mut chunks = stream::iter((0..).step_by(CHUNK)).map(|offset| self.chunk(&opened, offset)).buffered(WINDOW);
        while let Some(chunk) = within(&self.runtime, self.timeout, chunks.try_next())?? {
            into.write_all(&chunk)?;
            if chunk.len() < CHUNK {
                break;
            }
        }
        self.wait(self.sftp.close(&opened)).map(drop)
    }

    fn upload(&mut self, path: &str, from: &mut dyn Read) -> io::Result<()> {
        let flags = OpenFlags::WRITE | OpenFlags::CREATE | OpenFlags::TRUNCATE;
        let sftp = &self.sftp;
        let handle = &self.wait(sftp.open(path, flags, FileAttributes::empty()))?.handle;
        let chunks = iter::from_fn(|| {
            let mut chunk = Vec::with_capacity(CHUNK);
            from.take(CHUNK as u64).read_to_end(&mut chunk).map(|count| (count > 0).then_some(chunk)).transpose()
        });
        let write = |(chunk, offset): (io::Result<Vec<u8>>, u64)| async move {
            sftp.write(handle, offset, chunk?).await.map(drop).map_err(failure)
        };
        let mut writes = stream::iter(chunks.zip((0..).step_by(CHUNK))).map(write).buffer_unordered(WINDOW);
        while within(&self.runtime, self.timeout, writes.try_next())??.is_some() {}
        if self.version.extensions.contains_key(FSYNC) {
            self.wait(async { unless(StatusCode::OpUnsupported, sftp.fsync(handle).await) })?;
        }
        self.wait(sftp.close(handle)).map(drop)
    }

    fn rename(&mut self, from: &str, to: &str) -> io::Result<()> {
        self.wait(self.sftp.rename(from, to)).map(drop)
    }

    fn rename_over(&mut self, from: &str, to: &str) -> io::Result<()> {
        if !self.version.extensions.contains_key(POSIX_RENAME) {
            return self.rename(from, to);
        }
        // The library has no type for this request, but its hard link request has the same fields.
        let paths = HardlinkExtension { oldpath: from.into(), newpath: to.into() }.try_into();
        match self.wait(async { self.sftp.extended(POSIX_RENAME, paths?).await })? {
            Packet::Status(status) if status.status_code == StatusCode::Ok => Ok(()),
            Packet::Status(status) => Err(failure(status.into())),
            _ => Err(failure(Error::UnexpectedPacket)),
        }
    }

    fn remove(&mut self, path: &str) -> io::Result<()> {
        self.wait(self.sftp.remove(path)).map(drop)
    }

    fn create_folder(&mut self, path: &str) -> io::Result<()> {
        self.wait(self.sftp.mkdir(path, FileAttributes::empty())).map(drop)
    }
}

fn within<T>(runtime: &Runtime, limit: Duration, step: impl Future<Output = T>) -> io::Result<T> {
    Ok(runtime.block_on(async { tokio::time::timeout(limit, step).await })?)
}

fn or_home(path: &str) -> &str {
    if path.is_empty() { "." } else { path }
}

/// Gives `None` where the server refused.
fn if_allowed<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    outcome.map(Some).or_else(|error| if is_refusal(&error) { Ok(None) } else { Err(error) })
}

/// Gives `None` where the server answered with `code`.
fn unless<T>(code: StatusCode, answer: Result<T, Error>) -> Result<Option<T>, Error> {
    match answer {
        Err(Error::Status(status)) if status.status_code == code => Ok(None),
        answer => answer.map(Some),
    }
}

fn failure(error: Error) -> io::Error {
    match error {
        Error::Status(status) if status.error_message.is_empty() => refusal(&status.status_code.to_string()),
        Error::Status(status) => refusal(&status.error_message),
        // What the library makes of a channel that has closed.
        Error::UnexpectedBehavior(_) | Error::IO(_) => ErrorKind::ConnectionAborted.into(),
        error => io::Error::other(error),
    }
}
