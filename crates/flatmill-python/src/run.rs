//! A whole run.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use flatmill::Run;
use pyo3::prelude::*;

use crate::job::Job;
use crate::source::{self, Source};
use crate::threads::interruptible_until_delivery;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Settings {
    output: Option<PathBuf>,
    format: Option<String>,
    rejects: Option<PathBuf>,
    reject_sheet: Option<PathBuf>,
    report: Option<PathBuf>,
    repairs: Option<PathBuf>,
    threads: Option<NonZeroUsize>,
    resubmit: bool,
}

impl Settings {
    pub(crate) fn apply<'a>(&self, run: Run<'a>) -> Run<'a> {
        let run = if self.resubmit { run.resubmit() } else { run };
        let run = self.output.iter().fold(run, Run::output);
        let run = self.format.iter().fold(run, |run, name| run.format(name));
        let run = self.rejects.iter().fold(run, Run::rejects);
        let run = self.reject_sheet.iter().fold(run, Run::reject_sheet);
        let run = self.report.iter().fold(run, Run::report);
        let run = self.repairs.iter().fold(run, Run::repairs);
        self.threads.into_iter().fold(run, Run::threads)
    }
}

/// Replaces an older report, for a run whose job cannot be loaded.
#[pyfunction]
pub(crate) fn report_refusal(py: Python<'_>, path: PathBuf) {
    py.detach(|| flatmill::report_refusal(&path));
}

/// Gives the report as JSON.
#[pyfunction]
pub(crate) fn run(py: Python<'_>, job: &Job, sources: Vec<Source>, settings: Settings) -> PyResult<String> {
    let job = job.0.clone();
    let delivering = Arc::<AtomicBool>::default();
    interruptible_until_delivery(py, delivering.clone(), move |cancel| {
        let run = source::start(&job, &sources, cancel)?.announce_delivery(&delivering);
        Ok(settings.apply(run).execute()?.to_json())
    })
}
