//! What all the work of one run shares: its connections, its PGP keys, and whether it has been cancelled.

use std::any::Any;
use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use flatmill_core::error::{Error, ErrorKind, Result};

use crate::pgp::Keys;

#[derive(Default)]
pub struct Context<'a> {
    /// The caller sets this to end the run.
    cancel: Option<&'a AtomicBool>,
    /// The run sets this when delivery begins, to tell the caller that it must be left to finish.
    announcement: Option<&'a AtomicBool>,
    /// Once this is set, `cancel` is ignored.
    is_delivering: AtomicBool,
    /// `None` for a job with no `[pgp]`.
    keys: Option<Arc<Keys>>,
    /// The connections made so far. Each kind of store has its own type for them.
    connections: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl<'a> Context<'a> {
    pub fn new(cancel: Option<&'a AtomicBool>, announcement: Option<&'a AtomicBool>) -> Context<'a> {
        Context { cancel, announcement, ..Context::default() }
    }

    pub fn with_keys(self, keys: Option<Arc<Keys>>) -> Context<'a> {
        Context { keys, ..self }
    }

    pub fn keys(&self) -> Option<&Arc<Keys>> {
        self.keys.as_ref()
    }

    /// Gives the run's connection that equals `unopened`. If there is none yet, `unopened` becomes it.
    pub(crate) fn share_connection<T: PartialEq + Any + Send + Sync>(&self, unopened: T) -> Arc<T> {
        let mut connections = self.connections.lock().unwrap_or_else(PoisonError::into_inner);
        let mut of_this_type = connections.iter().filter_map(|known| known.clone().downcast::<T>().ok());
        if let Some(known) = of_this_type.find(|known| **known == unopened) {
            return known;
        }
        let connection = Arc::new(unopened);
        connections.push(connection.clone());
        connection
    }

    fn is_cancelled(&self) -> bool {
        !self.is_delivering.load(Ordering::Relaxed) && self.cancel.is_some_and(|flag| flag.load(Ordering::SeqCst))
    }

    /// Fails if the run has been cancelled.
    pub fn check_cancelled(&self) -> Result<()> {
        match self.is_cancelled() {
            true => Err(Error::new(ErrorKind::Cancelled, "interrupted; nothing was delivered")),
            false => Ok(()),
        }
    }

    /// Like [`Context::check_cancelled`], but with an I/O error, for use inside a listing or a transfer.
    pub fn check_transfer(&self) -> io::Result<()> {
        if self.is_cancelled() { Err(io::Error::other("interrupted")) } else { Ok(()) }
    }

    /// Marks the last point at which the run can be cancelled.
    ///
    /// It sets `announcement` before it reads `cancel`. A caller that sets `cancel` before it reads `announcement`
    /// therefore either stops the run or learns that delivery has begun.
    pub fn begin_delivery(&self) -> Result<()> {
        self.announcement.iter().for_each(|flag| flag.store(true, Ordering::SeqCst));
        self.check_cancelled()?;
        self.is_delivering.store(true, Ordering::Relaxed);
        Ok(())
    }

    /// Runs `step` with `announcement` cleared, so that a caller who cancels meanwhile does not wait for it.
    ///
    /// This is for writing to a pipe, whose reader may hold the step up for ever.
    pub fn unannounced<T>(&self, step: impl FnOnce() -> T) -> T {
        self.announcement.iter().for_each(|flag| flag.store(false, Ordering::SeqCst));
        let outcome = step();
        self.announcement.iter().for_each(|flag| flag.store(true, Ordering::SeqCst));
        outcome
    }
}

/// The local end of a transfer, which fails once the run is cancelled.
pub(crate) struct Cancellable<'c, T> {
    pub inner: T,
    pub context: &'c Context<'c>,
}

impl<R: Read> Read for Cancellable<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.context.check_transfer()?;
        self.inner.read(buffer)
    }
}

impl<W: Write> Write for Cancellable<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.context.check_transfer()?;
        self.inner.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
