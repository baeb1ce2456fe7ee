//! Does work on a thread of its own, so that the caller's thread can attend to Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;

use crate::failure::Failure;

/// How long a signal may wait for its handler.
pub(crate) const TICK: Duration = Duration::from_millis(50);
/// How long interrupted work has to remove what it staged. Work that waits on a silent pipe never ends.
const GRACE: Duration = Duration::from_secs(2);

pub(crate) fn spawn(work: impl FnOnce() + Send + 'static) -> Result<(), Failure> {
    let started = thread::Builder::new().name("flatmill".into()).stack_size(8 << 20).spawn(work);
    started.map(drop).map_err(|error| Failure::stopped(format!("cannot start a thread: {error}")))
}

/// Waits for `work` without the GIL. If a signal's handler raises, the flag that `work` is given is set.
pub(crate) fn interruptible<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(&AtomicBool) -> Result<T, Failure> + Send + 'static,
) -> PyResult<T> {
    interruptible_until_delivery(py, Arc::default(), work)
}

/// The same, but work that has set `delivering` is waited for to its end, and the exception then says how it ended.
pub(crate) fn interruptible_until_delivery<T: Send + 'static>(
    py: Python<'_>,
    delivering: Arc<AtomicBool>,
    work: impl FnOnce(&AtomicBool) -> Result<T, Failure> + Send + 'static,
) -> PyResult<T> {
    let (sender, outcome) = channel();
    let cancel = Arc::new(AtomicBool::new(false));
    let worker = Worker { outcome, cancel: cancel.clone(), delivering };
    spawn(move || drop(sender.send(work(&cancel))))?;
    py.detach(move || worker.wait())
}

/// The waiting thread's view of the work.
struct Worker<T> {
    outcome: Receiver<Result<T, Failure>>,
    cancel: Arc<AtomicBool>,
    delivering: Arc<AtomicBool>,
}

impl<T> Worker<T> {
    fn wait(&self) -> PyResult<T> {
        loop {
            match self.outcome.recv_timeout(TICK) {
                Ok(outcome) => return Ok(outcome?),
                Err(RecvTimeoutError::Disconnected) => return Err(Failure::panic().into()),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if let Err(interrupt) = Python::attach(|py| py.check_signals()) {
                if let Some(note) = self.cancel().and_then(|outcome| self.delivery_note(outcome)) {
                    Python::attach(|py| _ = interrupt.value(py).setattr("args", (note,)));
                }
                return Err(interrupt);
            }
        }
    }

    fn is_delivering(&self) -> bool {
        self.delivering.load(Ordering::SeqCst)
    }

    /// Cancels the work, and waits for its outcome: as long as it is delivering, or else for [`GRACE`].
    fn cancel(&self) -> Option<Result<T, Failure>> {
        self.cancel.store(true, Ordering::SeqCst);
        loop {
            match self.outcome.recv_timeout(GRACE) {
                Err(RecvTimeoutError::Timeout) if self.is_delivering() => {}
                outcome => return outcome.ok(),
            }
        }
    }

    /// What the interrupt's exception must say, if something may have been delivered in spite of it.
    fn delivery_note(&self, outcome: Result<T, Failure>) -> Option<String> {
        match outcome {
            _ if !self.is_delivering() => None,
            Ok(_) => Some("the run was delivered".into()),
            Err(failure) => failure.is_unconfirmed().then_some(failure.message),
        }
    }
}
