//! Works on many files at once, since each spends most of its time waiting for a disk or a server.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::sync_channel;
use std::sync::{Arc, Mutex};
use std::{panic, thread};

use flatmill_core::error::Result;

/// The most files that are worked on at once.
const THREADS: usize = 16;

/// Gives each item to `work`, and returns the results in no particular order. After a failure it takes no more items.
///
/// The items are made on the caller's thread, each when a worker is about to be free.
pub(super) fn side_by_side<T: Send, U: Send>(
    items: impl Iterator<Item = T>,
    work: impl Fn(T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let threads = items.size_hint().1.map_or(THREADS, |count| count.min(THREADS));
    let has_failed = AtomicBool::new(false);
    let work = &|item| work(item).inspect_err(|_| has_failed.store(true, Ordering::Relaxed));
    thread::scope(|scope| {
        let (sender, receiver) = sync_channel(0);
        let receiver = Arc::new(Mutex::new(receiver));
        let start = move |_| {
            let receiver = Arc::clone(&receiver);
            let next = move || receiver.lock().ok()?.recv().ok();
            let serve = move || std::iter::from_fn(next).map(work).collect::<Vec<_>>();
            thread::Builder::new().name("flatmill".into()).spawn_scoped(scope, serve).ok()
        };
        let workers: Vec<_> = (0..threads).filter_map(start).collect();
        let mut results = Vec::new();
        for item in items.take_while(|_| !has_failed.load(Ordering::Relaxed)) {
            // If no thread could be started, the work runs on the caller's.
            results.extend(sender.send(item).err().map(|unsent| work(unsent.0)));
        }
        drop(sender);
        for worker in workers {
            results.extend(worker.join().unwrap_or_else(|panic| panic::resume_unwind(panic)));
        }
        results.into_iter().collect()
    })
}
