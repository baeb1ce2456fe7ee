//! What every store can do.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use flatmill_core::file::SharedFile;

use crate::context::Context;
use crate::file::{Access, Identity, Staging};

/// What is at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    /// A regular file, with its size if the store tells it.
    File(Option<u64>),
    Folder,
    /// A pipe, a device or a link that leads nowhere.
    Other,
}

/// The facts about a file by which a change to it is noticed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub size: Option<u64>,
    pub modified: Option<SystemTime>,
    /// Its inode, if it is on a disk that has them.
    pub node: Option<u64>,
}

/// A disk or a server. A store need not be able to rename a file, or to keep an empty folder.
pub trait Store: Send + Sync {
    /// What is at the path, with links followed. A folder on the way that cannot be entered is an error.
    fn find(&self, path: &Path) -> io::Result<Option<Found>>;

    /// The stamp of the file at the path, if there is one.
    fn stamp(&self, path: &Path) -> io::Result<Option<Stamp>>;

    /// All the names in a folder. The list is empty if the path is not a folder.
    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>>;

    /// The file, or a temporary copy of it. The handle is at its first byte.
    fn open(&self, path: &Path, context: &Context<'_>) -> io::Result<SharedFile>;

    /// Starts a file for `path`, which nobody sees until it is published.
    fn stage(&self, path: &Path) -> io::Result<Box<dyn Staging>>;

    /// Moves a file, making the folders that `to` lacks. False if `to` is taken, which is never replaced.
    fn move_to(&self, from: &Path, to: &Path) -> io::Result<bool>;

    fn remove(&self, path: &Path) -> io::Result<()>;

    /// Gives a file a second name, which must be free. False if that is not possible here.
    fn link(&self, _from: &Path, _to: &Path) -> bool {
        false
    }

    /// When the file last got its contents or its name. A store that cannot tell exactly gives an earlier time.
    fn published(&self, path: &Path) -> Option<SystemTime> {
        self.stamp(path).ok()??.modified
    }

    /// The user and the server, as one text; a disk has none. Files can be moved only within one account.
    fn account(&self) -> Option<String>;

    /// What all spellings of a path have in common, with `/` between its parts.
    fn canonical(&self, path: &Path) -> String;

    /// Keys for the file at the path. Two paths name the same file if they have a key in common.
    fn identities(&self, path: &Path) -> Vec<Identity> {
        vec![Identity::Path(self.canonical(path).into())]
    }

    /// The path as messages and reports name it.
    fn shown(&self, path: &Path) -> String;

    /// Like [`Store::shown`], but without the user's name, for files that go back to a partner.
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
