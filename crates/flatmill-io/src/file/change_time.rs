//! When a local file last changed in any way.

use std::fs::Metadata;
use std::time::SystemTime;

/// When a file was last written, named or given other rights, where the system says.
#[cfg(unix)]
pub fn state_changed(file: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let since = std::time::Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
    Some(SystemTime::UNIX_EPOCH + since)
}

#[cfg(not(unix))]
pub fn state_changed(_file: &Metadata) -> Option<SystemTime> {
    None
}
