//! The only data that is read: uploads, and the saved job's own input.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flatmill::{REASONS, RecalledRejects, Run};
use flatmill_core::error::{Error, Result};
use flatmill_core::file::SharedFile;
use flatmill_core::foreign::is_pgp_message;
use flatmill_core::plan::Plan;
use flatmill_core::problem::show::Escaped;
use flatmill_core::url::is_unknown;
use flatmill_io::file::{Packing, unpack};
use flatmill_io::store::Stamp;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::file_start::FileStart;
use super::tree::Tree;
use crate::failure::{Answer, Failure};

pub(crate) struct InputFile {
    pub id: u64,
    /// What messages call it. Its extension says how the file is packed.
    pub name: String,
    pub size: u64,
    pub kind: FileKind,
    path: PathBuf,
    home: Home,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileKind {
    /// It is as its sender wrote it.
    Input,
    /// It is read as `--resubmit` would read it. Any reasons lie beside it.
    Rejects,
}

enum Home {
    /// The user's own disk, where the file had this stamp.
    Disk(Stamp),
    /// A folder that is removed once nothing reads the file.
    Upload { _folder: TempDir },
}

/// One text of a file: the file once it is unpacked, or a member of an archive.
pub(super) struct FileText {
    pub name: String,
    pub reader: Box<dyn Read + Send>,
}

/// Whether a file of this name is compressed or is an archive.
pub(crate) fn is_packed(name: &Path) -> bool {
    Packing::of(name) != Packing::NONE
}

pub(super) fn reasons_of(path: &Path) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(REASONS);
    path.into()
}

/// The place for a file that the server keeps, while it is being written.
pub(crate) struct Upload {
    name: String,
    pub path: PathBuf,
    folder: TempDir,
}

impl Upload {
    /// A run tells how a file is packed from its extension, so a packed upload keeps that, and no more of its name.
    pub(crate) fn new(name: &str, folder: &Path) -> Result<Upload> {
        let folder = tempfile::tempdir_in(folder).map_err(Error::spooling)?;
        let extension = Path::new(name).extension().filter(|_| is_packed(Path::new(name)));
        let path = folder.path().join("upload").with_extension(extension.unwrap_or_default());
        Ok(Upload { name: name.into(), path, folder })
    }

    pub(crate) fn finish(self, id: u64, kind: FileKind) -> Result<InputFile> {
        let Upload { name, path, folder } = self;
        let size = path.metadata().map_err(Error::spooling)?.len();
        Ok(InputFile { id, name, size, kind, path, home: Home::Upload { _folder: folder } })
    }
}

impl InputFile {
    /// The job's `path`, if that is one local file as it is written.
    pub(crate) fn of_job(id: u64, text: &str, job: &Path) -> Option<InputFile> {
        let tree = Tree::parse(text)?;
        let [Tree::Text(written)] = tree.get("input")?.get("path")?.items() else { return None };
        if written == "-" || is_unknown(written) {
            return None;
        }
        let path = job.parent()?.join(written);
        let found = path.metadata().ok().filter(|found| found.is_file())?;
        let name = path.file_name()?.to_string_lossy().into();
        Some(InputFile {
            id,
            name,
            size: found.len(),
            kind: FileKind::Input,
            path,
            home: Home::Disk(Stamp::of(&found)),
        })
    }

    /// A copy that is read as `kind` says, with the `reasons` at that path if there are any.
    pub(crate) fn copy(&self, id: u64, kind: FileKind, reasons: Option<&Path>, folder: &Path) -> Result<InputFile> {
        let upload = Upload::new(&self.name, folder)?;
        fs::copy(&self.path, &upload.path).map_err(|cause| self.failure(cause))?;
        if let Some(reasons) = reasons {
            fs::copy(reasons, reasons_of(&upload.path)).map_err(Error::spooling)?;
        }
        upload.finish(id, kind)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Its name without the extension.
    pub(super) fn stem(&self) -> Cow<'_, str> {
        Path::new(&self.name).file_stem().unwrap_or_default().to_string_lossy()
    }

    /// The name for the file that has its rows in a layout.
    pub(super) fn written_name(&self) -> String {
        format!("{}-written.txt", self.stem())
    }

    pub(crate) fn is_own(&self) -> bool {
        matches!(self.home, Home::Disk(_))
    }

    pub(crate) fn is_same_as(&self, other: &InputFile) -> bool {
        self.path == other.path && matches!((&self.home, &other.home), (Home::Disk(a), Home::Disk(b)) if a == b)
    }

    pub(crate) fn check_unchanged(&self) -> Answer<()> {
        match self.home {
            Home::Disk(stamp) if !self.path.metadata().is_ok_and(|found| Stamp::of(&found) == stamp) => {
                Err(Failure::gone(format!("{} has changed on disk.", Escaped(&self.name))))
            }
            _ => Ok(()),
        }
    }

    fn reasons(&self) -> Option<PathBuf> {
        Some(reasons_of(&self.path)).filter(|path| self.kind == FileKind::Rejects && path.is_file())
    }

    pub(crate) fn describe(&self) -> Value {
        json!({
            "id": self.id,
            "name": self.name,
            "size": self.size,
            "isOwn": self.is_own(),
            "isRejects": self.kind == FileKind::Rejects,
            "hasReasons": self.reasons().is_some(),
        })
    }

    pub(crate) fn failure(&self, cause: io::Error) -> Error {
        Error::reading(Escaped(&self.name), cause)
    }

    /// The file as it is stored.
    pub(crate) fn open(&self) -> Result<SharedFile> {
        File::open(&self.path).and_then(SharedFile::of).map_err(|cause| self.failure(cause))
    }

    /// The page keeps a test's results in plain files, so it decrypts nothing.
    fn refuse_encrypted(&self) -> Result<()> {
        let is_encrypted = is_pgp_message(&self.open()?).map_err(|cause| self.failure(cause))?;
        let why = "it is a PGP message, and the page opens no key; upload a plain sample, or use `flatmill check`";
        if is_encrypted { Err(self.failure(io::Error::other(why))) } else { Ok(()) }
    }

    pub(crate) fn is_packed(&self) -> bool {
        is_packed(Path::new(&self.name))
    }

    /// Gives `carry_out` a run of `job` with this file as its only input. `folder` takes temporary files.
    pub(crate) fn run<'j, T>(
        &self,
        job: &'j flatmill::Job,
        folder: &Path,
        carry_out: impl FnOnce(Run<'j>) -> T,
    ) -> Result<T> {
        self.refuse_encrypted()?;
        if self.kind == FileKind::Input {
            return Ok(carry_out(job.run().alias(&self.name, &self.path)));
        }
        // A resubmission uses its files up, so each run gets a copy.
        let copy = self.copy(self.id, self.kind, self.reasons().as_deref(), folder)?;
        Ok(carry_out(job.run().alias(&self.name, &copy.path).resubmit()))
    }

    /// For a reject file: what its reasons say.
    pub(super) fn recall(&self, plan: &Plan) -> Result<Option<RecalledRejects>> {
        (self.kind == FileKind::Rejects).then(|| RecalledRejects::of(&self.name, &self.path, plan)).transpose()
    }

    pub(super) fn texts(&self) -> Result<impl Iterator<Item = Result<FileText>>> {
        self.refuse_encrypted()?;
        let entries = unpack(self.open()?, Packing::of(Path::new(&self.name)), Arc::default())
            .map_err(|cause| self.failure(cause))?;
        Ok(entries.map(|entry| {
            let entry = entry.map_err(|cause| self.failure(cause))?;
            let name = entry.name.map_or_else(|| self.name.clone(), |inner| format!("{}/{inner}", self.name));
            Ok(FileText { name, reader: entry.reader })
        }))
    }

    /// The text that messages call `name` or, with none, the first.
    pub(super) fn text(&self, name: Option<&str>) -> Result<FileText> {
        let is_it =
            |text: &Result<FileText>| text.as_ref().map_or(true, |text| name.is_none_or(|name| text.name == name));
        self.texts()?.find(is_it).unwrap_or_else(|| Err(self.failure(io::Error::other("it holds no such file"))))
    }

    /// At most `limit` bytes of the first text in it.
    pub(crate) fn start(&self, limit: usize) -> Result<FileStart> {
        let mut texts = self.texts()?;
        let nothing = || FileText { name: self.name.clone(), reader: Box::new(io::empty()) };
        let first = texts.next().transpose()?.unwrap_or_else(nothing);
        let has_others = texts.next().is_some();
        first.start(limit, has_others).map_err(|cause| self.failure(cause))
    }
}

impl FileText {
    /// At most `limit` bytes of it. `has_others` says whether other texts follow it in an archive.
    pub(super) fn start(self, limit: usize, has_others: bool) -> io::Result<FileStart> {
        let mut bytes = Vec::new();
        self.reader.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        let is_cut = bytes.len() > limit;
        bytes.truncate(limit);
        Ok(FileStart { name: self.name, bytes, is_cut, has_others })
    }
}
