//! Bytes on their way to a place.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use flatmill_io::file::Access;
use flatmill_io::store::{Context, Staging};

/// Dropping it leaves the place as it was, unless that is a stream that is not held back.
pub enum Target {
    Standard(io::Stdout),
    Stored(Box<dyn Staging>),
    /// A stream that gets nothing before it is published, and the file in which its bytes wait.
    Held(Box<Target>, File),
}

impl Target {
    pub fn held_back(self) -> io::Result<Target> {
        Ok(Target::Held(Box::new(self), tempfile::tempfile()?))
    }

    /// The same target, which nobody may read whom `access` keeps out.
    pub fn restricted(mut self, access: Access) -> io::Result<Target> {
        self.restrict(access)?;
        Ok(self)
    }

    /// Finishes it and publishes it, for a file that waits for nothing else.
    pub fn deliver(mut self, context: &Context<'_>) -> io::Result<()> {
        self.finish(context)?;
        self.publish()
    }

    fn out(&mut self) -> &mut dyn Write {
        match self {
            Target::Standard(out) => out,
            Target::Stored(staging) => staging,
            Target::Held(_, spool) => spool,
        }
    }
}

impl Staging for Target {
    fn restrict(&mut self, access: Access) -> io::Result<()> {
        if let Target::Stored(staging) = self { staging.restrict(access) } else { Ok(()) }
    }

    fn finish(&mut self, context: &Context<'_>) -> io::Result<()> {
        if let Target::Stored(staging) = self { staging.finish(context) } else { self.flush() }
    }

    fn close(&mut self) -> io::Result<()> {
        if let Target::Stored(staging) = self { staging.close() } else { Ok(()) }
    }

    fn publish(&mut self) -> io::Result<()> {
        match self {
            Target::Standard(out) => out.flush(),
            Target::Stored(staging) => staging.publish(),
            Target::Held(stream, spool) => {
                spool.rewind()?;
                io::copy(&mut io::BufReader::with_capacity(256 << 10, spool), stream)?;
                stream.flush()
            }
        }
    }

    fn publish_as_new(&mut self, path: &Path) -> io::Result<bool> {
        if let Target::Stored(staging) = self { staging.publish_as_new(path) } else { self.publish().map(|()| true) }
    }
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out().flush()
    }
}
