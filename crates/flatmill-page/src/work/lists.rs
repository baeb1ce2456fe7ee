//! Finds the file of a `[[lookup]]`. The page reads an upload, and a plain file that a job on disk names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use flatmill_core::job::Lookup;
use flatmill_core::problem::show::Escaped;

use super::file_version::FileVersion;
use super::input_file::InputFile;
use super::tree::Tree;

/// Which lists may be read.
pub(crate) struct Lists {
    /// What a list's path is relative to.
    folder: PathBuf,
    /// The paths of the lists that the job on disk has.
    saved: Vec<String>,
    uploads: Vec<UploadedList>,
}

/// A table that is read in the place of the list with this `path` and `query`.
pub(crate) struct UploadedList {
    pub path: String,
    pub query: Option<String>,
    pub file: Arc<InputFile>,
}

impl Lists {
    pub(crate) fn new(folder: PathBuf, saved_toml: Option<&str>, uploads: Vec<UploadedList>) -> Lists {
        let job = saved_toml.and_then(Tree::parse);
        let paths = job.iter().flat_map(|job| job.list("lookup")).filter_map(|lookup| match lookup.get("path")? {
            Tree::Text(path) => Some(path.clone()),
            _ => None,
        });
        Lists { folder, saved: paths.collect(), uploads }
    }

    /// The file of one of the page's own job's lists, or why there is none to read.
    pub(super) fn find(&self, lookup: &Lookup) -> Result<FileVersion, String> {
        let is_for_it = |upload: &&UploadedList| upload.path == lookup.path && upload.query == lookup.query;
        if let Some(UploadedList { file, .. }) = self.uploads.iter().find(is_for_it) {
            return FileVersion::of(&file.name, file.path().into()).ok_or_else(|| "upload it again".into());
        }
        match barrier(lookup) {
            Some(why) => Err(format!("{why}; upload a table to try the job with")),
            None if lookup.path.is_empty() => Err("name its table, or upload one".into()),
            None if self.saved.contains(&lookup.path) => plain_file(lookup, &self.folder),
            None => Err(format!(
                "the page reads {} only if it is uploaded, or once the job that names it is saved, in a `flatmill ui` \
                 that was started with the job's path",
                Escaped(&lookup.path)
            )),
        }
    }
}

/// The file of a list of a layout that lies in `folder`. The page cannot change what such a layout names.
pub(super) fn find_for_layout(lookup: &Lookup, folder: &Path) -> Result<FileVersion, String> {
    barrier(lookup).map_or_else(|| plain_file(lookup, folder), |why| Err(why.into()))
}

/// Why no job may have the page read this list. The path is not quoted, since it may hold a password.
fn barrier(Lookup { path, query, .. }: &Lookup) -> Option<&'static str> {
    match path {
        _ if query.is_some() => Some("the page opens no database"),
        path if path.contains("://") => Some("the page opens no URL"),
        path if path.contains("${") => Some("the page expands no `${NAME}`"),
        path if Path::new(path).ends_with("-") => Some("the page reads no standard input"),
        _ => None,
    }
}

fn plain_file(lookup: &Lookup, folder: &Path) -> Result<FileVersion, String> {
    let path = folder.join(&lookup.path);
    let name = path.to_string_lossy().into_owned();
    FileVersion::of(&name, path).ok_or_else(|| format!("there is no plain file {}", Escaped(&name)))
}
