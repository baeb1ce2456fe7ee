//! Where files are kept: one interface for disks and servers, so that intake and delivery are written once.

mod context;
mod glob;
mod location;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use context::Context;
pub(crate) use context::Watched;
pub use glob::{Glob, Wildcard};
pub use location::Location;

use crate::file::{Access, Identity};

/// What is at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    /// With its size, if the store tells it.
    File(Option<u64>),
    Folder,
    /// A pipe, a device or a link that leads nowhere.
    Other,
}

/// What a store tells of a file that changes when the file does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub size: Option<u64>,
    pub modified: Option<SystemTime>,
    /// Its number on a disk.
    pub node: Option<u64>,
}

/// A disk or a server. Nothing here needs a rename, or a folder that exists without files.
pub trait Store: Send + Sync {
    /// What is at the path, with links followed. A folder on the way that cannot be entered is an error.
    fn find(&self, path: &Path) -> io::Result<Option<Found>>;

    /// That of the file at the path, if there is one.
    fn stamp(&self, path: &Path) -> io::Result<Option<Stamp>>;

    /// All the names in a folder; none, if it is not one.
    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>>;

    /// The file, or a temporary copy of it.
    fn open(&self, path: &Path, context: &Context<'_>) -> io::Result<File>;

    /// Starts a file for `path`, which nobody sees until it is published.
    fn stage(&self, path: &Path) -> io::Result<Box<dyn Staging>>;

    /// Moves a file, making the folders that `to` lacks. False if `to` is taken, which is never replaced.
    fn move_to(&self, from: &Path, to: &Path) -> io::Result<bool>;

    fn remove(&self, path: &Path) -> io::Result<()>;

    /// Gives a file a second name, which must be free. False if that is not possible here.
    fn link(&self, _from: &Path, _to: &Path) -> bool {
        false
    }

    /// The earliest time at which the file can have come to be as it is, under this name.
    fn published(&self, path: &Path) -> Option<SystemTime> {
        self.stamp(path).ok()??.modified
    }

    /// Who is logged in where. Files move only within one account. A disk has none.
    fn account(&self) -> Option<String>;

    /// What all spellings of a path have in common, with `/` between its parts.
    fn canonical(&self, path: &Path) -> String;

    /// Two paths that share one of these name one file.
    fn identities(&self, path: &Path) -> Vec<Identity> {
        vec![Identity::Path(self.canonical(path).into())]
    }

    /// The path as messages and reports name it.
    fn shown(&self, path: &Path) -> String;

    /// The same without the name that was logged in with, for what goes back to a partner.
    fn shown_without_login(&self, path: &Path) -> String {
        self.shown(path)
    }

    /// The path as an argument of a later command, if it can be typed.
    fn typed(&self, path: &Path) -> Option<String>;

    fn join(&self, folder: &Path, name: &Path) -> PathBuf {
        folder.join(name)
    }

    /// Whether the path is that of a pipe or device, beside which no file belongs.
    fn is_stream(&self, _path: &Path) -> bool {
        false
    }

    /// Who may read the file, if that carries over to other files.
    fn access(&self, _path: &Path) -> Access {
        Access::default()
    }
}

/// A file on its way to a store. Dropping it leaves the store as it was.
pub trait Staging: Write + Send {
    /// Lets nobody read it whom `access` keeps out.
    fn restrict(&mut self, _access: Access) -> io::Result<()> {
        Ok(())
    }

    /// Makes all that was written safe in the store, still unseen. Nothing can be written after it.
    fn finish(&mut self, context: &Context<'_>) -> io::Result<()>;

    /// Gives up what a finished file holds open, so that any number can wait.
    fn close(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// Puts the finished file in place of whatever is at its path.
    fn publish(&mut self) -> io::Result<()>;

    /// Gives the finished file `path`, in the same folder, only if that is free. After `false`, try another.
    fn publish_as_new(&mut self, path: &Path) -> io::Result<bool>;
}
