//! The operations that FTP and SFTP each provide, and what is built from them alike for both.

use std::io::{self, ErrorKind, Read, Write};
use std::time::SystemTime;

use flatmill_core::problem::show::Escaped;

pub(super) use crate::store::Found;

/// A connection that is logged in. A relative path starts at the login's folder, which is the empty path.
pub(super) trait Session: Send {
    fn ping(&mut self) -> io::Result<()>;
    /// What is at the path, with links followed.
    fn find(&mut self, path: &str) -> io::Result<Option<Found>>;
    /// When a file was last changed, if the server tells it.
    fn modified(&mut self, path: &str) -> io::Result<Option<SystemTime>>;
    /// The names in a folder, as the server gives them. The list is empty if the folder is not there.
    fn list(&mut self, folder: &str) -> io::Result<Vec<String>>;
    /// Succeeds only once the server has confirmed the end of the file.
    fn download(&mut self, path: &str, into: &mut dyn Write) -> io::Result<()>;
    /// Succeeds only once the server has confirmed that it has the file.
    fn upload(&mut self, path: &str, from: &mut dyn Read) -> io::Result<()>;
    fn rename(&mut self, from: &str, to: &str) -> io::Result<()>;
    /// Like `rename`, but asks for a file at `to` to be replaced in one step, which the server may refuse.
    fn rename_over(&mut self, from: &str, to: &str) -> io::Result<()> {
        self.rename(from, to)
    }
    fn remove(&mut self, path: &str) -> io::Result<()>;
    fn create_folder(&mut self, path: &str) -> io::Result<()>;
}

/// The error for a request that the server refused, after which nothing has changed.
/// Any other error leaves the outcome unknown.
pub(super) fn refusal(answer: &str) -> io::Error {
    io::Error::new(ErrorKind::PermissionDenied, format!("the server answered: {}", Escaped(answer.trim())))
}

pub(super) fn is_refusal(error: &io::Error) -> bool {
    error.kind() == ErrorKind::PermissionDenied
}

/// A path's folder and name.
pub(super) fn split(path: &str) -> (&str, &str) {
    match path.rsplit_once('/') {
        Some(("", name)) => ("/", name),
        parts => parts.unwrap_or(("", path)),
    }
}

/// Creates the folder and those above it, where they are missing.
pub(super) fn make_folder(session: &mut dyn Session, path: &str) -> io::Result<()> {
    let path = path.trim_end_matches('/');
    if path.is_empty() || session.find(path)?.is_some() {
        return Ok(());
    }
    make_folder(session, split(path).0)?;
    match session.create_folder(path) {
        // Another run may have made it, or it is a drop box that cannot be looked at. The next step finds out.
        Err(error) if is_refusal(&error) => Ok(()),
        created => created,
    }
}

/// Fails unless `found` is a regular file, and gives its size if the server tells it.
pub(super) fn file_size(found: Option<Found>) -> io::Result<Option<u64>> {
    match found {
        Some(Found::File(size)) => Ok(size),
        Some(Found::Folder) => Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder, not a file")),
        Some(Found::Other) => Err(io::Error::other("it is not a regular file")),
        None => Err(io::Error::new(ErrorKind::NotFound, "the server has no such file")),
    }
}
