//! The threads that settle blocks and encode outputs.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread;

type Work = Box<dyn FnOnce() + Send>;

/// Starts work in the order given. With one thread, work runs at once on the caller's.
///
/// The threads start with the first work, and end once every clone is dropped and their work is done.
#[derive(Clone)]
pub struct Pool {
    threads: usize,
    queue: Arc<OnceLock<Sender<Work>>>,
}

/// The result of some work, to be waited for.
pub struct Task<T>(Receiver<thread::Result<T>>);

impl Pool {
    /// A pool of `threads`, or of one thread for each core.
    pub fn new(threads: Option<NonZeroUsize>) -> Pool {
        let threads = threads.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        Pool { threads: threads.min(256), queue: Arc::default() }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    pub fn spawn<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Task<T> {
        let (sender, receiver) = sync_channel(1);
        // Sending fails if the run was cancelled, since nobody waits for the result then.
        let work = move || drop(sender.send(catch_unwind(AssertUnwindSafe(work))));
        if self.threads == 1 {
            work();
        } else if let Err(unsent) = self.queue.get_or_init(|| start(self.threads)).send(Box::new(work)) {
            // No thread could be started, so the work runs on the caller's.
            unsent.0();
        }
        Task(receiver)
    }
}

fn start(threads: usize) -> Sender<Work> {
    let (sender, receiver) = channel::<Work>();
    let receiver = Arc::new(Mutex::new(receiver));
    for _ in 0..threads {
        let receiver = Arc::clone(&receiver);
        let next = move || receiver.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
        let serve = move || std::iter::from_fn(next).for_each(|work| work());
        if thread::Builder::new().name("flatmill".into()).spawn(serve).is_err() {
            break;
        }
    }
    sender
}

impl<T> Task<T> {
    pub fn wait(self) -> T {
        self.0.recv().expect("the pool runs all its work").unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// The result, if the work is done.
    pub fn ready(self) -> Result<T, Task<T>> {
        match self.0.try_recv() {
            Ok(result) => Ok(result.unwrap_or_else(|panic| resume_unwind(panic))),
            Err(_) => Err(self),
        }
    }
}
