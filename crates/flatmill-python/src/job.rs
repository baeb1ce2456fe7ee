//! A loaded job.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::failure::Failure;
use crate::file::FileReader;
use crate::source::Source;

#[pyclass(frozen, module = "flatmill._native")]
pub struct Job(pub flatmill::Job);

#[pymethods]
impl Job {
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> Result<Job, Failure> {
        Ok(Job(py.detach(|| flatmill::Job::load(path))?))
    }

    #[staticmethod]
    fn parse(text: &str) -> Result<Job, Failure> {
        Ok(Job(flatmill::Job::parse(text)?))
    }

    fn with_records(&self, names: Vec<String>) -> Result<Job, Failure> {
        Ok(Job(self.0.with_records(names)?))
    }

    fn with_value(&self, field: &str, value: &str) -> Job {
        Job(self.0.with_value(field, value))
    }

    fn with_max_rejects(&self, limit: &str) -> Result<Job, Failure> {
        Ok(Job(self.0.with_max_rejects(limit)?))
    }

    fn with_encoding(&self, name: &str) -> Result<Job, Failure> {
        Ok(Job(self.0.with_encoding(name)?))
    }

    fn with_strict_rules(&self) -> Result<Job, Failure> {
        Ok(Job(self.0.with_strict_rules()?))
    }

    fn outside_values(&self, py: Python<'_>, writes: bool) -> Result<(Vec<Vec<u8>>, i32), Failure> {
        // A reading delivers nothing, so it needs no list of the layout in the job's [output].
        let job = if writes { self.0.clone() } else { self.0.without_deliveries()? };
        Ok(py.detach(|| job.outside_values(writes))?)
    }

    fn with_shipped(&self, py: Python<'_>, lists: Vec<PyBackedBytes>, today: i32) -> Result<Job, Failure> {
        Ok(Job(py.detach(|| self.0.with_shipped(&lists, today))?))
    }

    fn param_names(&self) -> Vec<&str> {
        self.0.param_names().collect()
    }

    fn in_folder(&self, folder: PathBuf) -> Job {
        Job(self.0.in_folder(&folder))
    }

    #[getter]
    fn folder(&self) -> PathBuf {
        self.0.folder().into()
    }

    #[getter]
    fn has_recipients(&self) -> bool {
        self.0.plan().job.pgp.has_recipients()
    }

    #[getter]
    fn can_encrypt(&self) -> bool {
        self.0.plan().job.pgp.can_encrypt()
    }

    fn compares_files(&self) -> bool {
        self.0.compares_files()
    }

    fn splits(&self, path: PathBuf) -> bool {
        self.0.splits(&path)
    }

    fn part(&self, name: &str, file: Bound<'_, PyAny>, size: u64, start: u64, end: u64) -> PyResult<(Job, Source)> {
        let mut reader = FileReader { file: file.as_unbound(), cancel: &AtomicBool::new(false) };
        let part = self.0.part(name, &mut reader, size, start..end).map_err(Failure::from)?;
        file.call_method1("seek", (part.range.start,))?;
        Ok((Job(part.job.clone()), Source::opened(part.name.clone(), file.unbind(), Some(Box::new(part)))))
    }

    #[getter]
    fn text(&self) -> &str {
        self.0.text()
    }
}
