//! Files on FTP, FTPS and SFTP servers. Each is copied whole to or from a local temporary file.

// A build without a protocol still reads its URLs, in order to refuse them.
#![cfg_attr(not(all(feature = "ftp", feature = "sftp")), allow(dead_code))]

mod cancel;
#[cfg(feature = "ftp")]
mod ftp;
mod glob;
mod server;
mod session;
#[cfg(feature = "sftp")]
mod sftp;
mod upload;
mod url;

use std::fmt;
use std::fs::File;
use std::io::{self, ErrorKind, Seek};
use std::sync::Arc;

use cancel::Watched;
pub use cancel::cancel_on;
use server::Server;
use session::{Found, make_folder, split};
pub use upload::Upload;
pub use url::{Expand, decode, is_url};

/// A path on a server. However it is shown, it has no password.
#[derive(Clone)]
pub struct Remote {
    server: Arc<Server>,
    /// What follows the URL's first slash, decoded.
    path: String,
}

impl Remote {
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Another path on the same server.
    pub fn at(&self, path: impl Into<String>) -> Remote {
        Remote { server: self.server.clone(), path: path.into() }
    }

    /// What has this name in the folder that this is.
    pub fn join(&self, name: &str) -> Remote {
        let slash = if self.path.is_empty() || self.path.ends_with('/') { "" } else { "/" };
        self.at(format!("{}{slash}{name}", self.path))
    }

    pub fn folder(&self) -> Remote {
        self.at(split(&self.path).0)
    }

    pub fn name(&self) -> &str {
        split(&self.path).1
    }

    /// Whether both are reached as the same user of the same server.
    pub fn shares_account(&self, other: &Remote) -> bool {
        self.server.login.account() == other.server.login.account()
    }

    /// What all spellings of this path have in common, as far as can be told without asking the server.
    pub fn identity(&self) -> String {
        let (path, mut parts) = (self.on_server(), Vec::new());
        for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
            if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
                parts.push(part);
            }
        }
        format!("{}/{}{}", self.server.login.account(), if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
    }

    pub fn exists(&self) -> io::Result<bool> {
        self.server.with(|session| Ok(session.find(&self.on_server())?.is_some()))
    }

    /// The whole file, in a temporary one.
    pub fn download(&self) -> io::Result<File> {
        let (path, mut spool) = (self.on_server(), tempfile::tempfile()?);
        self.server.with(|session| {
            let size = file_size(session.find(&path)?)?;
            session.download(&path, &mut Watched(&mut spool))?;
            match (size, spool.stream_position()?) {
                (Some(size), got) if size != got => Err(io::Error::other(format!(
                    "the server gave its size as {size} bytes, but {got} arrived: the transfer was cut, or the file changed"
                ))),
                _ => spool.rewind(),
            }
        })?;
        Ok(spool)
    }

    /// Renames the file, making the folders that `to` lacks. False if `to` is taken.
    pub fn move_to(&self, to: &Remote) -> io::Result<bool> {
        self.server.with(|session| {
            make_folder(session, &to.folder().on_server())?;
            upload::rename_as_new(session, &self.on_server(), &to.on_server())
        })
    }

    fn on_server(&self) -> String {
        self.server.login.scheme.server_path(&self.path)
    }
}

/// The size, if the server tells it, of what must be a file.
fn file_size(found: Option<Found>) -> io::Result<Option<u64>> {
    match found {
        Some(Found::File(size)) => Ok(size),
        Some(Found::Folder) => Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder, not a file")),
        Some(Found::Other) => Err(io::Error::other("it is not a regular file")),
        None => Err(io::Error::new(ErrorKind::NotFound, "the server has no such file")),
    }
}

impl PartialEq for Remote {
    fn eq(&self, other: &Remote) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Remote {}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.server.login.shown, self.path)
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string().fmt(f)
    }
}
