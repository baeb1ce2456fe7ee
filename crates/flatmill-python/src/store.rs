//! A file system that only Python can reach, such as S3 or HDFS in Spark, as one of the engine's stores.
//!
//! The Python object is a `_native.FileSystem`, which `_native.pyi` describes.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flatmill_core::file::SharedFile;
use flatmill_io::store::{Context, Found, Location, Staging, Stamp, Store};
use pyo3::prelude::*;
use tempfile::NamedTempFile;

/// A path on `system` or, without one, on the local disk.
pub(crate) fn location(system: Option<Py<PyAny>>, path: PathBuf) -> Location {
    match system {
        Some(system) => Location::new(Arc::new(PythonStore(Arc::new(system))), path),
        None => Location::local(path),
    }
}

/// It does what globs and publishing need. It cannot open a file, or tell whether one has changed.
#[derive(Clone)]
struct PythonStore(Arc<Py<PyAny>>);

impl PythonStore {
    fn call<T>(&self, call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> io::Result<T> {
        Python::attach(|py| call(self.0.bind(py)).map_err(|error| io::Error::other(error.to_string())))
    }
}

/// A path as the file system spells it.
fn text(path: &Path) -> String {
    path.to_string_lossy().into()
}

impl Store for PythonStore {
    fn find(&self, path: &Path) -> io::Result<Option<Found>> {
        self.call(|system| {
            if let Some(size) = system.call_method1("file_size", (text(path),))?.extract()? {
                return Ok(Some(Found::File(Some(size))));
            }
            Ok(system.call_method1("is_folder", (text(path),))?.is_truthy()?.then_some(Found::Folder))
        })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        self.call(|system| system.call_method1("names", (text(folder),))?.extract())
    }

    fn stage(&self, path: &Path) -> io::Result<Box<dyn Staging>> {
        Ok(Box::new(Upload { store: self.clone(), path: text(path), local: NamedTempFile::new()?, hidden: None }))
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.call(|system| system.call_method1("remove", (text(path),)).map(drop))
    }

    fn stamp(&self, _: &Path) -> io::Result<Option<Stamp>> {
        Err(ErrorKind::Unsupported.into())
    }

    fn open(&self, _: &Path, _: &Context<'_>) -> io::Result<SharedFile> {
        Err(ErrorKind::Unsupported.into())
    }

    fn move_to(&self, _: &Path, _: &Path) -> io::Result<bool> {
        Err(ErrorKind::Unsupported.into())
    }

    fn account(&self) -> Option<String> {
        Some("pyarrow.fs".into())
    }

    fn canonical(&self, path: &Path) -> String {
        text(path)
    }

    fn shown(&self, path: &Path) -> String {
        text(path)
    }

    fn typed(&self, _: &Path) -> Option<String> {
        None
    }

    /// The separator is `/` on Windows too.
    fn join(&self, folder: &Path, name: &Path) -> PathBuf {
        let joined = folder.join(name);
        if cfg!(windows) { text(&joined).replace('\\', "/").into() } else { joined }
    }
}

/// A file that is written on the local disk, uploaded under a hidden name, and published by a move.
struct Upload {
    store: PythonStore,
    path: String,
    local: NamedTempFile,
    /// The hidden path that it has between `finish` and `publish`.
    hidden: Option<String>,
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.local.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.local.flush()
    }
}

impl Staging for Upload {
    fn finish(&mut self, _: &Context<'_>) -> io::Result<()> {
        let paths = (text(self.local.path()), &self.path);
        self.hidden = Some(self.store.call(|system| system.call_method1("upload_beside", paths)?.extract())?);
        Ok(())
    }

    fn publish(&mut self) -> io::Result<()> {
        let hidden = self.hidden.as_ref().ok_or_else(|| io::Error::other("it has not been uploaded"))?;
        self.store.call(|system| system.call_method1("replace", (hidden, &self.path)).map(drop))?;
        self.hidden = None;
        Ok(())
    }

    fn publish_as_new(&mut self, _: &Path) -> io::Result<bool> {
        Err(ErrorKind::Unsupported.into())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if let Some(hidden) = &self.hidden {
            _ = self.store.remove(Path::new(hidden));
        }
    }
}
