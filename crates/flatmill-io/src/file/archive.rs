//! The entries of a zip archive, each as a reader of its own.

use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom};

use deflate64::Deflate64Decoder;
use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use flatmill_core::file::SharedFile;
use flatmill_core::foreign::{Foreign, Screened};
use zip::{CompressionMethod, ZipArchive};

use super::entry::{BUFFER, CountingReader, Entries, Entry};

pub(super) fn entries(file: CountingReader<SharedFile>) -> io::Result<Entries> {
    let CountingReader { inner: mut file, progress } = file;
    // A workbook would open as an archive, and its parts would be read as inputs.
    Screened::expecting(file.clone(), Foreign::Zip).take(1).read_to_end(&mut Vec::new())?;
    let mut archive =
        ZipArchive::new(file.clone()).map_err(|error| invalid(format!("not a whole zip archive: {error}")))?;
    // The library reads only the last index in the file, so an archive in front of that one would be lost in silence.
    let mut first = [0; 4];
    if archive.offset() > 0 && file.read_exact(&mut first).map(|()| first == *b"PK\x03\x04")? {
        return Err(invalid("not one whole zip archive: it is cut short, or several are joined".into()));
    }
    // The index keeps one entry for each name, so the others would be lost in silence.
    if archive.has_duplicate_names() {
        return Err(invalid("two entries of the zip archive have the same name".into()));
    }
    Ok(Box::new((0..archive.len()).filter_map(move |index| {
        open(&mut archive, index, CountingReader { inner: file.clone(), progress: progress.clone() }).transpose()
    })))
}

/// Gives `None` for an entry that is not data. The zip crate's own readers borrow the archive, so these are built here.
fn open(
    archive: &mut ZipArchive<SharedFile>,
    index: usize,
    mut file: CountingReader<SharedFile>,
) -> io::Result<Option<Entry>> {
    let entry = archive.by_index_raw(index)?;
    let name = entry.name()?.into_owned();
    if !entry.is_file() || name.split('/').any(|part| matches!(part, "__MACOSX" | ".DS_Store")) {
        return Ok(None);
    }
    if entry.encrypted() {
        return Err(invalid(format!("zip entry {name:?} is encrypted; unpack it first")));
    }
    let start = entry.data_start().ok_or_else(|| invalid(format!("zip entry {name:?} has no data")))?;
    file.inner.seek(SeekFrom::Start(start))?;
    let packed = BufReader::with_capacity(BUFFER, file.take(entry.compressed_size()));
    let text: Box<dyn Read + Send> = match entry.compression() {
        CompressionMethod::Stored => Box::new(packed),
        CompressionMethod::Deflated => Box::new(DeflateDecoder::new(packed)),
        CompressionMethod::Deflate64 => Box::new(Deflate64Decoder::with_buffer(packed)),
        other => {
            let methods = "only stored, deflate and deflate64 entries can be read";
            return Err(invalid(format!("zip entry {name:?} has compression method {other}; {methods}")));
        }
    };
    let reader = VerifyingReader { text: CrcReader::new(text), crc: entry.crc32(), size: entry.size(), seen: 0 };
    Ok(Some(Entry { name: Some(name), reader: Box::new(reader) }))
}

fn invalid(message: String) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, message)
}

/// Fails unless the text has the size and checksum that the archive states.
struct VerifyingReader {
    text: CrcReader<Box<dyn Read + Send>>,
    crc: u32,
    size: u64,
    seen: u64,
}

impl Read for VerifyingReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        self.seen += count as u64;
        let ended = count == 0 && !buffer.is_empty();
        if self.seen > self.size || ended && (self.seen, self.text.crc().sum()) != (self.size, self.crc) {
            return Err(invalid("the zip entry is damaged: its size or checksum is wrong".into()));
        }
        Ok(count)
    }
}
