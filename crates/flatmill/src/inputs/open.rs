//! Opens an input, and reads the texts in it.

use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use flatmill_core::error::{Error, Result};
use flatmill_core::file::{SharedFile, Spool};
use flatmill_core::problem::show::Escaped;
use flatmill_io::file::{Packing, unpack};
use flatmill_io::pgp::Keys;
use flatmill_io::store::{Context, Stamp};

use super::input::{Input, InputFile, Source};
use super::version::FileVersion;
use crate::hashing::Hashing;
use crate::pgp::decrypted_input;

pub(crate) struct OpenedInput<'i> {
    name: &'i str,
    bytes: StoredBytes<'i>,
    pub packing: Packing,
    /// Whether its bytes are in a regular file on this machine or in a bucket, which can be read twice or out of order.
    is_near: bool,
    /// For a PGP message: by how many bytes what is inside differs from it in size.
    pub growth: i64,
    watched: Option<WatchedFile<'i>>,
}

/// A regular file as it was opened.
struct WatchedFile<'i> {
    file: SharedFile,
    /// Its stamp then, if it is on a disk.
    stamp: Option<Stamp>,
    version: &'i mut FileVersion,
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
    /// Its bytes as a file that can be read in any order. That is a spool, unless it has a second handle.
    pub(crate) fn into_file(self, context: &Context<'_>) -> Result<SharedFile> {
        self.second.map_or_else(|| spooled(self.name, self.bytes, context), Ok)
    }
}

/// All that is left of the input `name`, in a spool.
pub(crate) fn spooled(name: &str, source: &mut dyn Read, context: &Context<'_>) -> Result<SharedFile> {
    let mut copy = Spool::default();
    copy_all(name, source, &mut copy, context).map(|()| SharedFile::new(copy))
}

/// Copies the input `name`, unless the run is cancelled.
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

impl Input<'_> {
    /// If it is a PGP message, it is decrypted and verified whole before this returns.
    pub(crate) fn open(&mut self, context: &Context<'_>) -> Result<OpenedInput<'_>> {
        let name = &*self.name;
        let (mut opened, path) = match &mut self.source {
            Source::Reader(reader) => {
                let bytes = StoredBytes::Stream(reader);
                (
                    OpenedInput { name, bytes, packing: Packing::NONE, is_near: false, growth: 0, watched: None },
                    PathBuf::new(),
                )
            }
            Source::Postgres(url) => {
                return Err(Error::invalid(format!(
                    "{url} is a database: `run` it with `format = \"database\"` and a `query`"
                )));
            }
            Source::Batches(_) => {
                return Err(Error::invalid(format!("{} is a table, so it has no text", Escaped(name))));
            }
            Source::File(file) => {
                let path = file.location.path().to_owned();
                (open_file(name, file, context).map_err(|error| Error::reading(Escaped(name), error))?, path)
            }
        };
        if let Some(keys) = context.keys().filter(|keys| keys.opens_inputs()) {
            opened.decrypt(&path, keys, context)?;
        }
        Ok(opened)
    }
}

fn open_file<'i>(name: &'i str, input: &'i mut InputFile, context: &Context<'_>) -> io::Result<OpenedInput<'i>> {
    let stored = input.stored();
    // A server is asked before the download, so that a change during it shows later.
    let on_server = if stored.is_local() { None } else { stored.stamp()? };
    let mut file = stored.open(context)?;
    let stamp = file.metadata()?.as_ref().map(Stamp::of);
    let is_regular = !file.is_stream() && !stored.is_stream();
    if is_regular {
        input.version = Some(FileVersion::of(&mut file, stamp.or(on_server))?);
    }
    Ok(OpenedInput {
        name,
        packing: Packing::of(input.location.path()),
        is_near: is_regular && (stored.is_local() || stored.is_bucket()),
        growth: 0,
        watched: input.version.as_mut().map(|version| WatchedFile { file: file.clone(), stamp, version }),
        bytes: StoredBytes::File(file),
    })
}

impl OpenedInput<'_> {
    /// Its bytes as a file that can be read again. A stream is copied to a spool for that.
    fn rereadable(&mut self, context: &Context<'_>) -> Result<SharedFile> {
        let stream: &mut dyn Read = match &mut self.bytes {
            StoredBytes::File(file) if !file.is_stream() => return Ok(file.at(0)),
            StoredBytes::File(pipe) => pipe,
            StoredBytes::Stream(reader) => reader,
        };
        let copy = spooled(self.name, stream, context)?;
        self.bytes = StoredBytes::File(copy.clone());
        Ok(copy)
    }

    fn decrypt(&mut self, path: &Path, keys: &Keys, context: &Context<'_>) -> Result<()> {
        let stored = self.rereadable(context)?;
        let decrypted = decrypted_input(&stored, path, keys, context);
        context.check_cancelled()?;
        if let Some((contents, packing)) = decrypted.map_err(|error| Error::reading(Escaped(self.name), error))? {
            self.growth = contents.size().unwrap_or(0) as i64 - stored.size().unwrap_or(0) as i64;
            self.bytes = StoredBytes::File(contents);
            self.packing = packing;
            self.is_near = true;
        }
        Ok(())
    }

    /// The SHA-256 of its bytes, in hex. They are those inside a PGP message, which differs each time that it is made.
    pub(crate) fn sha256(&mut self, context: &Context<'_>) -> Result<String> {
        let mut hashing = Hashing::new(io::sink());
        copy_all(self.name, &mut self.rereadable(context)?, &mut hashing, context)?;
        Ok(hashing.finish().1)
    }

    pub(crate) fn version(&self) -> Option<&FileVersion> {
        self.watched.as_ref().map(|watched| &*watched.version)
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
        let mut second = (self.is_near && self.packing == Packing::NONE).then(|| file.clone());
        for entry in unpack(file.clone(), self.packing, progress.clone()).map_err(fail)? {
            let mut entry = entry.map_err(fail)?;
            let name = entry.name.map_or_else(|| self.name.into(), |inner| format!("{}/{inner}", self.name));
            read(InputText { name: &name, bytes: &mut entry.reader, second: second.take() })?;
        }
        Ok(())
    }

    /// Unpacks a file to its end. If that fails, gives the failure and the bytes as they are stored.
    pub(crate) fn damage(&mut self, context: &Context<'_>) -> Result<Option<(Error, &mut SharedFile)>> {
        if self.watched.is_none() {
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
        if let Some(WatchedFile { file, stamp, version }) = self.watched {
            let now = file.metadata().map_err(|error| Error::reading(Escaped(self.name), error))?;
            version.is_torn = now.as_ref().map(Stamp::of) != stamp;
        }
        Ok(())
    }
}
