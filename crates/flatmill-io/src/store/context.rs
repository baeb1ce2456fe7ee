//! What all the work of one run shares: its connections, and whether it has been cancelled.

use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use flatmill_core::error::{Error, ErrorKind, Result};

use super::Store;
use crate::remote::{Login, Server};

#[derive(Default)]
pub struct Context<'a> {
    /// The caller sets this to end the run.
    cancel: Option<&'a AtomicBool>,
    /// The caller sees from this that the run must be left to finish.
    announcement: Option<&'a AtomicBool>,
    is_delivering: AtomicBool,
    servers: Mutex<Vec<Arc<Server>>>,
}

impl<'a> Context<'a> {
    pub fn new(cancel: Option<&'a AtomicBool>, announcement: Option<&'a AtomicBool>) -> Context<'a> {
        Context { cancel, announcement, ..Context::default() }
    }

    /// A run's URLs share one connection for each login, since partners limit their number.
    pub fn server(&self, login: Login) -> Arc<dyn Store> {
        let mut servers = self.servers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = servers.iter().find(|server| server.login() == &login) {
            return known.clone();
        }
        let server = Arc::new(Server::new(login));
        servers.push(server.clone());
        server
    }

    fn is_cancelled(&self) -> bool {
        !self.is_delivering.load(Ordering::Relaxed) && self.cancel.is_some_and(|flag| flag.load(Ordering::SeqCst))
    }

    pub fn check_cancelled(&self) -> Result<()> {
        match self.is_cancelled() {
            true => Err(Error::new(ErrorKind::Cancelled, "interrupted; nothing was delivered")),
            false => Ok(()),
        }
    }

    /// The same, inside a listing or a transfer.
    pub(crate) fn check_transfer(&self) -> io::Result<()> {
        if self.is_cancelled() { Err(io::Error::other("interrupted")) } else { Ok(()) }
    }

    /// The last point at which the run can be cancelled.
    ///
    /// It announces first and looks second, so a caller that cancels first and looks second never misses a delivery.
    pub fn begin_delivery(&self) -> Result<()> {
        self.announcement.iter().for_each(|flag| flag.store(true, Ordering::SeqCst));
        self.check_cancelled()?;
        self.is_delivering.store(true, Ordering::Relaxed);
        Ok(())
    }

    /// Does a step of delivery that the caller need not wait for, since a pipe's reader may hold it up for ever.
    pub fn unannounced<T>(&self, step: impl FnOnce() -> T) -> T {
        self.announcement.iter().for_each(|flag| flag.store(false, Ordering::SeqCst));
        let outcome = step();
        self.announcement.iter().for_each(|flag| flag.store(true, Ordering::SeqCst));
        outcome
    }
}

/// The local end of a transfer, which fails once the run is cancelled.
pub(crate) struct Watched<'c, T>(pub T, pub &'c Context<'c>);

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.check_transfer()?;
        self.0.read(buffer)
    }
}

impl<W: Write> Write for Watched<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.check_transfer()?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
