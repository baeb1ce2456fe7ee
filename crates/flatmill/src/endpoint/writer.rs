//! Bytes on their way to an endpoint.

use std::io::{self, Seek, Write};
use std::path::Path;

use flatmill_core::file::Spool;
use flatmill_io::file::Access;
use flatmill_io::store::{Context, Staging};

/// This many finished outputs, and as many reject files, stay open until they are published. An open file needs no
/// name, so a kill leaves nothing behind. The rest are closed, so that any number can wait.
const KEPT_OPEN: usize = 24;

/// Dropping it leaves the endpoint as it was, unless that is a stream that is not held back.
pub(crate) enum EndpointWriter {
    Standard(io::Stdout),
    Stored {
        staging: Box<dyn Staging>,
        /// How many bytes it has been given.
        written: u64,
    },
    /// A stream that gets nothing before it is published, and the file in which its bytes wait.
    Held(Box<EndpointWriter>, Spool),
}

impl EndpointWriter {
    pub(crate) fn held_back(self) -> EndpointWriter {
        EndpointWriter::Held(Box::new(self), Spool::default())
    }

    /// The same target, which nobody may read whom `access` keeps out.
    pub(crate) fn restricted(mut self, access: Access) -> io::Result<EndpointWriter> {
        self.restrict(access)?;
        Ok(self)
    }

    /// Finishes it, to be published later. `already_waiting` is how many files of its kind wait before it.
    pub(crate) fn finish_to_wait(&mut self, already_waiting: usize, context: &Context<'_>) -> io::Result<()> {
        self.finish(context)?;
        if already_waiting >= KEPT_OPEN { self.close() } else { Ok(()) }
    }

    /// Finishes it and publishes it, for a file that waits for nothing else.
    pub(crate) fn deliver(mut self, context: &Context<'_>) -> io::Result<()> {
        self.finish(context)?;
        self.publish()
    }

    fn out(&mut self) -> &mut dyn Write {
        match self {
            EndpointWriter::Standard(out) => out,
            EndpointWriter::Stored { staging, .. } => staging,
            EndpointWriter::Held(_, spool) => spool,
        }
    }
}

impl Staging for EndpointWriter {
    fn restrict(&mut self, access: Access) -> io::Result<()> {
        if let EndpointWriter::Stored { staging, .. } = self { staging.restrict(access) } else { Ok(()) }
    }

    fn finish(&mut self, context: &Context<'_>) -> io::Result<()> {
        if let EndpointWriter::Stored { staging, .. } = self { staging.finish(context) } else { self.flush() }
    }

    fn close(&mut self) -> io::Result<()> {
        if let EndpointWriter::Stored { staging, .. } = self { staging.close() } else { Ok(()) }
    }

    fn publish(&mut self) -> io::Result<()> {
        match self {
            EndpointWriter::Standard(out) => out.flush(),
            EndpointWriter::Stored { staging, .. } => staging.publish(),
            EndpointWriter::Held(stream, spool) => {
                spool.rewind()?;
                io::copy(&mut io::BufReader::with_capacity(256 << 10, spool), stream)?;
                stream.flush()
            }
        }
    }

    fn publish_as_new(&mut self, path: &Path) -> io::Result<bool> {
        if let EndpointWriter::Stored { staging, .. } = self {
            staging.publish_as_new(path)
        } else {
            self.publish().map(|()| true)
        }
    }
}

impl Write for EndpointWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.out().write(bytes)?;
        if let EndpointWriter::Stored { written, .. } = self {
            *written += count as u64;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out().flush()
    }
}
