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
    /// What stands for its contents, if the store has such a thing. A move keeps it.
    pub tag: Option<u64>,
}

/// A name in a folder.
pub struct Listed {
    pub name: OsString,
    /// What has the name, if the listing tells it.
    pub found: Option<Found>,
}

/// A disk or a server. A store need not be able to rename a file, or to keep an empty folder.
pub trait Store: Send + Sync {
    /// What is at the path, with links followed. A folder on the way that cannot be entered is an error.
    fn find(&self, path: &Path) -> io::Result<Option<Found>>;

    /// The stamp of the file at the path, if there is one.
    fn stamp(&self, path: &Path) -> io::Result<Option<Stamp>>;

    /// All the names in a folder. The list is empty if the path is not a folder.
    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>>;

    /// Like [`Store::list`], but it may leave out the names that do not begin with `start`.
    fn search(&self, folder: &Path, _start: &str, _context: &Context<'_>) -> io::Result<Vec<Listed>> {
        Ok(self.list(folder)?.into_iter().map(|name| Listed { name, found: None }).collect())
    }

    /// The file, or a temporary copy of it. The handle is at its first byte.
    fn open(&self, path: &Path, context: &Context<'_>) -> io::Result<SharedFile>;

    /// Starts a file for `path`, which nobody sees until it is published.
    fn stage(&self, path: &Path) -> io::Result<Box<dyn Staging>>;

    /// Like [`Store::stage`], for a file that often gets another name in the end. In a bucket that takes a copy, and
    /// only such a file can be published under another name.
    fn stage_for_any_name(&self, path: &Path) -> io::Result<Box<dyn Staging>> {
        self.stage(path)
    }

    /// Moves a file, making the folders that `to` lacks. False if `to` is taken, which is never replaced.
    fn move_to(&self, from: &Path, to: &Path) -> io::Result<bool>;

    /// Finishes or undoes each move out of a folder that is halfway, so that no file is there under two names.
    fn settle_moves(&self, _folder: &Path) -> io::Result<()> {
        Ok(())
    }

    /// Whether it has keys in place of folders, and so neither links nor renames.
    fn is_bucket(&self) -> bool {
        false
    }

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

/// [`Store::join`] for a store whose separator is a slash, whatever this machine's own paths have.
pub(crate) fn join_with_slash(folder: &Path, name: &Path) -> PathBuf {
    let folder = folder.to_string_lossy();
    let name = name.to_string_lossy();
    let slash = if folder.is_empty() || folder.ends_with('/') { "" } else { "/" };
    format!("{folder}{slash}{name}").into()
}
