//! The folders in which the files that a layout names are sought.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use flatmill_core::error::{Error, Result};
use flatmill_core::job::JOB_SIZE_LIMIT;
use flatmill_core::problem::show::Escaped;

use crate::layout::LayoutText;

/// Layouts come from systems on which names have no letter case, so names match in any.
pub(crate) struct Folders<'a> {
    folders: &'a [PathBuf],
    /// The entries of each folder that has been listed, by their names in lower case.
    listings: HashMap<PathBuf, HashMap<String, Vec<PathBuf>>>,
}

impl<'a> Folders<'a> {
    pub(crate) fn new(folders: &'a [PathBuf]) -> Folders<'a> {
        Folders { folders, listings: HashMap::new() }
    }

    /// Finds the first file that is called `name` with one of the endings, trying each folder in turn.
    /// It is an error if two files differ only in letter case.
    pub(crate) fn find(&mut self, name: &str, endings: &[&str]) -> Result<Option<PathBuf>, String> {
        for folder in self.folders {
            for ending in endings {
                let found = self.follow(folder, &format!("{name}{ending}"))?;
                if found.as_ref().is_some_and(|path| path.is_file()) {
                    return Ok(found);
                }
            }
        }
        Ok(None)
    }

    fn follow(&mut self, folder: &Path, name: &str) -> Result<Option<PathBuf>, String> {
        let mut path = folder.to_owned();
        if name.starts_with('/') {
            path.push("/");
        }
        for part in name.split(['/', '\\']).filter(|part| !part.is_empty()) {
            if path.join(part).exists() {
                path.push(part);
                continue;
            }
            let listing = self.listings.entry(path).or_insert_with_key(|folder| list(folder));
            path = match listing.get(&part.to_lowercase()).map(Vec::as_slice) {
                Some([only]) => only.clone(),
                Some([one, other, ..]) => return Err(format!("it may be {} or {}", one.display(), other.display())),
                _ => return Ok(None),
            };
        }
        Ok(Some(path))
    }

    /// The words that follow the name of a file which was not found.
    pub(crate) fn not_found(&self) -> String {
        if self.folders.is_empty() {
            return "cannot be sought, as there is no folder to look in; run `flatmill import` on the file itself or \
                    with `--include DIR`, or paste the text in"
                .into();
        }
        let shown: Vec<_> = self.folders.iter().map(|folder| or_here(folder).display().to_string()).collect();
        format!("is not found in {}; name its folder with `--include DIR`", shown.join(" or "))
    }
}

/// The folder of a bare file name is the empty path.
fn or_here(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

fn list(folder: &Path) -> HashMap<String, Vec<PathBuf>> {
    let entries = or_here(folder).read_dir().into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
    names.sort();
    let mut listing = HashMap::<_, Vec<_>>::new();
    for name in names {
        listing.entry(name.to_string_lossy().to_lowercase()).or_default().push(folder.join(name));
    }
    listing
}

pub(crate) fn read(path: &Path) -> Result<LayoutText> {
    let name = path.display().to_string();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(JOB_SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::invalid(format!("cannot read {}", Escaped(&name))).because(cause))?;
    LayoutText::new(&name, &bytes)
}
