//! A job inferred from a source.

use std::io;

use flatmill_core::error::Error;
use flatmill_core::problem::show::Escaped;
use flatmill_import::Known;
use pyo3::prelude::*;
use tempfile::NamedTempFile;

use crate::run::interruptible;
use crate::source::{self, Source};

/// Finding a run's inputs takes a job, but nothing of it.
const ANY_JOB: &str = "record = { fields = [{ name = 'line', width = 'rest' }] }";

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Layout {
    spans: Option<Vec<(usize, Option<usize>)>>,
    names: Option<Vec<String>>,
    skip: usize,
    header: Option<usize>,
}

#[pyfunction]
pub fn infer(
    py: Python<'_>,
    source: Source,
    layout: Option<Layout>,
    encoding: Option<String>,
) -> PyResult<(String, Vec<String>, Source)> {
    let known = layout.map(|Layout { spans, names, skip, header }| Known { spans, names, skip, heading: header });
    interruptible(py, move |cancel| {
        let (job, sources, mut found) = (flatmill::Job::parse(ANY_JOB)?, [source], None);
        source::start(&job, &sources, cancel)?.texts(|name, text, plain| {
            if found.is_some() {
                let advice = "infer from one, and give its `job` to `read` for all";
                return Err(Error::invalid(format!("{} is a second file: {advice}", Escaped(name))));
            }
            let (file, again) = match plain {
                Some(file) => (file, sources[0].clone()),
                None => {
                    let (mut file, path) = NamedTempFile::new().map_err(Error::spooling)?.into_parts();
                    io::copy(text, &mut file).map_err(|cause| Error::reading(Escaped(name), cause))?;
                    (file, Source::copy(name, path))
                }
            };
            found = Some((name.to_owned(), file, again));
            Ok(())
        })?;
        let (name, file, again) = found.ok_or_else(|| Error::stopped("the archive holds no file"))?;
        let inferred = flatmill_import::infer_file(&name, &file, encoding.as_deref(), known.as_ref())?;
        Ok((inferred.job, inferred.warnings, again))
    })
}
