//! The `layout` in a job's `[output]`. The page reads a built-in one, and the file that the saved job names.

use std::path::PathBuf;

use flatmill_core::problem::show::Escaped;

use super::file_version::FileVersion;
use super::tree::Tree;

/// Which layouts may be read.
pub(crate) struct Layouts {
    /// What a layout's path is relative to.
    pub(super) folder: PathBuf,
    /// The layout that the job on disk names.
    saved: Option<String>,
}

fn layout_of(toml: &str) -> Option<String> {
    match Tree::parse(toml)?.get("output")?.get("layout")? {
        Tree::Text(name) => Some(name.clone()),
        _ => None,
    }
}

impl Layouts {
    pub(crate) fn new(folder: PathBuf, saved_toml: Option<&str>) -> Layouts {
        Layouts { folder, saved: saved_toml.and_then(layout_of) }
    }

    /// Why the job's layout must not be opened, if it must not. A name that no file has opens nothing.
    pub(super) fn barrier(&self, job: &flatmill::Job) -> Option<String> {
        let name = job.layout_name()?;
        let found = self.folder.join(name).metadata().ok().filter(|found| !found.is_dir())?;
        let why = match self.saved.as_deref() == Some(name) {
            true if found.is_file() => return None,
            true => "if it is a plain file",
            false => "once the job that names it is saved, in a `flatmill ui` that was started with the job's path",
        };
        Some(format!("the page reads the layout {} only {why}", Escaped(name)))
    }

    /// `None` unless the job's layout is a file.
    pub(super) fn version(&self, job: &flatmill::Job) -> Option<FileVersion> {
        let name = job.layout_name()?;
        FileVersion::of(name, self.folder.join(name))
    }
}
