//! Bytes on their way to a place.

use std::fs::File;
use std::io::{self, Seek, Write};

use flatmill_io::file::{Closed, Staged};
use flatmill_io::remote::Upload;

use super::Place;

/// Dropping it leaves the place as it was, unless that is a stream that is not held back.
pub enum Target {
    Standard(io::Stdout),
    File(Staged),
    Remote(Upload),
    /// A stream that gets nothing before it is published, and the file in which its bytes wait.
    Held(Box<Target>, File),
}

/// A whole output that waits to be published.
pub enum Ready {
    Open(Target),
    Closed(Closed),
}

impl Target {
    pub fn held_back(self) -> io::Result<Target> {
        Ok(Target::Held(Box::new(self), tempfile::tempfile()?))
    }

    pub fn sync(&mut self) -> io::Result<()> {
        match self {
            Target::File(staged) => staged.sync(),
            Target::Remote(upload) => upload.send(),
            stream => stream.flush(),
        }
    }

    /// Gives up what it holds open, as far as it can.
    pub fn close(mut self) -> io::Result<Ready> {
        match self {
            Target::File(staged) => staged.close().map(Ready::Closed),
            _ => self.sync().map(|()| Ready::Open(self)),
        }
    }

    pub fn publish(mut self) -> io::Result<()> {
        match self {
            Target::File(staged) => staged.publish(),
            Target::Remote(upload) => upload.publish(),
            _ => self.release(),
        }
    }

    /// Publishes under the name of `place`, unless that is taken.
    pub fn publish_as_new(&mut self, place: &Place) -> io::Result<bool> {
        match self {
            Target::File(staged) => staged.publish_as_new(place.path()),
            Target::Remote(upload) => upload.publish_as_new(&place.path().to_string_lossy()),
            stream => stream.release().map(|()| true),
        }
    }

    /// Sends a stream all that it has not had yet.
    fn release(&mut self) -> io::Result<()> {
        let Target::Held(stream, spool) = self else { return self.flush() };
        spool.rewind()?;
        io::copy(&mut io::BufReader::with_capacity(256 << 10, spool), stream)?;
        stream.flush()
    }

    fn out(&mut self) -> &mut dyn Write {
        match self {
            Target::Standard(out) => out,
            Target::File(staged) => staged,
            Target::Remote(upload) => upload,
            Target::Held(_, spool) => spool,
        }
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

impl Ready {
    /// Without `replace`, a file that is already at `place` is an error.
    pub fn publish(self, place: &Place, replace: bool) -> io::Result<()> {
        match self {
            Ready::Closed(closed) => closed.publish(replace),
            Ready::Open(target) if replace => target.publish(),
            Ready::Open(mut target) => {
                target.publish_as_new(place)?.then_some(()).ok_or_else(|| io::ErrorKind::AlreadyExists.into())
            }
        }
    }
}
