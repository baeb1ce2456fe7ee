//! Encrypts and signs a file on its way to a store.
//!
//! The library pulls a message's contents from a reader, while outputs push theirs. So it runs on a thread of its own,
//! and gets them through a channel.

use std::io::{self, Cursor, Read, Write};
use std::mem;
use std::path::Path;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use super::access::Access;
use super::staging::Staging;
use crate::context::Context;
use crate::pgp::{Audience, Keys};

/// The contents go to the thread in pieces of this size.
const CHUNK_BYTES: usize = 128 << 10;
const MAX_WAITING_CHUNKS: usize = 4;

struct Encrypting {
    target: SharedTarget,
    chunk: Vec<u8>,
    /// `None` once the message has been ended or given up.
    worker: Option<Worker>,
}

struct Worker {
    /// An empty chunk ends the contents. If the channel closes before that, the message is never completed.
    chunks: SyncSender<Vec<u8>>,
    thread: JoinHandle<io::Result<()>>,
}

/// The file in the store, to which the thread writes.
#[derive(Clone)]
struct SharedTarget(Arc<Mutex<Target>>);

struct Target {
    staging: Box<dyn Staging>,
    /// The first write that failed. The library rewords some failures, and passes over others.
    failure: Option<io::Error>,
}

/// The contents, as the thread reads them.
struct Contents {
    chunks: Receiver<Vec<u8>>,
    chunk: Cursor<Vec<u8>>,
    has_ended: bool,
}

/// A file whose contents reach `target` only as a PGP message, which is signed if there is a secret key.
pub fn encrypting(
    keys: Arc<Keys>,
    target: Box<dyn Staging>,
    audience: Audience,
    is_armoured: bool,
) -> io::Result<Box<dyn Staging>> {
    if !keys.can_encrypt_for(audience) {
        return Err(io::Error::other("[pgp] has no key to which it can be encrypted: add `recipients`"));
    }
    let target = SharedTarget(Arc::new(Mutex::new(Target { staging: target, failure: None })));
    let (chunks, waiting) = sync_channel(MAX_WAITING_CHUNKS);
    let contents = Contents { chunks: waiting, chunk: Cursor::default(), has_ended: false };
    let out = target.clone();
    let write = move || keys.encrypt(contents, out, audience, is_armoured);
    let thread = thread::Builder::new().spawn(write)?;
    Ok(Box::new(Encrypting { target, chunk: Vec::new(), worker: Some(Worker { chunks, thread }) }))
}

impl Encrypting {
    fn send(&mut self, chunk: Vec<u8>) -> io::Result<()> {
        match self.worker.as_ref().is_some_and(|worker| worker.chunks.send(chunk).is_ok()) {
            true => Ok(()),
            false => self.join().and(Err(io::Error::other("an earlier write failed"))),
        }
    }

    /// Waits for the thread to end, and gives its failure if it had one.
    fn join(&mut self) -> io::Result<()> {
        let Some(Worker { chunks, thread }) = self.worker.take() else { return Ok(()) };
        drop(chunks);
        let outcome = thread.join().unwrap_or_else(|_| Err(io::Error::other("the encryption failed")));
        self.target.lock().failure.take().map_or(outcome, Err)
    }
}

impl Write for Encrypting {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.chunk.len() == CHUNK_BYTES {
            let full = mem::replace(&mut self.chunk, Vec::with_capacity(CHUNK_BYTES));
            self.send(full)?;
        }
        self.chunk.write(&bytes[..bytes.len().min(CHUNK_BYTES - self.chunk.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Staging for Encrypting {
    fn restrict(&mut self, access: Access) -> io::Result<()> {
        self.target.lock().staging.restrict(access)
    }

    fn finish(&mut self, context: &Context<'_>) -> io::Result<()> {
        let last = mem::take(&mut self.chunk);
        if !last.is_empty() {
            self.send(last)?;
        }
        self.send(Vec::new())?;
        self.join()?;
        self.target.lock().staging.finish(context)
    }

    fn close(&mut self) -> io::Result<()> {
        self.target.lock().staging.close()
    }

    fn publish(&mut self) -> io::Result<()> {
        self.target.lock().staging.publish()
    }

    fn publish_as_new(&mut self, path: &Path) -> io::Result<bool> {
        self.target.lock().staging.publish_as_new(path)
    }
}

/// The thread must let go of the target before the run ends, so that an upload is aborted.
impl Drop for Encrypting {
    fn drop(&mut self) {
        _ = self.join();
    }
}

impl SharedTarget {
    fn lock(&self) -> MutexGuard<'_, Target> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for SharedTarget {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut target = self.lock();
        if target.failure.is_none() {
            target.failure = target.staging.write_all(bytes).err();
        }
        if target.failure.is_none() { Ok(bytes.len()) } else { Err(io::Error::other("the store failed")) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Contents {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.has_ended && self.chunk.position() == self.chunk.get_ref().len() as u64 {
            let next = self.chunks.recv().map_err(|_| io::Error::other("the file was given up"))?;
            self.has_ended = next.is_empty();
            self.chunk = Cursor::new(next);
        }
        self.chunk.read(buffer)
    }
}
