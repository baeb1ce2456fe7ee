//! Which file a local path names.

use std::fs;
use std::path::{self, Component, Path, PathBuf, Prefix};

/// The most links that one path may lead through, as in Linux.
const MAX_LINKS: usize = 40;

/// Whether two paths name one file, which need not exist yet. Devices such as `/dev/null` never clash.
pub fn same_file(a: &Path, b: &Path) -> bool {
    let a = resolve(a);
    let b = resolve(b);
    match (fs::metadata(&a), fs::metadata(&b)) {
        // Only regular files are opened to compare them: opening a FIFO would wait for its other end.
        (Ok(first), Ok(second)) => {
            first.is_file() && second.is_file() && (a == b || same_file::is_same_file(&a, &b).unwrap_or(false))
        }
        _ => !is_descriptor(&a) && folded(a) == folded(b),
    }
}

/// The form in which to compare the path of a file that does not exist yet.
/// It is in lower case on Windows and macOS, whose disks mostly ignore letter case.
pub(crate) fn folded(path: PathBuf) -> PathBuf {
    if cfg!(any(windows, target_os = "macos")) { path.to_string_lossy().to_lowercase().into() } else { path }
}

/// Whether the path is that of a pipe or device, beside which no file belongs.
pub(crate) fn is_stream(path: &Path) -> bool {
    cfg!(unix) && path.starts_with("/dev/") && !path.starts_with("/dev/shm")
        || is_windows_device(path)
        || path.metadata().is_ok_and(|found| !found.is_file())
}

/// Whether the path is `NUL` or a named pipe, which have no metadata to ask for.
fn is_windows_device(path: &Path) -> bool {
    let Ok(path) = path::absolute(path) else { return false };
    let Some(Component::Prefix(prefix)) = path.components().next() else { return false };
    matches!(prefix.kind(), Prefix::DeviceNS(name) if !name.to_string_lossy().ends_with(':'))
}

/// Whether the path stands for a stream that is open already, whatever that stream leads to.
pub(super) fn is_descriptor(path: &Path) -> bool {
    let names = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
    cfg!(unix) && names.iter().any(|name| path.starts_with(name)) || is_windows_device(path)
}

/// The absolute path with its links followed, even to files and folders that do not exist yet.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let absolute = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    follow(PathBuf::new(), &absolute, &mut 0)
}

fn follow(mut resolved: PathBuf, rest: &Path, links: &mut usize) -> PathBuf {
    for component in rest.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = resolved.pop(),
            Component::Prefix(_) | Component::RootDir => resolved.push(component),
            Component::Normal(name) => match fs::read_link(resolved.join(name)) {
                Ok(target) if *links < MAX_LINKS => {
                    *links += 1;
                    resolved = follow(resolved, &target, links);
                }
                _ => resolved.push(name),
            },
        }
    }
    resolved
}

pub(super) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_file_clash_before_and_after_it_exists() {
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        assert!(same_file(&at("a"), &at("./new/../a")));
        assert!(same_file(Path::new("no-such-file"), Path::new("./no-such-file")));
        assert!(!same_file(&at("a"), &at("b")));
        fs::write(at("a"), "").unwrap();
        fs::write(at("b"), "").unwrap();
        fs::hard_link(at("a"), at("hard")).unwrap();
        assert!(same_file(&at("a"), &at("./new/../a")));
        assert!(same_file(&at("a"), &at("hard")));
        assert!(!same_file(&at("a"), &at("b")));
    }

    #[cfg(unix)]
    #[test]
    fn links_are_followed_and_devices_never_clash() {
        use std::os::unix::fs::symlink;
        let root = tempfile::tempdir().unwrap();
        let at = |name: &str| root.path().join(name);
        symlink("deep/er", at("link")).unwrap();
        symlink("loop", at("loop")).unwrap();
        assert!(same_file(&at("link/../a"), &at("deep/a")));
        assert!(!same_file(&at("link/../a"), &at("a")));
        assert!(!same_file(&at("loop"), &at("a")));
        assert!(!same_file(Path::new("/dev/null"), Path::new("/dev/null")));
    }
}
