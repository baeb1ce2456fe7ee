//! Opens an input, and reads the texts in it.

use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use flatmill_core::error::{Error, Result};
use flatmill_core::file::{SharedFile, Spool};
use flatmill_core::problem::show::Escaped;
use flatmill_io::file::{Compression, unpack};
use flatmill_io::store::{Context, Stamp};

use super::input::{Input, InputFile, Source};
use super::version::FileVersion;
use crate::hashing::Hashing;

pub(crate) struct OpenedInput<'i> {
    name: &'i str,
    bytes: StoredBytes<'i>,
    /// Its extension says how the bytes are packed. Empty for a reader.
    path: &'i Path,
    /// For a regular file that is not packed, a handle with a position of its own.
    second: Option<SharedFile>,
    /// For a regular file: what was opened, and its stamp then if it is on a disk.
    version: Option<(&'i mut FileVersion, Option<Stamp>)>,
}

enum StoredBytes<'i> {
    File(SharedFile),
    Stream(&'i mut dyn Read),
}

/// One text of an input: a file once it is unpacked, or one entry of a zip.
pub(crate) struct InputText<'t> {
    pub name: &'t str,
    pub bytes: &'t mut dyn Read,
    /// For a plain file, a second handle with which the reader can look ahead.
    pub second: Option<SharedFile>,
}

impl InputText<'_> {
    /// Its bytes as a file that can be read in any order. Unless it is a plain local file, that is a temporary copy.
    pub(crate) fn into_file(self, context: &Context<'_>) -> Result<SharedFile> {
        if let Some(file) = self.second {
            return Ok(file);
        }
        let mut copy = Spool::default();
        copy_all(self.name, self.bytes, &mut copy, context).map(|()| SharedFile::new(copy))
    }
}

/// Copies the input `name` to a temporary file, unless the run is cancelled.
fn copy_all(name: &str, source: &mut dyn Read, copy: &mut dyn Write, context: &Context<'_>) -> Result<()> {
    let mut buffer = vec![0; 256 << 10];
    loop {
        context.check_cancelled()?;
        match source.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(count) => copy.write_all(&buffer[..count]).map_err(Error::spooling)?,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(Error::reading(Escaped(name), error)),
        }
    }
}

/// How an input's texts are stored in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Packing {
    None,
    Compressed,
    /// A zip, which may hold several.
    Archive,
}

impl Input<'_> {
    /// Whether it is a regular file that is not packed.
    pub(crate) fn is_plain(&self) -> bool {
        self.file().is_some_and(|file| !file.location.is_stream()) && self.packing() == Packing::None
    }

    pub(crate) fn packing(&self) -> Packing {
        match self.file().map(|file| Compression::of(file.location.path())) {
            _ if self.is_archive() => Packing::Archive,
            None | Some(Compression::None) => Packing::None,
            Some(_) => Packing::Compressed,
        }
    }

    pub(crate) fn open(&mut self, context: &Context<'_>) -> Result<OpenedInput<'_>> {
        let is_plain = self.is_plain();
        let name = &*self.name;
        match &mut self.source {
            Source::Reader(reader) => Ok(OpenedInput {
                name,
                bytes: StoredBytes::Stream(reader),
                path: Path::new(""),
                second: None,
                version: None,
            }),
            Source::Postgres(url) => {
                Err(Error::invalid(format!("{url} is a database: `run` it with `format = \"database\"` and a `query`")))
            }
            Source::Batches(_) => Err(Error::invalid(format!("{} is a table, so it has no text", Escaped(name)))),
            Source::File(file) => {
                open_file(name, file, is_plain, context).map_err(|error| Error::reading(Escaped(name), error))
            }
        }
    }
}

fn open_file<'i>(
    name: &'i str,
    input: &'i mut InputFile,
    is_plain: bool,
    context: &Context<'_>,
) -> io::Result<OpenedInput<'i>> {
    let stored = input.stored();
    // A server is asked before the download, so that a change during it shows later.
    let on_server = if stored.is_local() { None } else { stored.stamp()? };
    let mut file = stored.open(context)?;
    let own = file.metadata()?.as_ref().map(Stamp::of);
    if !file.is_stream() && !stored.is_stream() {
        input.version = Some(FileVersion::of(&mut file, own.or(on_server))?);
    }
    let second = (is_plain && own.is_some()).then(|| file.clone());
    let version = input.version.as_mut().map(|version| (version, own));
    Ok(OpenedInput { name, bytes: StoredBytes::File(file), path: input.location.path(), second, version })
}

impl OpenedInput<'_> {
    /// The SHA-256 of the bytes as stored, in hex. A stream is copied to disk, to be read again from there.
    pub(crate) fn sha256(&mut self, context: &Context<'_>) -> Result<String> {
        let fail = |error| Error::reading(Escaped(self.name), error);
        let (source, can_rewind): (&mut dyn Read, _) = match &mut self.bytes {
            StoredBytes::File(file) => {
                let is_regular = !file.is_stream();
                (file, is_regular)
            }
            StoredBytes::Stream(reader) => (reader, false),
        };
        let mut spool = (!can_rewind).then(Spool::default);
        let copy: &mut dyn Write = match &mut spool {
            Some(spool) => spool,
            None => &mut io::sink(),
        };
        let mut hashing = Hashing::new(copy);
        copy_all(self.name, source, &mut hashing, context)?;
        let (_, hash) = hashing.finish();
        if let Some(spool) = spool {
            self.bytes = StoredBytes::File(SharedFile::new(spool));
        }
        if let StoredBytes::File(file) = &mut self.bytes {
            file.rewind().map_err(fail)?;
        }
        Ok(hash)
    }

    pub(crate) fn version(&self) -> Option<&FileVersion> {
        self.version.as_ref().map(|(version, _)| &**version)
    }

    /// Calls `read` with each text. Stored bytes are counted in `progress`.
    pub(crate) fn each_text(
        &mut self,
        progress: &Arc<AtomicU64>,
        mut read: impl FnMut(InputText<'_>) -> Result<()>,
    ) -> Result<()> {
        let file = match &mut self.bytes {
            StoredBytes::Stream(reader) => return read(InputText { name: self.name, bytes: reader, second: None }),
            StoredBytes::File(file) => file,
        };
        let fail = |error| Error::reading(Escaped(self.name), error);
        for entry in unpack(file.clone(), self.path, progress.clone()).map_err(fail)? {
            let mut entry = entry.map_err(fail)?;
            let name = entry.name.map_or_else(|| self.name.into(), |inner| format!("{}/{inner}", self.name));
            read(InputText { name: &name, bytes: &mut entry.reader, second: self.second.take() })?;
        }
        Ok(())
    }

    /// Unpacks a file to its end. If that fails, gives the failure and the bytes as they are stored.
    pub(crate) fn damage(&mut self, context: &Context<'_>) -> Result<Option<(Error, &mut SharedFile)>> {
        if self.version.is_none() {
            return Ok(None);
        }
        let unpacked = self.each_text(&Arc::default(), |InputText { name, bytes, .. }| {
            let failed = |error| Error::reading(Escaped(name), error);
            while io::copy(&mut bytes.take(1 << 20), &mut io::sink()).map_err(failed)? > 0 {
                context.check_cancelled()?;
            }
            Ok(())
        });
        context.check_cancelled()?;
        let StoredBytes::File(file) = &mut self.bytes else { return Ok(None) };
        file.rewind().map_err(|error| Error::reading(Escaped(self.name), error))?;
        Ok(unpacked.err().map(|failure| (failure, file)))
    }

    /// Notes whether the file was written to while it was open.
    pub(crate) fn close(self) -> Result<()> {
        if let (StoredBytes::File(file), Some((version, stamp))) = (self.bytes, self.version) {
            let now = file.metadata().map_err(|error| Error::reading(Escaped(self.name), error))?;
            version.is_torn = now.as_ref().map(Stamp::of) != stamp;
        }
        Ok(())
    }
}
