//! The only files that are read: uploads, and the named job's own input.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flatmill::Run;
use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::Escaped;
use flatmill_io::file::{Compression, unpack};
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempPath};

use super::file_start::FileStart;
use super::tree::Tree;

pub(crate) struct InputFile {
    pub id: u64,
    /// What messages call it. Its extension says how the file is packed.
    pub name: String,
    pub size: u64,
    path: PathBuf,
    /// Removes an upload once nothing reads it.
    _upload: Option<TempPath>,
}

/// Whether a file of this name is compressed or is an archive.
pub(crate) fn is_packed(name: &Path) -> bool {
    let is_zip = name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"));
    is_zip || Compression::of(name) != Compression::None
}

/// An empty file in `folder` for the upload `name`. A run tells how a file is packed from its extension, so a packed
/// upload keeps that. Nothing else of a name from the page becomes part of a path.
pub(crate) fn create_upload(folder: &Path, name: &str) -> Result<NamedTempFile> {
    let name = Path::new(name);
    let extension = name.extension().filter(|_| is_packed(name));
    let suffix = extension.map(|extension| format!(".{}", extension.display())).unwrap_or_default();
    NamedTempFile::with_suffix_in(suffix, folder).map_err(Error::spooling)
}

impl InputFile {
    /// The id of the job's own input.
    pub(crate) const OWN: u64 = 1;

    /// `stored` is the file from [`create_upload`], once it is whole.
    pub(crate) fn uploaded(id: u64, name: &str, size: u64, stored: NamedTempFile) -> InputFile {
        let path = stored.into_temp_path();
        InputFile { id, name: name.into(), size, path: path.to_path_buf(), _upload: Some(path) }
    }

    /// The job's `path`, if that is one local file as it is written.
    pub(crate) fn of_job(text: &str, job: &Path) -> Option<InputFile> {
        let tree = Tree::parse(text)?;
        let [Tree::Text(written)] = tree.get("input")?.get("path")?.items() else { return None };
        if written == "-" || written.contains("${") || written.contains("://") {
            return None;
        }
        let path = job.parent()?.join(written);
        let size = path.metadata().ok().filter(|found| found.is_file())?.len();
        Some(InputFile {
            id: InputFile::OWN,
            name: path.file_name()?.to_string_lossy().into(),
            size,
            path,
            _upload: None,
        })
    }

    pub(crate) fn describe(&self) -> Value {
        json!({ "id": self.id, "name": self.name, "size": self.size })
    }

    pub(crate) fn failure(&self, cause: io::Error) -> Error {
        Error::reading(Escaped(&self.name), cause)
    }

    /// The file as it is stored.
    pub(crate) fn open(&self) -> Result<File> {
        File::open(&self.path).map_err(|cause| self.failure(cause))
    }

    pub(crate) fn is_packed(&self) -> bool {
        is_packed(Path::new(&self.name))
    }

    /// A run of `job` with this file as its only input.
    pub(crate) fn run<'j>(&self, job: &'j flatmill::Job) -> Run<'j> {
        job.run().alias(&self.name, &self.path)
    }

    /// At most `limit` bytes of the first text in it.
    pub(crate) fn start(&self, limit: usize) -> Result<FileStart> {
        let failure = |cause| self.failure(cause);
        let mut entries = unpack(self.open()?, Path::new(&self.name), Arc::default()).map_err(failure)?;
        let mut name = self.name.clone();
        let mut bytes = Vec::new();
        if let Some(first) = entries.next().transpose().map_err(failure)? {
            if let Some(inner) = first.name {
                name = format!("{name}/{inner}");
            }
            first.reader.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(failure)?;
        }
        let is_cut = bytes.len() > limit;
        bytes.truncate(limit);
        Ok(FileStart { name, bytes, is_cut, has_others: entries.next().is_some() })
    }
}
