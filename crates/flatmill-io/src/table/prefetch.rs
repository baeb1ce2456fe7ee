//! Decodes batches on a thread of their own, a few ahead of their reader.

use std::io;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, JoinHandle};

use arrow_array::RecordBatch;

use crate::guard::guarded;

const BATCHES_AHEAD: usize = 2;

/// Takes the next batch, and says whether more are wanted.
pub(super) type SendBatch<'a> = &'a mut dyn FnMut(RecordBatch) -> bool;

/// Decodes a whole table.
pub(super) type Decoder = Box<dyn FnOnce(SendBatch<'_>) -> Outcome + Send>;

/// The warnings about a table that was decoded, or why it was not.
type Outcome = io::Result<Vec<String>>;

/// The batches before a failure come first, and the failure after them.
pub(super) struct Prefetch {
    /// `None` after the end.
    running: Option<(Receiver<RecordBatch>, JoinHandle<Outcome>)>,
    pub warnings: Vec<String>,
}

impl Prefetch {
    pub(super) fn start(decode: Decoder) -> io::Result<Prefetch> {
        let (sender, receiver) = sync_channel(BATCHES_AHEAD);
        let work = move || guarded(|| decode(&mut |batch| sender.send(batch).is_ok()));
        let thread = thread::Builder::new().name("flatmill-decode".into()).spawn(work)?;
        Ok(Prefetch { running: Some((receiver, thread)), warnings: Vec::new() })
    }

    fn finish(&mut self) -> io::Result<()> {
        if let Some((receiver, thread)) = self.running.take() {
            drop(receiver);
            self.warnings = thread.join().expect("the thread catches its panics")?;
        }
        Ok(())
    }
}

impl Iterator for Prefetch {
    type Item = io::Result<RecordBatch>;

    fn next(&mut self) -> Option<io::Result<RecordBatch>> {
        match self.running.as_ref()?.0.recv() {
            Ok(batch) => Some(Ok(batch)),
            Err(_) => self.finish().err().map(Err),
        }
    }
}

/// It waits for the thread, which shares the file's position with the caller.
impl Drop for Prefetch {
    fn drop(&mut self) {
        _ = self.finish();
    }
}
