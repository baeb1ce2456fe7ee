//! Writes a large file on a thread of its own, and past the system's cache where that is possible.
//!
//! Every output is synced before it is published. Copying it into the cache first would only cost time and memory.
//! But a run may have hundreds of files open, so each begins with a small buffer, and only a few get more.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::thread::{self, JoinHandle};

/// The buffer of a file that has no [`Turn`]. It is a multiple of [`ALIGNMENT`].
const SMALL: usize = 32 << 10;
const CHUNK: usize = 2 << 20;
/// How many files of the process may have chunks and a thread at once. Each holds up to `WAITING + 2` chunks.
const TURNS: usize = 2;
/// How many chunks may wait while the disk stalls.
const WAITING: usize = 6;
/// A direct write starts at a multiple of this, in memory and in the file.
const ALIGNMENT: usize = 4096;
/// A sync after this many chunks leaves the last one little to wait for. Direct writes too may rest in a disk's cache.
const WRITE_BACK: usize = 8;

/// What is written reaches the file by [`Disk::drain`] at the latest.
pub struct Disk {
    pub file: File,
    small: Vec<u8>,
    /// How many bytes have gone past the small buffer.
    written: u64,
    turn: Option<Turn>,
    chunk: Chunk,
    writer: Option<Writer>,
}

/// The right to chunks and a thread. Dropping it passes it on.
struct Turn;

static TURNS_TAKEN: AtomicUsize = AtomicUsize::new(0);

impl Turn {
    fn take() -> Option<Turn> {
        let one_more = |taken| (taken < TURNS).then_some(taken + 1);
        TURNS_TAKEN.try_update(Ordering::Relaxed, Ordering::Relaxed, one_more).ok().map(|_| Turn)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        TURNS_TAKEN.fetch_sub(1, Ordering::Relaxed);
    }
}

#[derive(Default)]
struct Chunk {
    bytes: Vec<u8>,
    /// Where the aligned part starts.
    start: usize,
}

struct Writer {
    full: SyncSender<Chunk>,
    empty: Receiver<Chunk>,
    thread: JoinHandle<io::Result<()>>,
}

impl Chunk {
    fn new() -> Chunk {
        let mut bytes = Vec::<u8>::with_capacity(CHUNK + ALIGNMENT);
        let start = bytes.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        bytes.resize(start, 0);
        Chunk { bytes, start }
    }
}

impl Disk {
    pub fn new(file: File) -> Disk {
        Disk { file, small: Vec::new(), written: 0, turn: None, chunk: Chunk::default(), writer: None }
    }

    pub fn drain(&mut self) -> io::Result<()> {
        self.stop()?;
        let chunk = std::mem::take(&mut self.chunk);
        self.turn = None;
        self.file.write_all(&chunk.bytes[chunk.start..])?;
        self.file.write_all(&std::mem::take(&mut self.small))
    }

    /// Writes only multiples of the small buffer, so that direct writes can follow at any time.
    fn write_small(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.small.is_empty() && bytes.len() >= SMALL {
            let whole = bytes.len().min(CHUNK) / SMALL * SMALL;
            self.file.write_all(&bytes[..whole])?;
            self.written += whole as u64;
            return Ok(whole);
        }
        let taken = bytes.len().min(SMALL - self.small.len());
        self.small.reserve_exact(SMALL - self.small.len());
        self.small.extend_from_slice(&bytes[..taken]);
        if self.small.len() == SMALL {
            self.file.write_all(&self.small)?;
            self.written += SMALL as u64;
            self.small.clear();
        }
        Ok(taken)
    }

    fn write_chunked(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.chunk.bytes.len() == self.chunk.start + CHUNK {
            self.hand_over()?;
        }
        if self.chunk.bytes.capacity() == 0 {
            self.chunk = Chunk::new();
        }
        let taken = bytes.len().min(self.chunk.start + CHUNK - self.chunk.bytes.len());
        self.chunk.bytes.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn stop(&mut self) -> io::Result<()> {
        let Some(Writer { full, thread, .. }) = self.writer.take() else { return Ok(()) };
        drop(full);
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn hand_over(&mut self) -> io::Result<()> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None => self.writer.insert(Writer::start(self.file.try_clone()?)?),
        };
        if writer.full.send(std::mem::take(&mut self.chunk)).is_err() {
            return self.stop();
        }
        self.chunk = writer.empty.try_recv().unwrap_or_default();
        Ok(())
    }
}

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.turn.is_none() && self.small.is_empty() && self.written >= CHUNK as u64 {
            self.turn = Turn::take();
        }
        if self.turn.is_some() { self.write_chunked(bytes) } else { self.write_small(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Writer {
    fn start(mut file: File) -> io::Result<Writer> {
        let ((full, chunks), (spent, empty)) = (sync_channel::<Chunk>(WAITING), channel());
        let thread = thread::Builder::new().spawn(move || {
            let mut direct = set_direct(&file, true).is_ok();
            for (mut chunk, count) in chunks.into_iter().zip(1..) {
                let mut rest = &chunk.bytes[chunk.start..];
                while direct && !rest.is_empty() {
                    match file.write(rest) {
                        Ok(written @ 1..) => rest = &rest[written..],
                        Err(error) if !matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Interrupted) => {
                            return Err(error);
                        }
                        // This file system wants another alignment.
                        _ => direct = set_direct(&file, false).map(|()| false)?,
                    }
                }
                file.write_all(rest)?;
                if count % WRITE_BACK == 0 {
                    file.sync_data()?;
                }
                chunk.bytes.truncate(chunk.start);
                // Nobody takes it back after the last.
                _ = spent.send(chunk);
            }
            if direct { set_direct(&file, false) } else { Ok(()) }
        })?;
        Ok(Writer { full, empty, thread })
    }
}

#[cfg(target_os = "linux")]
fn set_direct(file: &File, direct: bool) -> io::Result<()> {
    use rustix::fs::{OFlags, fcntl_setfl};
    Ok(fcntl_setfl(file, if direct { OFlags::DIRECT } else { OFlags::empty() })?)
}

#[cfg(not(target_os = "linux"))]
fn set_direct(_file: &File, _direct: bool) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_arrives_in_order_even_after_a_drain_in_between() {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let bytes: Vec<u8> = (0..3 * CHUNK + 77).map(|n| (n % 251) as u8).collect();
        let mut disk = Disk::new(File::create(&path).unwrap());
        for _ in 0..2 {
            bytes.chunks(100_003).for_each(|piece| disk.write_all(piece).unwrap());
            disk.drain().unwrap();
        }
        assert!(std::fs::read(&path).unwrap() == bytes.repeat(2));
    }

    #[test]
    fn of_many_large_files_only_a_few_have_chunks() {
        let folder = tempfile::tempdir().unwrap();
        let paths = [0, 1, 2, 3, 4].map(|n| folder.path().join(n.to_string()));
        let mut disks = paths.each_ref().map(|path| Disk::new(File::create(path).unwrap()));
        let bytes: Vec<u8> = (0..3 * CHUNK + 77).map(|n| (n % 251) as u8).collect();
        let (first, rest) = bytes.split_at(CHUNK - 1);
        let with_chunks = |disks: &[Disk]| disks.iter().filter(|disk| disk.chunk.bytes.capacity() > 0).count();
        disks.iter_mut().for_each(|disk| disk.write_all(first).unwrap());
        assert_eq!(with_chunks(&disks), 0);
        for piece in rest.chunks(10_007) {
            disks.iter_mut().for_each(|disk| disk.write_all(piece).unwrap());
        }
        assert!(with_chunks(&disks) <= TURNS);
        disks.iter_mut().for_each(|disk| disk.drain().unwrap());
        assert!(paths.iter().all(|path| std::fs::read(path).unwrap() == bytes));
    }
}
