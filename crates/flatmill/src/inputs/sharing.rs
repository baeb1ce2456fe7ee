//! Shares files out among the runs that one user has going on one machine, so that only one reads each.
//!
//! Each run lists its files in a temporary file, which it keeps locked. A list that nobody has locked is a killed
//! run's. This only saves work. Runs that do not see each other's lists may both read a file, but only the first to
//! take it delivers it.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};

use tempfile::NamedTempFile;

use super::input::Input;
use crate::hashing::digest;
use crate::locks::{private_folder, wait_for_lock};

/// This run's files are its own until this is dropped.
pub(crate) struct InputClaim {
    _list: NamedTempFile,
}

fn key(input: &Input<'_>) -> Option<String> {
    input.file().filter(|file| !file.location.is_stream()).map(|file| digest(&[&file.location.canonical()]))
}

impl InputClaim {
    /// Removes the inputs that another run has, or has just moved, and gives their names.
    pub(crate) fn claim(inputs: &mut Vec<Input<'_>>) -> (Option<InputClaim>, Vec<String>) {
        let keys: Vec<_> = inputs.iter().map(key).collect();
        if keys.iter().all(Option::is_none) {
            return (None, Vec::new());
        }
        let Ok((claim, held)) = InputClaim::register(keys.iter().flatten()) else { return (None, Vec::new()) };
        let mut keys = keys.into_iter();
        let is_anothers = |input: &mut Input<'_>| {
            let is_gone = || input.file().is_some_and(|file| !file.stored().exists().unwrap_or(true));
            keys.next().flatten().is_some_and(|key| held.contains(&key) || is_gone())
        };
        (Some(claim), inputs.extract_if(.., is_anothers).map(|input| input.name).collect())
    }

    /// Lists those of `keys` that no other run has, and gives the keys that others have.
    fn register<'k>(keys: impl Iterator<Item = &'k String>) -> io::Result<(InputClaim, HashSet<String>)> {
        let folder = private_folder()?.join("lists");
        let _lock = wait_for_lock("lists.lock")?;
        fs::create_dir_all(&folder)?;
        let mut held = HashSet::new();
        for entry in fs::read_dir(&folder)? {
            let path = entry?.path();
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
        Ok((InputClaim { _list: list }, held))
    }
}
