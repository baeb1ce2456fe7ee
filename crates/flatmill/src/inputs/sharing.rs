//! Shares files out among the runs that one user has going on one machine, so that only one reads each.
//!
//! Each run lists its files in a temporary file, which it keeps locked. A list that nobody has locked is a killed run's.
//! This only spares work: of runs that do not see each other's lists, the first to take a file delivers it.

use std::collections::HashSet;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::path::PathBuf;

use tempfile::NamedTempFile;

use super::Input;
use crate::receipts::digest;

/// The file whose lock a run holds while it reads the other lists and writes its own.
const TURN: &str = "turn";

/// This run's files are its own until this is dropped.
pub struct Share {
    _list: NamedTempFile,
}

fn key(input: &Input<'_>) -> Option<String> {
    input.file().filter(|file| !file.location.is_stream()).map(|file| digest(&[&file.location.canonical()]))
}

impl Share {
    /// Removes the inputs that another run has, or has just moved, and gives their names.
    pub fn claim(inputs: &mut Vec<Input<'_>>) -> (Option<Share>, Vec<String>) {
        let keys: Vec<_> = inputs.iter().map(key).collect();
        if keys.iter().all(Option::is_none) {
            return (None, Vec::new());
        }
        let Ok((share, held)) = Share::register(keys.iter().flatten()) else { return (None, Vec::new()) };
        let mut keys = keys.into_iter();
        let is_anothers = |input: &mut Input<'_>| {
            let is_gone = || input.file().is_some_and(|file| !file.stored().exists().unwrap_or(true));
            keys.next().flatten().is_some_and(|key| held.contains(&key) || is_gone())
        };
        (Some(share), inputs.extract_if(.., is_anothers).map(|input| input.name).collect())
    }

    /// Lists those of `keys` that no other run has, and gives the keys that others have.
    fn register<'k>(keys: impl Iterator<Item = &'k String>) -> io::Result<(Share, HashSet<String>)> {
        let folder = private_folder()?;
        let turn = File::create(folder.join(TURN))?;
        turn.lock()?;
        let mut held = HashSet::new();
        for entry in fs::read_dir(&folder)? {
            let path = entry?.path();
            if path.ends_with(TURN) {
                continue;
            }
            // Its run may have just ended.
            let Ok(other) = File::open(&path) else { continue };
            match other.try_lock() {
                Ok(()) => _ = fs::remove_file(path),
                Err(TryLockError::WouldBlock) => held.extend(io::read_to_string(other)?.lines().map(String::from)),
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
        let mut list = NamedTempFile::new_in(&folder)?;
        let lines: String = keys.filter(|key| !held.contains(*key)).flat_map(|key| [key, "\n"]).collect();
        list.write_all(lines.as_bytes())?;
        list.as_file().lock_shared()?;
        Ok((Share { _list: list }, held))
    }
}

/// The folder of the lists, in which no other user can write.
#[cfg(unix)]
fn private_folder() -> io::Result<PathBuf> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};
    let user = tempfile::tempfile()?.metadata()?.uid();
    let folder = std::env::temp_dir().join(format!("flatmill-runs-{user}"));
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    let found = folder.symlink_metadata()?;
    if found.is_dir() && found.uid() == user { Ok(folder) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}

#[cfg(not(unix))]
fn private_folder() -> io::Result<PathBuf> {
    let folder = std::env::temp_dir().join("flatmill-runs");
    DirBuilder::new().recursive(true).create(&folder).map(|()| folder)
}
