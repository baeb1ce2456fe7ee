//! Which files a path names.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{self, Component, Path, PathBuf, Prefix};

use glob::{MatchOptions, Pattern};

/// The most links that one path may lead through, as in Linux.
const MAX_LINKS: usize = 40;

/// The files that a path or glob names, sorted.
///
/// A path that exists, or has no glob character, is returned as it is. A glob gives only files, perhaps none, and
/// as in a shell its wildcards pass over hidden names. A relative `pattern` starts at `base`, which is never a glob.
pub fn matches(base: &Path, pattern: &Path) -> io::Result<Vec<PathBuf>> {
    let literal = base.join(pattern);
    // The `?` of a Windows prefix such as `\\?\C:` is no wildcard.
    let is_wild = |component| matches!(component, Component::Normal(name) if is_glob(name));
    if !pattern.components().any(is_wild) || literal.symlink_metadata().is_ok() {
        return Ok(vec![literal]);
    }
    // The glob crate's own walk passes over names that are not UTF-8, which would lose an input in silence.
    let mut found = vec![base.to_owned()];
    for component in pattern.components() {
        let part = component.as_os_str();
        if part == "**" {
            let mut next = 0;
            while let Some(folder) = found.get(next) {
                let inside = children(folder, &Wildcard::new("*")?)?;
                found.extend(inside.into_iter().filter(|path| !path.is_symlink()));
                next += 1;
            }
        } else if is_wild(component) {
            let part = Wildcard::new(&part.to_string_lossy())?;
            found = found.iter().map(|folder| children(folder, &part)).collect::<io::Result<Vec<_>>>()?.concat();
        } else {
            found.iter_mut().for_each(|path| path.push(part));
        }
    }
    found.retain(|path| path.is_file());
    found.sort();
    found.dedup();
    Ok(found)
}

/// One part of a glob.
pub struct Wildcard(Pattern);

impl Wildcard {
    pub fn new(part: &str) -> io::Result<Wildcard> {
        Pattern::new(part)
            .map(Wildcard)
            .map_err(|error| io::Error::new(ErrorKind::InvalidInput, format!("not a valid glob: {}", error.msg)))
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.matches_with(name, MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() })
    }
}

pub fn is_glob(text: &OsStr) -> bool {
    text.to_string_lossy().contains(['*', '?', '['])
}

/// What matches in a folder; nothing, if it is not one.
fn children(folder: &Path, pattern: &Wildcard) -> io::Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(Path::new(".").join(folder)) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(Vec::new()),
        listed => listed.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", folder.display())))?,
    };
    let mut found = Vec::new();
    for entry in entries {
        let name = entry?.file_name();
        if pattern.matches(&name.to_string_lossy()) {
            found.push(folder.join(name));
        }
    }
    Ok(found)
}

/// Whether two paths name one file, which need not exist yet. Devices such as `/dev/null` never clash.
pub fn same_file(a: &Path, b: &Path) -> bool {
    let (a, b) = (resolve(a), resolve(b));
    match (fs::metadata(&a), fs::metadata(&b)) {
        // Only regular files are opened to compare them: opening a FIFO would wait for its other end.
        (Ok(first), Ok(second)) => {
            first.is_file() && second.is_file() && (a == b || same_file::is_same_file(&a, &b).unwrap_or(false))
        }
        _ => !is_descriptor(&a) && folded(a) == folded(b),
    }
}

/// What to compare a path by while it names no file, since the disks of Windows and macOS mostly ignore letter case.
pub(super) fn folded(path: PathBuf) -> PathBuf {
    if cfg!(any(windows, target_os = "macos")) { path.to_string_lossy().to_lowercase().into() } else { path }
}

/// Whether the path is that of a pipe or device, beside which no file belongs.
pub fn is_stream(path: &Path) -> bool {
    cfg!(unix) && path.starts_with("/dev/") && !path.starts_with("/dev/shm")
        || is_windows_device(path)
        || path.metadata().is_ok_and(|found| !found.is_file())
}

/// `NUL` or a named pipe, which have no metadata to ask for.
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
    fn a_glob_gives_sorted_visible_files_under_a_literal_base() {
        let root = tempfile::tempdir().unwrap();
        let base = root.path().join("jobs [1]");
        fs::create_dir_all(base.join("folder.txt")).unwrap();
        for name in ["b.txt", "a.txt", ".hidden.txt", "[a].txt"] {
            fs::write(base.join(name), "").unwrap();
        }
        fs::write(base.join("folder.txt/b.txt"), "").unwrap();
        let found = |pattern: &str| matches(&base, Path::new(pattern)).unwrap();
        assert_eq!(found("*.txt"), ["[a].txt", "a.txt", "b.txt"].map(|name| base.join(name)));
        assert_eq!(found("[a].txt"), [base.join("[a].txt")]);
        assert_eq!(found("[b].txt"), [base.join("b.txt")]);
        assert_eq!(found("missing.txt"), [base.join("missing.txt")]);
        assert_eq!(found("**/b.txt"), [base.join("b.txt"), base.join("folder.txt/b.txt")]);
        assert_eq!(found(".h*"), [base.join(".hidden.txt")]);
        assert!(found("missing/*").is_empty());
        assert!(found("*.csv").is_empty());
        assert!(matches(&base, Path::new("[a")).unwrap_err().to_string().contains("not a valid glob"));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn an_absolute_glob_finds_a_name_that_is_not_utf8() {
        use std::os::unix::ffi::OsStrExt;
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join(OsStr::from_bytes(b"caf\xe9.txt"));
        fs::write(&path, "").unwrap();
        assert_eq!(matches(Path::new("elsewhere"), &root.path().join("*.txt")).unwrap(), [path]);
    }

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
