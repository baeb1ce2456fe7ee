//! Lets a run's cancel flag reach its transfers, which begin deep inside sinks that cannot borrow it.

use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};

scoped_tls::scoped_thread_local!(static FLAG: AtomicBool);

/// Does `work`, whose transfers on this thread fail once `flag` is true.
pub fn cancel_on<T>(flag: Option<&AtomicBool>, work: impl FnOnce() -> T) -> T {
    FLAG.set(flag.unwrap_or(&AtomicBool::new(false)), work)
}

pub fn check() -> io::Result<()> {
    match FLAG.is_set() && FLAG.with(|flag| flag.load(Ordering::Relaxed)) {
        true => Err(io::Error::other("interrupted")),
        false => Ok(()),
    }
}

/// The local end of a transfer.
pub struct Watched<T>(pub T);

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        check().and_then(|()| self.0.read(buffer))
    }
}

impl<W: Write> Write for Watched<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        check().and_then(|()| self.0.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
