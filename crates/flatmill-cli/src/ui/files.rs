//! The only files that are read: uploads, and the named job's own input.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use axum::body::Body;
use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::Escaped;
use flatmill_io::file::{Compression, unpack};
use futures_util::StreamExt;
use serde_json::{Value, json};
use tempfile::TempPath;

use super::failure::{Answer, Failure};
use super::session::Session;
use super::tree::Tree;

pub struct InputFile {
    pub id: u64,
    /// Only a label, whose extension says how the file is packed.
    pub name: String,
    pub size: u64,
    path: PathBuf,
    /// Removes an upload once nothing reads it.
    _upload: Option<TempPath>,
}

/// One text of a file, and what messages call it.
pub struct Entry {
    pub name: String,
    pub reader: Box<dyn Read + Send>,
}

/// Streams an upload to the session's folder.
pub async fn receive(session: &Session, name: &str, body: Body) -> Answer<InputFile> {
    let name = name.rsplit(['/', '\\']).next().filter(|name| !name.is_empty()).unwrap_or("upload");
    let (mut file, mut size, mut chunks) = (session.temporary()?, 0, body.into_data_stream());
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|cause| Failure::refused(format!("the upload broke off: {cause}")))?;
        tokio::task::block_in_place(|| file.write_all(&chunk)).map_err(Error::spooling)?;
        size += chunk.len() as u64;
    }
    let path = file.into_temp_path();
    Ok(InputFile { id: session.new_id(), name: name.into(), size, path: path.to_path_buf(), _upload: Some(path) })
}

impl InputFile {
    /// The id of the job's own input.
    pub const OWN: u64 = 1;

    /// The job's `path`, if that is one local file as it is written.
    pub fn of_job(text: &str, job: &Path) -> Option<InputFile> {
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

    pub fn describe(&self) -> Value {
        json!({ "id": self.id, "name": self.name, "size": self.size })
    }

    pub fn failure(&self, cause: io::Error) -> Error {
        Error::reading(Escaped(&self.name), cause)
    }

    /// The file as it is stored.
    pub fn open(&self) -> Result<File> {
        File::open(&self.path).map_err(|cause| self.failure(cause))
    }

    /// A handle to look ahead in, unless the file is packed.
    pub fn twin(&self) -> Result<Option<File>> {
        let name = Path::new(&self.name);
        let is_zip = name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"));
        (!is_zip && Compression::of(name) == Compression::None).then(|| self.open()).transpose()
    }

    /// Stored bytes are counted in `progress` as they are read.
    pub fn entries(&self, progress: Arc<AtomicU64>) -> Result<impl Iterator<Item = Result<Entry>>> {
        let entries = unpack(self.open()?, Path::new(&self.name), progress).map_err(|cause| self.failure(cause))?;
        Ok(entries.map(|entry| {
            let entry = entry.map_err(|cause| self.failure(cause))?;
            let name = entry.name.map_or_else(|| self.name.clone(), |inner| format!("{}/{inner}", self.name));
            Ok(Entry { name, reader: entry.reader })
        }))
    }

    /// At most `limit` bytes of the first text.
    pub fn start(&self, limit: usize) -> Result<Start> {
        let mut entries = self.entries(Arc::default())?;
        let empty = || Entry { name: self.name.clone(), reader: Box::new(io::empty()) };
        let (Entry { name, reader }, mut bytes) = (entries.next().transpose()?.unwrap_or_else(empty), Vec::new());
        reader.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(|cause| self.failure(cause))?;
        let is_cut = bytes.len() > limit;
        bytes.truncate(limit);
        Ok(Start { name, bytes, is_cut, has_others: entries.next().is_some() })
    }
}

pub struct Start {
    pub name: String,
    pub bytes: Vec<u8>,
    /// Whether the text goes on, and whether others follow it in an archive.
    pub is_cut: bool,
    pub has_others: bool,
}

/// Where a [`Start`] is cut, reading fails with this, so that the engine never takes the cut for the file's end.
#[derive(Debug)]
pub struct Cut;

impl Start {
    pub fn reader(&self) -> impl Read {
        self.bytes.chain(Cut.take(self.is_cut.into()))
    }
}

impl Cut {
    pub fn caused(error: &(dyn std::error::Error + 'static)) -> bool {
        let mut causes = std::iter::successors(Some(error), |error| error.source());
        causes.any(|cause| cause.downcast_ref().and_then(io::Error::get_ref).is_some_and(|inner| inner.is::<Cut>()))
    }
}

impl Read for Cut {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other(Cut))
    }
}

impl std::fmt::Display for Cut {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a preview reads no further")
    }
}

impl std::error::Error for Cut {}
