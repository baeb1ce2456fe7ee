//! Opens an input, and reads the texts in it.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use flatmill_core::error::{Error, Result};
use flatmill_core::problem::show::Escaped;
use flatmill_io::file::{Compression, unpack};
use sha2::{Digest, Sha256};

use super::Input;

pub struct Opened<'i> {
    name: String,
    bytes: Bytes<'i>,
    /// Its extension says how the bytes are packed. Empty for a reader.
    path: &'i Path,
    /// For a regular file that is not packed, a handle with a position of its own.
    second: Option<File>,
}

enum Bytes<'i> {
    File(File),
    Stream(&'i mut dyn Read),
}

impl Input<'_> {
    /// Whether it is a regular file that is not packed.
    pub fn is_plain(&self) -> bool {
        !self.is_archive()
            && self
                .place()
                .is_some_and(|place| !place.is_stream() && Compression::of(place.path()) == Compression::None)
    }

    pub fn open(&mut self) -> Result<Opened<'_>> {
        let (name, is_plain) = (self.name(), self.is_plain());
        Ok(match self {
            Input::Reader(_, reader) => {
                Opened { name, bytes: Bytes::Stream(reader), path: Path::new(""), second: None }
            }
            Input::Postgres(url) => {
                return Err(Error::invalid(format!(
                    "{url} is a database: `run` it with `format = \"database\"` and a `query`"
                )));
            }
            Input::File(path) | Input::Alias(_, path) => {
                let open = || File::open(&path).map_err(|error| Error::reading(Escaped(&name), error));
                let (bytes, second) = (Bytes::File(open()?), is_plain.then(open).transpose()?);
                Opened { name, bytes, path, second }
            }
            Input::Remote(remote, _) => {
                let copy = remote.download().map_err(|error| Error::reading(Escaped(&name), error))?;
                Opened { name, bytes: Bytes::File(copy), path: Path::new(remote.path()), second: None }
            }
        })
    }
}

impl Opened<'_> {
    /// The SHA-256 of the bytes as stored, in hex. A stream is copied to disk, to be read again from there.
    pub fn sha256(&mut self, check_cancelled: impl Fn() -> Result<()>) -> Result<String> {
        let fail = |error| Error::reading(Escaped(&self.name), error);
        let (source, rewinds): (&mut dyn Read, _) = match &mut self.bytes {
            Bytes::File(file) => {
                let is_regular = file.metadata().map_err(fail)?.is_file();
                (file, is_regular)
            }
            Bytes::Stream(reader) => (reader, false),
        };
        let mut spool = (!rewinds).then(tempfile::tempfile).transpose().map_err(Error::spooling)?;
        let (mut hash, mut buffer) = (Sha256::new(), vec![0; 256 << 10]);
        loop {
            check_cancelled()?;
            let chunk = match source.read(&mut buffer) {
                Ok(0) => break,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                count => &buffer[..count.map_err(fail)?],
            };
            hash.update(chunk);
            spool.iter_mut().try_for_each(|spool| spool.write_all(chunk)).map_err(Error::spooling)?;
        }
        if let Some(spool) = spool {
            self.bytes = Bytes::File(spool);
        }
        if let Bytes::File(file) = &mut self.bytes {
            file.rewind().map_err(fail)?;
        }
        Ok(hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
    }

    /// Calls `read` with each text's name and bytes, and a second handle if it is a plain file.
    /// Stored bytes are counted in `progress`.
    pub fn each_text(
        self,
        progress: &Arc<AtomicU64>,
        mut read: impl FnMut(&str, &mut dyn Read, Option<File>) -> Result<()>,
    ) -> Result<()> {
        let Opened { name, bytes, path, mut second } = self;
        let file = match bytes {
            Bytes::Stream(reader) => return read(&name, reader, None),
            Bytes::File(file) => file,
        };
        let fail = |error| Error::reading(Escaped(&name), error);
        for entry in unpack(file, path, progress.clone()).map_err(fail)? {
            let mut entry = entry.map_err(fail)?;
            let name = entry.name.map_or_else(|| name.clone(), |inner| format!("{name}/{inner}"));
            read(&name, &mut entry.reader, second.take())?;
        }
        Ok(())
    }
}
