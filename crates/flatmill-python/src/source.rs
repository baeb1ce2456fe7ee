//! What a run reads.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use flatmill::Run;
use flatmill_core::format::lines::Part;
use flatmill_core::problem::show::Escaped;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use tempfile::TempPath;

use crate::failure::Failure;
use crate::file::{Exactly, FileReader};

#[derive(Clone)]
#[pyclass(frozen, from_py_object, module = "flatmill._native")]
pub struct Source(Arc<Kind>);

enum Kind {
    Path(PathBuf),
    Alias(String, PathBuf),
    Copy(String, TempPath),
    Bytes(PyBackedBytes),
    File { name: String, file: Py<PyAny>, part: Option<Part>, is_spent: AtomicBool },
}

#[pymethods]
impl Source {
    #[staticmethod]
    fn path(path: PathBuf) -> Source {
        Source(Arc::new(Kind::Path(path)))
    }

    #[staticmethod]
    fn alias(name: String, path: PathBuf) -> Source {
        Source(Arc::new(Kind::Alias(name, path)))
    }

    #[staticmethod]
    fn data(bytes: PyBackedBytes) -> Source {
        Source(Arc::new(Kind::Bytes(bytes)))
    }

    #[staticmethod]
    fn file(name: String, file: Py<PyAny>) -> Source {
        Source::opened(name, file, None)
    }
}

impl Source {
    /// With a part, the file stands at the start of its range.
    pub fn opened(name: String, file: Py<PyAny>, part: Option<Part>) -> Source {
        Source(Arc::new(Kind::File { name, file, part, is_spent: AtomicBool::new(false) }))
    }

    pub fn copy(name: &str, path: TempPath) -> Source {
        Source(Arc::new(Kind::Copy(name.into(), path)))
    }

    pub fn needs_gil(&self) -> bool {
        matches!(*self.0, Kind::File { .. })
    }
}

/// A run of `job` over `sources`.
pub fn start<'a>(job: &'a flatmill::Job, sources: &'a [Source], cancel: &'a AtomicBool) -> Result<Run<'a>, Failure> {
    sources.iter().try_fold(job.run().cancel_on(cancel), |run, source| match &*source.0 {
        Kind::Path(path) => Ok(run.input(path)),
        Kind::Alias(name, path) => Ok(run.alias(name, path)),
        Kind::Copy(name, path) => Ok(run.alias(name, path)),
        Kind::Bytes(bytes) => Ok(run.reader("<bytes>", &bytes[..])),
        Kind::File { name, is_spent, .. } if is_spent.swap(true, Ordering::Relaxed) => Err(Failure::invalid(format!(
            "{} is a file object, which can be read only once: keep the first result, or give a path or bytes",
            Escaped(name)
        ))),
        Kind::File { name, file, part: None, .. } => Ok(run.reader(name, FileReader { file, cancel })),
        Kind::File { name, file, part: Some(Part { lead, range, .. }), .. } => {
            let lines = Exactly(FileReader { file, cancel }.take(range.end - range.start));
            Ok(run.reader(name, lead[..].chain(lines)))
        }
    })
}
