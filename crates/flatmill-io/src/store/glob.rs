//! Which files a path with wildcards names, in any store.
//!
//! The glob crate's own walk passes over names that are not UTF-8, which would lose an input in silence.

use std::collections::HashSet;
use std::io;
use std::path::{Component, Path};

use flatmill_core::problem::show::Quoted;

use super::interface::Found;
use super::location::Location;
use super::wildcard::{Match, Sought, WILDCARDS, Wildcard, with_location};
use crate::context::Context;

/// A path or a glob whose folders have been found, so that only its last component remains to be matched.
pub struct Glob {
    /// The folder before its first wildcard.
    pub start: Location,
    /// The folders in which its last part is sought.
    pub folders: Vec<Location>,
    pub last: Wildcard,
    /// The file that it names, if it is no glob: it has no wildcard, or a file has that very name.
    pub literal: Option<Location>,
}

impl Glob {
    /// A relative `pattern` starts at `base`, which is never a glob.
    pub fn new(base: &Location, pattern: &Path, context: &Context<'_>) -> io::Result<Glob> {
        let literal = base.join(pattern);
        // Windows refuses to look for a name with a wildcard.
        let exists = || literal.exists().or_else(|error| if base.is_local() { Ok(false) } else { Err(error) });
        if !pattern.components().any(is_wild) || exists()? {
            let start = literal.folder();
            let last = Wildcard::exactly(literal.name());
            return Ok(Glob { folders: vec![start.clone()], start, last, literal: Some(literal) });
        }
        let parts: Vec<_> = pattern.components().collect();
        let (last, above) = parts.split_last().expect("a glob has a part");
        let plain = above.iter().take_while(|&&part| !is_wild(part));
        let start = plain.clone().fold(base.clone(), |folder, part| folder.join(part));
        let mut folders = vec![start.clone()];
        for part in &above[plain.count()..] {
            folders = descend(folders, *part, context)?;
        }
        if last.as_os_str() == "**" {
            return Ok(Glob {
                start,
                folders: descend(folders, *last, context)?,
                last: Wildcard::new("*")?,
                literal: None,
            });
        }
        let last = match is_wild(*last) {
            true => Wildcard::new(&last.as_os_str().to_string_lossy())?,
            false => Wildcard::exactly(last.as_os_str()),
        };
        Ok(Glob { start, folders, last, literal: None })
    }

    /// The files that a glob matches, sorted, each with its size if that is known.
    pub fn files(&self, context: &Context<'_>) -> io::Result<Vec<(Location, Option<u64>)>> {
        let mut files = Vec::new();
        let mut missing = HashSet::new();
        for (candidate, listed) in self.candidates(context)? {
            context.check_transfer()?;
            let found = if listed.is_some() { Ok(listed) } else { candidate.find() };
            match found.map_err(|error| with_location(&candidate, error))? {
                Some(Found::File(size)) => files.push((candidate, size)),
                None if self.last.exact.is_none() => _ = missing.insert(candidate.path().to_owned()),
                _ => {}
            }
        }
        // A name that was listed and then not found may just have been moved by another run. If it is still listed,
        // that is an error, since passing over it would lose an input.
        let again = if missing.is_empty() { Vec::new() } else { self.candidates(context)? };
        for (unread, _) in again.iter().filter(|(candidate, _)| missing.contains(candidate.path())) {
            if !unread.exists()? {
                let name = unread.path().to_string_lossy();
                return Err(io::Error::other(format!("{} is listed, but cannot be read", Quoted(&name))));
            }
        }
        Ok(files)
    }

    fn candidates(&self, context: &Context<'_>) -> io::Result<Vec<Match>> {
        let mut candidates = Vec::new();
        for folder in &self.folders {
            candidates.extend(self.last.within(folder, Sought::Files, context)?);
        }
        candidates.sort_by(|(one, _), (other, _)| one.path().cmp(other.path()));
        candidates.dedup();
        Ok(candidates)
    }
}

/// What one more part of a glob leads to from each folder.
fn descend(mut folders: Vec<Location>, part: Component<'_>, context: &Context<'_>) -> io::Result<Vec<Location>> {
    if !is_wild(part) {
        return Ok(folders.iter().map(|folder| folder.join(part)).collect());
    }
    if part.as_os_str() != "**" {
        let wildcard = Wildcard::new(&part.as_os_str().to_string_lossy())?;
        let inside: io::Result<Vec<_>> = folders.iter().map(|folder| subfolders(folder, &wildcard, context)).collect();
        return Ok(inside?.concat());
    }
    // A server does not say which of its folders are links, so the walk might never end.
    if folders.iter().any(|folder| !folder.is_local() && !folder.is_bucket()) {
        return Err(io::Error::other("`**` is not supported on a server: write `*/` for each level of folders"));
    }
    let any = Wildcard::new("*")?;
    let mut next = 0;
    while let Some(folder) = folders.get(next) {
        let inside = subfolders(folder, &any, context)?;
        folders.extend(inside.into_iter().filter(|found| !found.is_local() || !found.path().is_symlink()));
        next += 1;
    }
    Ok(folders)
}

/// Files are among them, unless the listing tells the two apart.
fn subfolders(folder: &Location, wildcard: &Wildcard, context: &Context<'_>) -> io::Result<Vec<Location>> {
    Ok(wildcard.within(folder, Sought::Folders, context)?.into_iter().map(|(inside, _)| inside).collect())
}

/// The `?` of a Windows prefix such as `\\?\C:` is no wildcard.
fn is_wild(part: Component<'_>) -> bool {
    matches!(part, Component::Normal(name) if name.to_string_lossy().contains(WILDCARDS))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::PathBuf;

    use super::*;

    fn found(base: &Path, pattern: impl AsRef<Path>) -> io::Result<Vec<PathBuf>> {
        let context = Context::default();
        let glob = Glob::new(&Location::local(base), pattern.as_ref(), &context)?;
        match &glob.literal {
            Some(literal) => Ok(vec![literal.path().into()]),
            None => Ok(glob.files(&context)?.iter().map(|(file, _)| file.path().into()).collect()),
        }
    }

    #[test]
    fn a_glob_gives_sorted_visible_files_under_a_literal_base() {
        let root = tempfile::tempdir().unwrap();
        let base = root.path().join("jobs [1]");
        fs::create_dir_all(base.join("folder.txt")).unwrap();
        for name in ["b.txt", "a.txt", ".hidden.txt", "[a].txt", ".flatmill-1.tmp", "folder.txt/b.txt"] {
            fs::write(base.join(name), "").unwrap();
        }
        for (pattern, names) in [
            ("*.txt", &["[a].txt", "a.txt", "b.txt"][..]),
            ("[a].txt", &["[a].txt"]),
            ("[b].txt", &["b.txt"]),
            ("missing.txt", &["missing.txt"]),
            ("**/b.txt", &["b.txt", "folder.txt/b.txt"]),
            ("*/b.txt", &["folder.txt/b.txt"]),
            (".*", &[".hidden.txt"]),
            ("missing/*", &[]),
            ("*.csv", &[]),
        ] {
            let wanted: Vec<_> = names.iter().map(|name| base.join(name)).collect();
            assert_eq!(found(&base, pattern).unwrap(), wanted, "{pattern}");
        }
        assert!(found(&base, "[a").unwrap_err().to_string().contains("not a valid glob"));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn an_absolute_glob_finds_a_name_that_is_not_utf8() {
        use std::ffi::OsStr;
        use std::os::unix::ffi::OsStrExt;
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join(OsStr::from_bytes(b"caf\xe9.txt"));
        fs::write(&path, "").unwrap();
        assert_eq!(found(Path::new("elsewhere"), root.path().join("*.txt")).unwrap(), [path]);
    }
}
