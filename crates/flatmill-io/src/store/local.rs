//! The machine's own disks as a store.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{MAIN_SEPARATOR, Path};
use std::time::SystemTime;

use flatmill_core::file::SharedFile;

use super::interface::{Found, Stamp, Store};
use crate::context::Context;
use crate::file::{Access, Identity, Staged, Staging, folded, identities, is_stream, resolve, state_changed};

pub(super) struct Local;

/// `None` where the error only says that nothing is there.
fn unless_missing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl Stamp {
    pub fn of(file: &Metadata) -> Stamp {
        #[cfg(unix)]
        let node = Some(std::os::unix::fs::MetadataExt::ino(file));
        #[cfg(not(unix))]
        let node = None;
        Stamp { size: Some(file.len()), modified: file.modified().ok(), node, tag: None }
    }
}

impl Store for Local {
    fn find(&self, path: &Path) -> io::Result<Option<Found>> {
        Ok(match unless_missing(Path::new(".").join(path).metadata())? {
            Some(found) if found.is_file() => Some(Found::File(Some(found.len()))),
            Some(found) if found.is_dir() => Some(Found::Folder),
            Some(_) => Some(Found::Other),
            None => path.is_symlink().then_some(Found::Other),
        })
    }

    fn stamp(&self, path: &Path) -> io::Result<Option<Stamp>> {
        Ok(unless_missing(path.metadata())?.filter(Metadata::is_file).as_ref().map(Stamp::of))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let entries = unless_missing(fs::read_dir(Path::new(".").join(folder)))?;
        entries.into_iter().flatten().map(|entry| Ok(entry?.file_name())).collect()
    }

    fn open(&self, path: &Path, _context: &Context<'_>) -> io::Result<SharedFile> {
        SharedFile::of(File::open(path)?)
    }

    fn stage(&self, path: &Path) -> io::Result<Box<dyn Staging>> {
        Ok(Box::new(Staged::create(path)?))
    }

    fn move_to(&self, from: &Path, to: &Path) -> io::Result<bool> {
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        // A relative link that moved to another folder would lead elsewhere, so its target is copied instead.
        if from.is_symlink() && from.parent() != to.parent() {
            return copy_and_remove(from, to);
        }
        match rename_as_new(from, to) {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(error) if error.kind() == ErrorKind::CrossesDevices => copy_and_remove(from, to),
            Err(error) => Err(error),
        }
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn link(&self, from: &Path, to: &Path) -> bool {
        fs::hard_link(from, to).is_ok()
    }

    fn published(&self, path: &Path) -> Option<SystemTime> {
        let found = path.metadata().ok()?;
        state_changed(&found).or_else(|| found.modified().ok())
    }

    fn account(&self) -> Option<String> {
        None
    }

    fn canonical(&self, path: &Path) -> String {
        folded(resolve(&Path::new(".").join(path))).to_string_lossy().replace(MAIN_SEPARATOR, "/")
    }

    fn identities(&self, path: &Path) -> Vec<Identity> {
        identities(path)
    }

    fn shown(&self, path: &Path) -> String {
        path.to_string_lossy().into()
    }

    fn typed(&self, path: &Path) -> Option<String> {
        // A path that starts with a dash would be taken for a flag.
        path.to_str().map(|path| if path.starts_with('-') { format!("./{path}") } else { path.into() })
    }

    fn is_stream(&self, path: &Path) -> bool {
        is_stream(path)
    }

    fn access(&self, path: &Path) -> Access {
        path.metadata().ok().filter(Metadata::is_file).as_ref().map(Access::of).unwrap_or_default()
    }
}

fn rename_as_new(from: &Path, to: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        use rustix::io::Errno;
        match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
            // This file system cannot refuse a taken name.
            Err(Errno::INVAL | Errno::NOSYS) => {}
            renamed => return Ok(renamed?),
        }
    }
    match to.symlink_metadata() {
        Ok(_) => Err(ErrorKind::AlreadyExists.into()),
        Err(_) => fs::rename(from, to),
    }
}

fn copy_and_remove(from: &Path, to: &Path) -> io::Result<bool> {
    if to.symlink_metadata().is_ok() {
        return Ok(false);
    }
    let mut original = File::open(from)?;
    let mut copy = Staged::create(to)?;
    copy.inherit(&original.metadata()?)?;
    io::copy(&mut original, &mut copy)?;
    let is_new = copy.publish_as_new(to)?;
    if is_new {
        fs::remove_file(from)?;
    }
    Ok(is_new)
}
