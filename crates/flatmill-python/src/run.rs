//! A whole run, on a thread of its own, so that the caller's can attend to Ctrl-C.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use flatmill::Run;
use pyo3::prelude::*;

use crate::failure::Failure;
use crate::job::Job;
use crate::source::{self, Source};

/// How long a signal may wait for its handler.
pub const TICK: Duration = Duration::from_millis(50);
/// How long interrupted work has to remove what it staged. Work that waits on a silent pipe never ends.
const GRACE: Duration = Duration::from_secs(2);

pub fn spawn(work: impl FnOnce() + Send + 'static) -> Result<(), Failure> {
    let started = thread::Builder::new().name("flatmill".into()).stack_size(8 << 20).spawn(work);
    started.map(drop).map_err(|error| Failure::stopped(format!("cannot start a thread: {error}")))
}

/// Waits for `work` without the GIL. If a signal's handler raises, the flag that `work` is given is set.
pub fn interruptible<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(&AtomicBool) -> Result<T, Failure> + Send + 'static,
) -> PyResult<T> {
    wait_for(py, Arc::default(), work)
}

/// The same, but work that has set `delivering` is waited for to its end, and the exception then says so.
fn wait_for<T: Send + 'static>(
    py: Python<'_>,
    delivering: Arc<AtomicBool>,
    work: impl FnOnce(&AtomicBool) -> Result<T, Failure> + Send + 'static,
) -> PyResult<T> {
    let (cancel, (sender, receiver)) = (Arc::new(AtomicBool::new(false)), channel());
    let flag = cancel.clone();
    spawn(move || drop(sender.send(work(&flag))))?;
    py.detach(move || {
        loop {
            match receiver.recv_timeout(TICK) {
                Ok(outcome) => return Ok(outcome?),
                Err(RecvTimeoutError::Disconnected) => return Err(Failure::panic().into()),
                Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals()).inspect_err(|interrupt| {
                    cancel.store(true, Ordering::SeqCst);
                    let is_delivering = || delivering.load(Ordering::SeqCst);
                    let end = loop {
                        match receiver.recv_timeout(GRACE) {
                            Err(RecvTimeoutError::Timeout) if is_delivering() => {}
                            end => break end.ok(),
                        }
                    };
                    if let Some(end) =
                        end.filter(|end| is_delivering() && end.as_ref().err().is_none_or(Failure::is_unconfirmed))
                    {
                        let note = end.map_or_else(|failure| failure.message, |_| "the run was delivered".into());
                        Python::attach(|py| _ = interrupt.value(py).setattr("args", (note,)));
                    }
                })?,
            }
        }
    })
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    output: Option<PathBuf>,
    format: Option<String>,
    rejects: Option<PathBuf>,
    report: Option<PathBuf>,
    repairs: Option<PathBuf>,
    threads: Option<NonZeroUsize>,
    resubmit: bool,
}

/// Replaces an older report, for a run whose job cannot be loaded.
#[pyfunction]
pub fn report_refusal(py: Python<'_>, path: PathBuf) {
    py.detach(|| flatmill::report_refusal(&path));
}

/// Gives the report as JSON.
#[pyfunction]
pub fn run(py: Python<'_>, job: &Job, sources: Vec<Source>, settings: Settings) -> PyResult<String> {
    let job = job.0.clone();
    let delivering = Arc::<AtomicBool>::default();
    wait_for(py, delivering.clone(), move |cancel| {
        let run = source::start(&job, &sources, cancel)?.announce_delivery(&delivering);
        let run = if settings.resubmit { run.resubmit() } else { run };
        let run = settings.output.iter().fold(run, Run::output);
        let run = settings.format.iter().fold(run, |run, name| run.format(name));
        let run = settings.rejects.iter().fold(run, Run::rejects);
        let run = settings.report.iter().fold(run, Run::report);
        let run = settings.repairs.iter().fold(run, Run::repairs);
        Ok(settings.threads.into_iter().fold(run, Run::threads).execute()?.to_json())
    })
}
