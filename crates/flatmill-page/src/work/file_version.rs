//! Notices that a layout or a list has changed on disk.

use std::path::PathBuf;

use flatmill_core::problem::show::Escaped;
use flatmill_io::store::Stamp;

use crate::failure::{Answer, Failure};

/// A file, as it was when it was read.
#[derive(Clone, PartialEq)]
pub(super) struct FileVersion {
    /// What messages call it.
    pub name: String,
    pub path: PathBuf,
    stamp: Stamp,
}

impl FileVersion {
    /// `None` unless it is a plain file.
    pub(super) fn of(name: &str, path: PathBuf) -> Option<FileVersion> {
        let stamp = Stamp::of(&path.metadata().ok().filter(|found| found.is_file())?);
        Some(FileVersion { name: name.into(), path, stamp })
    }

    pub(super) fn check_unchanged(&self) -> Answer<()> {
        match self.path.metadata().is_ok_and(|found| Stamp::of(&found) == self.stamp) {
            true => Ok(()),
            false => Err(Failure::refused(format!("{} has changed on disk; run the test again", Escaped(&self.name)))),
        }
    }
}
