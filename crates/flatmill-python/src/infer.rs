//! A job inferred from a source.

use std::io;

use flatmill_core::error::Error;
use flatmill_core::file::{SharedFile, Spool};
use flatmill_core::problem::show::Escaped;
use flatmill_import::Known;
use pyo3::prelude::*;

use crate::source::{self, Source};
use crate::threads::interruptible;

/// A run is needed to find and unpack the source, and a run needs a job. Nothing in this one is used.
const ANY_JOB: &str = "record = { fields = [{ name = 'line', width = 'rest' }] }";

/// What the caller of `read_fwf` has said of the file's columns.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct KnownColumns {
    spans: Option<Vec<(usize, Option<usize>)>>,
    names: Option<Vec<String>>,
    skip: usize,
    header: Option<usize>,
}

/// The one text of a source.
struct UnpackedText {
    name: String,
    file: SharedFile,
    /// A source that gives the same text again.
    again: Source,
}

/// Gives the job, its warnings, and a source from which the job can read the text.
#[pyfunction]
pub(crate) fn infer(
    py: Python<'_>,
    source: Source,
    columns: Option<KnownColumns>,
    encoding: Option<String>,
) -> PyResult<(String, Vec<String>, Source)> {
    let known =
        columns.map(|KnownColumns { spans, names, skip, header }| Known { spans, names, skip, heading: header });
    interruptible(py, move |cancel| {
        let job = flatmill::Job::parse(ANY_JOB)?;
        let sources = [source];
        let mut found = None;
        source::start(&job, &sources, cancel)?.texts(|name, text, plain| {
            if found.is_some() {
                let advice = "infer from one, and give its `job` to `read` for all";
                return Err(Error::invalid(format!("{} is a second file: {advice}", Escaped(name))));
            }
            let (file, again) = match plain {
                Some(file) => (file, sources[0].clone()),
                None => {
                    let mut copy = Spool::default();
                    io::copy(text, &mut copy).map_err(|cause| Error::reading(Escaped(name), cause))?;
                    let file = SharedFile::new(copy);
                    (file.clone(), Source::copy(name, file))
                }
            };
            found = Some(UnpackedText { name: name.to_owned(), file, again });
            Ok(())
        })?;
        let UnpackedText { name, file, again } = found.ok_or_else(|| Error::stopped("the archive holds no file"))?;
        let inferred = flatmill_import::infer_file(&name, &file, encoding.as_deref(), known.as_ref())?;
        Ok((inferred.job, inferred.warnings, again))
    })
}
