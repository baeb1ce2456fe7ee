//! A file for reading, which may be on a disk, in a spool or in a bucket.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Bytes that can be read from any offset.
pub trait ReadAt: Send + Sync {
    /// Like [`Read::read`], from `offset` on.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;

    fn size(&self) -> io::Result<u64>;

    /// What the system says of it now, if it is on one of the machine's disks under a name of its own.
    fn metadata(&self) -> io::Result<Option<Metadata>> {
        Ok(None)
    }
}

/// A handle on a file. A clone has a position of its own, so several readers can share the file.
pub struct SharedFile {
    source: Arc<dyn ReadAt>,
    position: AtomicU64,
    bytes_read: Arc<AtomicU64>,
}

impl SharedFile {
    /// The handle is at the first byte.
    pub fn new(source: impl ReadAt + 'static) -> SharedFile {
        SharedFile { source: Arc::new(source), position: AtomicU64::new(0), bytes_read: Arc::default() }
    }

    /// A file that the system has opened. If it is a pipe or a device, it can be read only once and in order.
    pub fn of(file: File) -> io::Result<SharedFile> {
        match file.metadata()?.is_file() {
            true => Ok(SharedFile::new(file)),
            false => Ok(SharedFile::new(Pipe { file, position: AtomicU64::new(0) })),
        }
    }

    /// Another handle, which is at `offset`.
    pub fn at(&self, offset: u64) -> SharedFile {
        SharedFile { source: self.source.clone(), position: offset.into(), bytes_read: self.bytes_read.clone() }
    }

    /// Its first `count` bytes, or all if it has fewer.
    pub fn first_bytes(&self, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.at(0).take(count as u64).read_to_end(&mut bytes).map(|_| bytes)
    }

    pub fn size(&self) -> io::Result<u64> {
        self.source.size()
    }

    /// Whether it is a pipe or a device, which has no size and cannot be read again.
    pub fn is_stream(&self) -> bool {
        self.size().is_err_and(|error| error.kind() == io::ErrorKind::NotSeekable)
    }

    /// See [`ReadAt::metadata`].
    pub fn metadata(&self) -> io::Result<Option<Metadata>> {
        self.source.metadata()
    }

    /// How many bytes all its handles have read so far.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Relaxed)
    }
}

impl Clone for SharedFile {
    fn clone(&self) -> SharedFile {
        self.at(self.position.load(Relaxed))
    }
}

impl Read for &SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read_at(buffer, self.position.load(Relaxed))?;
        self.position.fetch_add(count as u64, Relaxed);
        self.bytes_read.fetch_add(count as u64, Relaxed);
        Ok(count)
    }
}

impl Seek for &SharedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = sought(to, self.position.load(Relaxed), || self.size())?;
        self.position.store(position, Relaxed);
        Ok(position)
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self).read(buffer)
    }
}

impl Seek for SharedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        (&*self).seek(to)
    }
}

/// The offset to which a seek leads from `position`.
pub(super) fn sought(to: SeekFrom, position: u64, size: impl FnOnce() -> io::Result<u64>) -> io::Result<u64> {
    let offset = match to {
        SeekFrom::Start(offset) => Some(offset),
        SeekFrom::Current(step) => position.checked_add_signed(step),
        SeekFrom::End(step) => size()?.checked_add_signed(step),
    };
    let offset = offset.filter(|&offset| i64::try_from(offset).is_ok());
    offset.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, "an offset lies outside the file"))
}

impl ReadAt for File {
    #[cfg(unix)]
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        std::os::unix::fs::FileExt::read_at(self, buffer, offset)
    }

    #[cfg(windows)]
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        std::os::windows::fs::FileExt::seek_read(self, buffer, offset)
    }

    fn size(&self) -> io::Result<u64> {
        File::metadata(self).map(|found| found.len())
    }

    fn metadata(&self) -> io::Result<Option<Metadata>> {
        File::metadata(self).map(Some)
    }
}

struct Pipe {
    file: File,
    position: AtomicU64,
}

impl ReadAt for Pipe {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        if offset != self.position.load(Relaxed) {
            return Err(only_in_order());
        }
        let count = (&self.file).read(buffer)?;
        self.position.fetch_add(count as u64, Relaxed);
        Ok(count)
    }

    fn size(&self) -> io::Result<u64> {
        Err(only_in_order())
    }
}

fn only_in_order() -> io::Error {
    io::Error::new(io::ErrorKind::NotSeekable, "it is not a regular file, so it can be read only in order")
}
