//! The claimed entries in order. All but the latest are in a temporary file.

use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};

use super::entry;
use crate::file::Spool;

/// The latest entries stay in memory up to this size.
const TAIL_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct KeyLog {
    file: Option<Spool>,
    /// How many bytes of the file are in use. They hold whole entries.
    stored: u64,
    tail: Vec<u8>,
    /// The entry that was last read from the file.
    fetched: Vec<u8>,
}

impl KeyLog {
    pub(super) fn len(&self) -> u64 {
        self.stored + self.tail.len() as u64
    }

    #[inline]
    pub(super) fn append(&mut self, entry: &[u8]) -> io::Result<()> {
        self.tail.extend_from_slice(entry);
        if self.tail.len() < TAIL_BYTES { Ok(()) } else { self.store_tail() }
    }

    fn store_tail(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(Spool::default()),
        };
        file.seek(SeekFrom::Start(self.stored))?;
        file.write_all(&self.tail)?;
        self.stored = self.len();
        self.tail.clear();
        Ok(())
    }

    /// The entry at `offset`, if it has the same key as `sought`.
    pub(super) fn twin_at(&mut self, offset: u64, sought: &[u8]) -> io::Result<Option<&[u8]>> {
        let found = match (offset.checked_sub(self.stored), &mut self.file) {
            (None, Some(file)) => {
                self.fetched.resize((self.stored - offset).min(sought.len() as u64) as usize, 0);
                file.seek(SeekFrom::Start(offset))?;
                file.read_exact(&mut self.fetched)?;
                &self.fetched
            }
            (in_tail, _) => &self.tail[in_tail.unwrap_or(0) as usize..],
        };
        Ok(found.get(..sought.len()).filter(|found| found.starts_with(entry::identity(sought))))
    }

    /// Calls `each` with the offset and the bytes of every entry from `start` on.
    pub(super) fn read_from(&mut self, start: u64, mut each: impl FnMut(u64, &[u8])) -> io::Result<()> {
        let mut offset = start;
        let mut next = |entry: &[u8]| {
            each(offset, entry);
            offset += entry.len() as u64;
            Ok(())
        };
        if let Some(file) = self.file.as_mut().filter(|_| start < self.stored) {
            file.seek(SeekFrom::Start(start))?;
            entry::read_all(BufReader::with_capacity(256 << 10, file.take(self.stored - start)), &mut next)?;
        }
        entry::read_all(&self.tail[start.saturating_sub(self.stored) as usize..], next)
    }

    pub(super) fn truncate(&mut self, length: u64) {
        self.tail.truncate(length.saturating_sub(self.stored) as usize);
        self.stored = self.stored.min(length);
    }
}
