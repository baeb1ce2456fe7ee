//! Keys by which to find, among many paths, two that name one file.

use std::path::{Path, PathBuf};

use super::paths::{folded, is_descriptor, resolve};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Identity {
    Path(PathBuf),
    /// A device and an inode.
    Node(u64, u64),
}

/// The keys of the file at `path`, which need not exist yet. Two paths name the same file if they have a key in
/// common. A device has no keys.
pub fn identities(path: &Path) -> Vec<Identity> {
    let path = resolve(path);
    match path.metadata() {
        #[cfg(unix)]
        Ok(found) if found.is_file() => {
            use std::os::unix::fs::MetadataExt;
            vec![Identity::Node(found.dev(), found.ino()), Identity::Path(path)]
        }
        #[cfg(not(unix))]
        Ok(found) if found.is_file() => path.canonicalize().into_iter().chain([path]).map(Identity::Path).collect(),
        Err(_) if !is_descriptor(&path) => vec![Identity::Path(folded(path))],
        _ => Vec::new(),
    }
}

/// The keys of the file behind standard output (1) or standard error (2), if it is redirected to one.
#[cfg(unix)]
pub fn standard_identities(descriptor: u8) -> Vec<Identity> {
    if let Ok(found) = Path::new(&format!("/dev/fd/{descriptor}")).metadata()
        && found.is_file()
    {
        use std::os::unix::fs::MetadataExt;
        return vec![Identity::Node(found.dev(), found.ino())];
    }
    Vec::new()
}

#[cfg(not(unix))]
pub fn standard_identities(_descriptor: u8) -> Vec<Identity> {
    Vec::new()
}
