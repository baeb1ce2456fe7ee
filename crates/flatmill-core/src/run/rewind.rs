//! An input that can be looked through before it is read.

use std::io::{self, Read, Seek, Write};

use crate::error::Error;
use crate::file::SharedFile;
use crate::file::Spool;

/// What has been looked at waits in memory up to this size, and then on disk.
const IN_MEMORY: usize = 1 << 20;

pub(super) struct Rewind<R> {
    input: R,
    /// Another handle on the same bytes, which spares the spool.
    pub twin: Option<SharedFile>,
    spool: Spool,
    /// Whether what is read now will be read again.
    looking: bool,
    ended: bool,
    /// Why the input cannot be read past what the spool has. A decoder that has failed may seem to have ended.
    failure: Option<String>,
}

impl<R: Read> Rewind<R> {
    pub(super) fn new(input: R) -> Rewind<R> {
        Rewind { input, twin: None, spool: Spool::new(IN_MEMORY), looking: false, ended: false, failure: None }
    }

    /// Goes back to the first byte. `looking` says that the input will be read once more after this.
    pub(super) fn restart(&mut self, looking: bool) -> io::Result<()> {
        self.looking = looking;
        self.twin.iter_mut().try_for_each(Seek::rewind)?;
        self.spool.rewind()
    }

    /// Reads what has not been looked at before.
    fn read_on(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(failure) = &self.failure {
            return Err(io::Error::other(failure.clone()));
        }
        let count = self.input.read(buffer)?;
        self.ended = count == 0;
        if self.looking {
            let kept = self.spool.write_all(&buffer[..count]);
            kept.map_err(|error| io::Error::other(format!("{:#}", Error::spooling(error))))?;
        }
        Ok(count)
    }
}

impl<R: Read> Read for Rewind<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(twin) = self.twin.as_mut().filter(|_| self.looking) {
            return twin.read(buffer);
        }
        match self.spool.read(buffer)? {
            0 if !self.ended && !buffer.is_empty() => self.read_on(buffer).inspect_err(|error| {
                if error.kind() != io::ErrorKind::Interrupted {
                    self.failure = Some(error.to_string());
                }
            }),
            count => Ok(count),
        }
    }
}
