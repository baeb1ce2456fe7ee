//! One text of an input file, and what the readers of all kinds of packed files share.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// How many compressed bytes are read at a time.
pub(super) const BUFFER: usize = 128 << 10;

/// One text of an input file.
pub struct Entry {
    /// A zip entry's name.
    pub name: Option<String>,
    pub reader: Box<dyn Read + Send>,
}

pub(super) type Entries = Box<dyn Iterator<Item = io::Result<Entry>> + Send>;

/// Adds the number of bytes that it reads to `progress`.
pub(super) struct CountingReader<R> {
    pub inner: R,
    pub progress: Arc<AtomicU64>,
}

impl<R: Read> Read for CountingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.progress.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}
