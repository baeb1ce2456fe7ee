//! Makes the runs that one user has on one machine take turns with a manifest.
//!
//! This saves work and waiting. The manifest is as safe without it, which is how runs on different machines meet.

use std::fs::{File, TryLockError};
use std::io::{self, Seek, Write};
use std::thread;
use std::time::Duration;

use flatmill_core::error::Result;
use flatmill_io::store::{Context, Location};

use crate::hashing::digest;
use crate::locks::private_folder;

/// Dropping it lets the next run go on.
#[derive(Default)]
pub(super) struct Turn {
    /// The lock, which holds the id of its run until that has ended in good order.
    lock: Option<File>,
    /// The id of the last run that had the turn, if it did not end in good order. That run is dead for certain.
    pub dead_run: Option<String>,
}

impl Turn {
    pub(super) fn wait(root: &Location, context: &Context<'_>) -> Result<Turn> {
        let name = format!("manifest-{}.lock", digest(&[&root.canonical()]));
        let open = |path| File::options().read(true).write(true).create(true).truncate(false).open(path);
        let Ok(lock) = private_folder().and_then(|folder| open(folder.join(name))) else { return Ok(Turn::default()) };
        loop {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) => context.check_cancelled()?,
                Err(TryLockError::Error(_)) => return Ok(Turn::default()),
            }
            thread::sleep(Duration::from_millis(20));
        }
        let dead_run = io::read_to_string(&lock).ok().filter(|id| !id.is_empty());
        Ok(Turn { lock: Some(lock), dead_run })
    }

    /// Leaves `run` as the next turn's `dead_run`. An empty text stands for none.
    pub(super) fn sign(&mut self, run: &str) {
        let Some(lock) = &mut self.lock else { return };
        // Without the id, the next run only has to wait longer before it takes this one for dead.
        _ = lock.set_len(0).and_then(|()| lock.rewind()).and_then(|()| lock.write_all(run.as_bytes()));
    }
}
