//! Who may read and own a local file.

use std::fs::{File, Metadata};
use std::io;

/// The most that a file's group, and everyone else, may do with it. The default allows all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// The permission bits that must be off.
    denied: u32,
    /// The one group that may do more than everyone else.
    group: Option<u32>,
}

impl Access {
    /// Allows only what both `self` and `other` allow.
    pub fn and(self, other: Access) -> Access {
        let denied = self.denied | other.denied;
        match (self.group, other.group) {
            (Some(own), Some(other)) if own != other => Access { denied: without_group(denied), group: None },
            (own, other) => Access { denied, group: own.or(other) },
        }
    }
}

/// Denies the group whatever everyone else is denied.
fn without_group(denied: u32) -> u32 {
    denied | (denied & 0o007) << 3
}

#[cfg(unix)]
impl Access {
    pub(crate) fn of(file: &Metadata) -> Access {
        use std::os::unix::fs::MetadataExt;
        // Only reading matters, but who may not read a file has no business changing it.
        let hidden = !file.mode() & 0o044;
        let denied = hidden | hidden >> 1 | hidden >> 2;
        Access { denied, group: (hidden == 0o004).then_some(file.gid()) }
    }

    pub(super) fn apply(self, file: &File) -> io::Result<()> {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
        let found = file.metadata()?;
        let has_group = self.group.is_none_or(|group| group == found.gid() || fchown(file, None, Some(group)).is_ok());
        let denied = if has_group { self.denied } else { without_group(self.denied) };
        match found.mode() & denied {
            0 => Ok(()),
            _ => file.set_permissions(PermissionsExt::from_mode(found.mode() & !denied)),
        }
    }
}

#[cfg(not(unix))]
impl Access {
    pub(crate) fn of(_file: &Metadata) -> Access {
        Access::default()
    }

    pub(super) fn apply(self, _file: &File) -> io::Result<()> {
        Ok(())
    }
}

/// Gives a new file the permissions of the one that it replaces, and its owner and group as far as this user may.
pub(super) fn inherit(file: &File, old: &Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
    }
    file.set_permissions(old.permissions())?;
    // Under another group, the same bits would let other people in.
    Access::of(old).apply(file)
}
