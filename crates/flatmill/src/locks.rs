//! Locks that keep runs apart. Most hold only among the runs of one user on one machine. A kill releases them.

use std::fs::{DirBuilder, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use flatmill_io::store::{Location, Stamp};

use crate::hashing::digest;

/// A run holds the lock on a reasons file only for a moment, so whoever holds it longer is some other program.
const PATIENCE: Duration = Duration::from_secs(10);

/// Waits for the lock of this name, which is held until the file is dropped.
pub(crate) fn wait_for_lock(name: &str) -> io::Result<File> {
    let file = File::create(private_folder()?.join(name))?;
    file.lock().map(|()| file)
}

/// Held while a run checks a reasons file and then changes or moves it. Dropping it releases the locks.
pub(crate) struct ReasonsLock {
    _among_own_runs: Option<File>,
    _among_all_users: Option<File>,
}

/// Takes those locks that can be had. Without any, the file is protected only by the caller's check that it is
/// unchanged.
pub(crate) fn lock_reasons(reasons: &Location) -> ReasonsLock {
    // All files share sixteen of these locks, so that they do not pile up.
    let among_own = wait_for_lock(&format!("reasons-{}.lock", &digest(&[&reasons.canonical()])[..1])).ok();
    // On Windows a locked file cannot be read.
    let among_all = (cfg!(unix) && reasons.is_local()).then(|| lock_in_place(reasons.path()).ok());
    ReasonsLock { _among_own_runs: among_own, _among_all_users: among_all.flatten() }
}

/// Locks the file at `path`. It starts over if the last holder of the lock has put another file there meanwhile.
fn lock_in_place(path: &Path) -> io::Result<File> {
    let deadline = Instant::now() + PATIENCE;
    while path.is_file() && Instant::now() < deadline {
        let file = File::open(path)?;
        match file.try_lock() {
            Ok(()) if Stamp::of(&file.metadata()?).node == Stamp::of(&path.metadata()?).node => return Ok(file),
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
    Err(io::ErrorKind::NotFound.into())
}

/// The folder of the locks, in which no other user can write.
#[cfg(unix)]
pub(crate) fn private_folder() -> io::Result<PathBuf> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};
    let user = tempfile::tempfile()?.metadata()?.uid();
    let folder = std::env::temp_dir().join(format!("flatmill-runs-{user}"));
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    let found = folder.symlink_metadata()?;
    if found.is_dir() && found.uid() == user { Ok(folder) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}

#[cfg(not(unix))]
pub fn private_folder() -> io::Result<PathBuf> {
    let folder = std::env::temp_dir().join("flatmill-runs");
    DirBuilder::new().recursive(true).create(&folder).map(|()| folder)
}
