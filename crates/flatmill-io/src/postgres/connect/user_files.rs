//! Where PostgreSQL's own clients look for a user's files, and who may read those that hold secrets.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

pub(super) fn services() -> Option<PathBuf> {
    user_file(".pg_service.conf", ".pg_service.conf")
}

pub(super) fn passwords() -> Option<PathBuf> {
    user_file(".pgpass", "pgpass.conf")
}

/// A certificate, a key or a revocation list.
pub(super) fn for_tls(name: &str) -> Option<PathBuf> {
    user_file(&format!(".postgresql/{name}"), name)
}

/// Gives `None` if the file is not there.
fn user_file(in_home: &str, on_windows: &str) -> Option<PathBuf> {
    let file = match cfg!(windows) {
        true => PathBuf::from(std::env::var_os("APPDATA")?).join("postgresql").join(on_windows),
        false => std::env::home_dir()?.join(in_home),
    };
    file.exists().then_some(file)
}

/// Reads a file of secrets, which must be closed to other users. With `root_may_share`, a file that root owns may be
/// open for its group to read.
pub(super) fn read_private(file: &Path, root_may_share: bool) -> Result<Vec<u8>, String> {
    let shown = file.display();
    let failed = |error| format!("cannot read {shown}: {error}");
    let metadata = file.metadata().map_err(failed)?;
    if !metadata.is_file() {
        return Err(format!("{shown} is not a plain file"));
    }
    if is_open_to_others(&metadata, root_may_share) {
        return Err(format!("{shown} is not used while other users have access to it; run `chmod 600` on it"));
    }
    std::fs::read(file).map_err(failed)
}

#[cfg(unix)]
fn is_open_to_others(metadata: &Metadata, root_may_share: bool) -> bool {
    use std::os::unix::fs::MetadataExt;
    let forbidden = if root_may_share && metadata.uid() == 0 { 0o037 } else { 0o077 };
    metadata.mode() & forbidden != 0
}

#[cfg(not(unix))]
fn is_open_to_others(_: &Metadata, _: bool) -> bool {
    false
}
