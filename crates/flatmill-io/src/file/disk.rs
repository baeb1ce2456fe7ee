//! Writes a large file on a thread of its own, and past the system's cache where that is possible.
//!
//! Every output is synced before it is published. Copying it into the cache first would only cost time and memory.
//! But a run may have hundreds of files open, so each begins with a small buffer, and only a few get more.
//!
//! The gain is measured. It is that of a whole run, in which the disk works while records are converted. These are
//! medians of 11 runs each, in shuffled order, of a release build on two cores and ext4. Each converts 500 MB of the
//! benchmark's payments to 376 MB of CSV.
//!
//! | Written by | Seconds | Measured with |
//! |---|--:|---|
//! | this writer | 0.54 | `-o out.csv` |
//! | its thread, but through the cache | 0.92 | the same, in a build that does not call `enable_direct` |
//! | plain writes and one sync | 0.90 | `--to csv -o /dev/fd/3 3>out.csv && sync out.csv` |

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread::{self, JoinHandle};

use system::{disable_direct, enable_direct};

/// The buffer of a file that has no [`ThreadPermit`]. It is a multiple of [`ALIGNMENT`].
const SMALL_BYTES: usize = 32 << 10;
const CHUNK_BYTES: usize = 2 << 20;
/// How many files of the process may have chunks and a thread at once.
/// Each holds up to `MAX_WAITING_CHUNKS + 2` chunks.
const MAX_PERMITS: usize = 2;
/// How many chunks may wait while the disk stalls.
const MAX_WAITING_CHUNKS: usize = 6;
/// A direct write starts at a multiple of this, in memory and in the file.
const ALIGNMENT: usize = 4096;
/// The file is synced after this many chunks, so that the final sync has little left to wait for.
/// Direct writes need this too, since they may rest in the disk's own cache.
const CHUNKS_PER_SYNC: usize = 8;

/// A buffered writer for a file on a disk.
/// Bytes may stay in its buffers until [`DiskWriter::drain`], whatever `flush` does.
pub(super) struct DiskWriter {
    pub file: File,
    small: Vec<u8>,
    /// How many bytes have been written to the file without chunks.
    written: u64,
    permit: Option<ThreadPermit>,
    chunk: AlignedChunk,
    writer: Option<WriterThread>,
}

/// The right to use chunks and a thread. Dropping it frees it for another file.
struct ThreadPermit;

static PERMITS_TAKEN: AtomicUsize = AtomicUsize::new(0);

impl ThreadPermit {
    fn take() -> Option<ThreadPermit> {
        let one_more = |taken| (taken < MAX_PERMITS).then_some(taken + 1);
        PERMITS_TAKEN.try_update(Ordering::Relaxed, Ordering::Relaxed, one_more).ok().map(|_| ThreadPermit)
    }
}

impl Drop for ThreadPermit {
    fn drop(&mut self) {
        PERMITS_TAKEN.fetch_sub(1, Ordering::Relaxed);
    }
}

/// A large buffer whose contents start at an aligned address.
#[derive(Default)]
struct AlignedChunk {
    bytes: Vec<u8>,
    /// Where the aligned part starts.
    start: usize,
}

/// The thread that writes chunks, and the channels on which they go to it and come back.
struct WriterThread {
    full: SyncSender<AlignedChunk>,
    empty: Receiver<AlignedChunk>,
    thread: JoinHandle<io::Result<()>>,
}

impl AlignedChunk {
    fn new() -> AlignedChunk {
        let mut bytes = Vec::<u8>::with_capacity(CHUNK_BYTES + ALIGNMENT);
        let start = bytes.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        bytes.resize(start, 0);
        AlignedChunk { bytes, start }
    }

    fn contents(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

impl DiskWriter {
    pub(super) fn new(file: File) -> DiskWriter {
        DiskWriter { file, small: Vec::new(), written: 0, permit: None, chunk: AlignedChunk::default(), writer: None }
    }

    /// Writes all that is buffered to the file, and ends the thread.
    pub(super) fn drain(&mut self) -> io::Result<()> {
        self.stop()?;
        let chunk = std::mem::take(&mut self.chunk);
        self.permit = None;
        self.file.write_all(chunk.contents())?;
        self.file.write_all(&std::mem::take(&mut self.small))
    }

    /// Writes only multiples of the small buffer, so that direct writes can follow at any time.
    fn write_small(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.small.is_empty() && bytes.len() >= SMALL_BYTES {
            let whole = bytes.len().min(CHUNK_BYTES) / SMALL_BYTES * SMALL_BYTES;
            self.file.write_all(&bytes[..whole])?;
            self.written += whole as u64;
            return Ok(whole);
        }
        let taken = bytes.len().min(SMALL_BYTES - self.small.len());
        self.small.reserve_exact(SMALL_BYTES - self.small.len());
        self.small.extend_from_slice(&bytes[..taken]);
        if self.small.len() == SMALL_BYTES {
            self.file.write_all(&self.small)?;
            self.written += SMALL_BYTES as u64;
            self.small.clear();
        }
        Ok(taken)
    }

    fn write_chunked(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.chunk.contents().len() == CHUNK_BYTES {
            self.hand_over()?;
        }
        if self.chunk.bytes.capacity() == 0 {
            self.chunk = AlignedChunk::new();
        }
        let taken = bytes.len().min(CHUNK_BYTES - self.chunk.contents().len());
        self.chunk.bytes.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    /// Waits for the thread to end, and gives its error if it had one.
    fn stop(&mut self) -> io::Result<()> {
        let Some(WriterThread { full, thread, .. }) = self.writer.take() else { return Ok(()) };
        drop(full);
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    /// Sends the full chunk to the thread, and takes an empty one if the thread has one to spare.
    fn hand_over(&mut self) -> io::Result<()> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None => self.writer.insert(WriterThread::start(self.file.try_clone()?)?),
        };
        if writer.full.send(std::mem::take(&mut self.chunk)).is_err() {
            return self.stop();
        }
        self.chunk = writer.empty.try_recv().unwrap_or_default();
        Ok(())
    }
}

impl Write for DiskWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.permit.is_none() && self.small.is_empty() && self.written >= CHUNK_BYTES as u64 {
            self.permit = ThreadPermit::take();
        }
        if self.permit.is_some() { self.write_chunked(bytes) } else { self.write_small(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl WriterThread {
    fn start(file: File) -> io::Result<WriterThread> {
        let (full, to_write) = sync_channel(MAX_WAITING_CHUNKS);
        let (written, empty) = channel();
        let thread = thread::Builder::new().spawn(move || write_chunks(file, &to_write, &written))?;
        Ok(WriterThread { full, empty, thread })
    }
}

/// The work of a [`WriterThread`]: writes each chunk, and sends it back empty.
fn write_chunks(mut file: File, to_write: &Receiver<AlignedChunk>, written: &Sender<AlignedChunk>) -> io::Result<()> {
    let mut is_direct = enable_direct(&file).is_ok();
    for (mut chunk, count) in to_write.iter().zip(1..) {
        let mut rest = chunk.contents();
        if is_direct {
            rest = write_direct(&mut file, rest)?;
            if !rest.is_empty() {
                disable_direct(&file)?;
                is_direct = false;
            }
        }
        file.write_all(rest)?;
        if count % CHUNKS_PER_SYNC == 0 {
            file.sync_data()?;
        }
        chunk.bytes.truncate(chunk.start);
        // This fails after the last chunk, when nobody needs it back.
        _ = written.send(chunk);
    }
    if is_direct { disable_direct(&file) } else { Ok(()) }
}

/// Gives the bytes that could not be written directly, as happens if the file system wants another alignment.
fn write_direct<'b>(file: &mut File, mut bytes: &'b [u8]) -> io::Result<&'b [u8]> {
    while !bytes.is_empty() {
        match file.write(bytes) {
            Ok(0) => break,
            Ok(count) => bytes = &bytes[count..],
            Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Interrupted) => break,
            Err(error) => return Err(error),
        }
    }
    Ok(bytes)
}

#[cfg(target_os = "linux")]
mod system {
    use std::fs::File;
    use std::io;

    use rustix::fs::{OFlags, fcntl_setfl};

    pub(super) fn enable_direct(file: &File) -> io::Result<()> {
        Ok(fcntl_setfl(file, OFlags::DIRECT)?)
    }

    pub(super) fn disable_direct(file: &File) -> io::Result<()> {
        Ok(fcntl_setfl(file, OFlags::empty())?)
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::fs::File;
    use std::io;

    pub fn enable_direct(_file: &File) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn disable_direct(_file: &File) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_arrives_in_order_even_after_a_drain_in_between() {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let bytes: Vec<u8> = (0..3 * CHUNK_BYTES + 77).map(|n| (n % 251) as u8).collect();
        let mut disk = DiskWriter::new(File::create(&path).unwrap());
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
        let mut disks = paths.each_ref().map(|path| DiskWriter::new(File::create(path).unwrap()));
        let bytes: Vec<u8> = (0..3 * CHUNK_BYTES + 77).map(|n| (n % 251) as u8).collect();
        let (first, rest) = bytes.split_at(CHUNK_BYTES - 1);
        let with_chunks = |disks: &[DiskWriter]| disks.iter().filter(|disk| disk.chunk.bytes.capacity() > 0).count();
        disks.iter_mut().for_each(|disk| disk.write_all(first).unwrap());
        assert_eq!(with_chunks(&disks), 0);
        for piece in rest.chunks(10_007) {
            disks.iter_mut().for_each(|disk| disk.write_all(piece).unwrap());
        }
        assert!(with_chunks(&disks) <= MAX_PERMITS);
        disks.iter_mut().for_each(|disk| disk.drain().unwrap());
        assert!(paths.iter().all(|path| std::fs::read(path).unwrap() == bytes));
    }
}
