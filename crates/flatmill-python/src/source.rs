//! What a run reads.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use flatmill::{FilePart, Run};
use flatmill_core::error::Error;
use flatmill_core::file::SharedFile;
use flatmill_core::problem::show::Escaped;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::failure::Failure;
use crate::file::{Exactly, FileReader};
use crate::import::arrow_stream;

#[derive(Clone)]
#[pyclass(frozen, from_py_object, module = "flatmill._native")]
pub struct Source(Arc<SourceKind>);

enum SourceKind {
    Path(PathBuf),
    Alias(String, PathBuf),
    Copy(String, SharedFile),
    Bytes(PyBackedBytes),
    File {
        name: String,
        file: Py<PyAny>,
        part: Option<Box<FilePart>>,
        is_spent: AtomicBool,
    },
    /// `is_spent` is `None` for one that gives all its rows each time that it is asked.
    Frame {
        name: String,
        frame: Py<PyAny>,
        is_spent: Option<AtomicBool>,
    },
}

#[pymethods]
impl Source {
    #[staticmethod]
    fn path(path: PathBuf) -> Source {
        Source(Arc::new(SourceKind::Path(path)))
    }

    #[staticmethod]
    fn alias(name: String, path: PathBuf) -> Source {
        Source(Arc::new(SourceKind::Alias(name, path)))
    }

    #[staticmethod]
    fn data(bytes: PyBackedBytes) -> Source {
        Source(Arc::new(SourceKind::Bytes(bytes)))
    }

    #[staticmethod]
    fn file(name: String, file: Py<PyAny>) -> Source {
        Source::opened(name, file, None)
    }

    #[staticmethod]
    fn frame(name: String, frame: Py<PyAny>, is_reusable: bool) -> Source {
        Source(Arc::new(SourceKind::Frame { name, frame, is_spent: (!is_reusable).then(AtomicBool::default) }))
    }
}

impl Source {
    /// With a part, the file stands at the start of its range.
    pub fn opened(name: String, file: Py<PyAny>, part: Option<Box<FilePart>>) -> Source {
        Source(Arc::new(SourceKind::File { name, file, part, is_spent: AtomicBool::new(false) }))
    }

    pub fn copy(name: &str, file: SharedFile) -> Source {
        Source(Arc::new(SourceKind::Copy(name.into(), file)))
    }

    pub fn needs_gil(&self) -> bool {
        matches!(*self.0, SourceKind::File { .. } | SourceKind::Frame { .. })
    }
}

/// A run of `job` over `sources`.
pub(crate) fn start<'a>(
    job: &'a flatmill::Job,
    sources: &'a [Source],
    cancel: &'a AtomicBool,
) -> Result<Run<'a>, Failure> {
    add(job.run(), sources, cancel)
}

/// Gives `run` its inputs.
pub(crate) fn add<'a>(run: Run<'a>, sources: &'a [Source], cancel: &'a AtomicBool) -> Result<Run<'a>, Failure> {
    sources.iter().try_fold(run.cancel_on(cancel), |run, source| match &*source.0 {
        SourceKind::Path(path) => Ok(run.input(path)),
        SourceKind::Alias(name, path) => Ok(run.alias(name, path)),
        SourceKind::Copy(name, file) => Ok(run.reader(name, file.at(0))),
        SourceKind::Bytes(bytes) => Ok(run.reader("<bytes>", &bytes[..])),
        SourceKind::Frame { name, is_spent: Some(is_spent), .. } if is_spent.swap(true, Ordering::Relaxed) => {
            let advice = "keep the first result, or give a table or a data frame";
            Err(Failure::invalid(format!("{} is a stream, which can be read only once: {advice}", Escaped(name))))
        }
        SourceKind::Frame { name, frame, .. } => {
            let batches = FileReader { file: frame, cancel }.call(arrow_stream);
            Ok(run.batches(name, batches.map_err(|cause| Error::reading(Escaped(name), cause))?))
        }
        SourceKind::File { name, is_spent, .. } if is_spent.swap(true, Ordering::Relaxed) => {
            Err(Failure::invalid(format!(
                "{} is a file object, which can be read only once: keep the first result, or give a path or bytes",
                Escaped(name)
            )))
        }
        SourceKind::File { name, file, part: None, .. } => Ok(run.reader(name, FileReader { file, cancel })),
        SourceKind::File { name, file, part: Some(part), .. } => {
            let lines = Exactly(FileReader { file, cancel }.take(part.range.end - part.range.start));
            Ok(run.reader(name, part.lead[..].chain(lines)))
        }
    })
}
