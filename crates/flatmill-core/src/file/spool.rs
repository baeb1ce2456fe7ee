//! The temporary file in which any part of a run keeps what does not fit in memory.
//!
//! What reaches the disk is encrypted with a key that exists only in the spool's memory. This is so for every job, so no
//! part of the engine has to know whether its records came from an encrypted file.
//!
//! This protects what is left on a disk. It is no defence against a program that watches the file as it changes, which could
//! read the key from the process too.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use aes::Aes256;
use ctr::Ctr64BE;
use ctr::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};

use super::shared::{ReadAt, sought};

/// One write encrypts at most this many bytes, which stay in the processor's cache until the system has them.
const WRITE_BYTES: usize = 256 << 10;

/// Bytes that are written and read in any order. They vanish with it, even if the process is killed.
pub struct Spool {
    memory_limit: usize,
    contents: Contents,
    size: u64,
    position: u64,
}

enum Contents {
    Memory(Vec<u8>),
    Disk(Box<EncryptedFile>),
}

struct EncryptedFile {
    file: File,
    key: [u8; 32],
    /// Room in which a write is encrypted.
    encrypted: Vec<u8>,
}

impl Spool {
    /// It stays in memory for as long as it has no more than `memory_limit` bytes.
    pub fn new(memory_limit: usize) -> Spool {
        Spool { memory_limit, contents: Contents::Memory(Vec::new()), size: 0, position: 0 }
    }
}

/// A spool that is on disk from its first byte.
impl Default for Spool {
    fn default() -> Spool {
        Spool::new(0)
    }
}

impl EncryptedFile {
    fn holding(bytes: &[u8]) -> io::Result<EncryptedFile> {
        let mut key = [0; 32];
        getrandom::fill(&mut key).map_err(|error| io::Error::other(error.to_string()))?;
        let mut file = EncryptedFile { file: tempfile::tempfile()?, key, encrypted: Vec::new() };
        for (chunk, offset) in bytes.chunks(WRITE_BYTES).zip((0..).step_by(WRITE_BYTES)) {
            file.write_at(chunk, offset)?;
        }
        Ok(file)
    }

    fn cipher_at(&self, offset: u64) -> Ctr64BE<Aes256> {
        let mut cipher = Ctr64BE::<Aes256>::new(&self.key.into(), &[0; 16].into());
        cipher.seek(offset);
        cipher
    }

    fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.encrypted.clear();
        self.encrypted.extend_from_slice(bytes);
        self.cipher_at(offset).apply_keystream(&mut self.encrypted);
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.write_all(&self.encrypted)
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let count = self.file.read_at(buffer, offset)?;
        self.cipher_at(offset).apply_keystream(&mut buffer[..count]);
        Ok(count)
    }
}

impl ReadAt for Spool {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        match &self.contents {
            Contents::Memory(bytes) => (&bytes[offset.min(self.size) as usize..]).read(buffer),
            Contents::Disk(file) => file.read_at(buffer, offset),
        }
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.size)
    }
}

impl Read for Spool {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.read_at(buffer, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.position > self.size {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "a write would leave a gap in a temporary file"));
        }
        let bytes = &bytes[..bytes.len().min(WRITE_BYTES)];
        let end = self.position + bytes.len() as u64;
        if let Contents::Memory(held) = &self.contents
            && end > self.memory_limit as u64
        {
            self.contents = Contents::Disk(Box::new(EncryptedFile::holding(held)?));
        }
        match &mut self.contents {
            Contents::Memory(held) => {
                _ = held.splice(self.position as usize..end.min(self.size) as usize, bytes.iter().copied());
            }
            Contents::Disk(file) => file.write_at(bytes, self.position)?,
        }
        self.position = end;
        self.size = self.size.max(end);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Spool {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = sought(to, self.position, || Ok(self.size))?;
        Ok(self.position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::file::SharedFile;

    #[test]
    fn it_holds_what_a_file_would_in_memory_and_on_disk() {
        let text: Vec<u8> = (0..700_000u32).map(|number| (number % 251) as u8).collect();
        for memory_limit in [0, 100, 400_000, usize::MAX] {
            let mut spool = Spool::new(memory_limit);
            let mut plain = io::Cursor::new(Vec::new());
            for (offset, length) in [(0, 50), (7, 20), (45, 300_001), (3, 1), (299_999, 700_000), (17, 33)] {
                spool.seek(SeekFrom::Start(offset)).and_then(|_| spool.write_all(&text[..length])).unwrap();
                plain.seek(SeekFrom::Start(offset)).and_then(|_| plain.write_all(&text[..length])).unwrap();
            }
            let file = SharedFile::new(spool);
            assert_eq!(file.size().unwrap(), 999_999);
            for offset in [0, 1, 16, 299_990, 999_999] {
                let mut read = Vec::new();
                file.at(offset).read_to_end(&mut read).unwrap();
                assert!(read == plain.get_ref()[offset as usize..], "{memory_limit} in memory, from {offset}");
            }
        }
    }

    #[test]
    fn each_spool_puts_other_bytes_on_the_disk() {
        let text = [b'a'; 64];
        let stored = || {
            let mut spool = Spool::new(10);
            text.chunks(8).for_each(|chunk| spool.write_all(chunk).unwrap());
            let Contents::Disk(disk) = spool.contents else { panic!("it is still in memory") };
            let mut stored = [0; 64];
            assert_eq!(disk.file.read_at(&mut stored, 0).unwrap(), 64);
            stored
        };
        assert!(stored().chunks(8).all(|chunk| chunk != &text[..8]));
        assert_ne!(stored(), stored());
    }
}
