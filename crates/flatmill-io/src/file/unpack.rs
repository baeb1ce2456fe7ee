//! The texts inside an input file.

use std::io::{self, BufReader, Read};
use std::iter;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::MultiGzDecoder;
use flatmill_core::file::SharedFile;
use flatmill_core::foreign::{Foreign, Screened};

use super::archive;
use super::compression::Compression;
use super::entry::{BUFFER, CountingReader, Entries, Entry};
use super::packing::Packing;

/// A frame may ask for up to 128 MiB of history, which is what `zstd --long` writes.
const ZSTD_WINDOW_LOG: u32 = 27;

/// The texts in a file, in order. A truncated or damaged archive is an error. Stored bytes that are read are added to
/// `progress`.
pub fn unpack(file: SharedFile, packing: Packing, progress: Arc<AtomicU64>) -> io::Result<Entries> {
    let file = CountingReader { inner: file, progress };
    let Packing::Single(compression) = packing else { return archive::entries(file) };
    let reader: Box<dyn Read + Send> = match compression {
        Compression::None => Box::new(file),
        Compression::Gzip => {
            let packed = BufReader::with_capacity(BUFFER, Screened::expecting(file, Foreign::Gzip));
            Box::new(NamedDecoder { format: "gzip", decoder: MultiGzDecoder::new(packed) })
        }
        Compression::Zstd => {
            let mut decoder = zstd::Decoder::new(Screened::expecting(file, Foreign::Zstd))?;
            decoder.window_log_max(ZSTD_WINDOW_LOG)?;
            Box::new(NamedDecoder { format: "zstd", decoder })
        }
        Compression::Bzip2 => {
            let packed = BufReader::with_capacity(BUFFER, Screened::expecting(file, Foreign::Bzip2));
            Box::new(NamedDecoder { format: "bzip2", decoder: MultiBzDecoder::new(packed) })
        }
        #[cfg(feature = "xz")]
        Compression::Xz => {
            use liblzma::stream::{CONCATENATED, Stream};
            let packed = BufReader::with_capacity(BUFFER, Screened::expecting(file, Foreign::Xz));
            // `xz -9` needs 65 MiB.
            let stream = Stream::new_stream_decoder(256 << 20, CONCATENATED)?;
            Box::new(NamedDecoder { format: "xz", decoder: liblzma::bufread::XzDecoder::new_stream(packed, stream) })
        }
        #[cfg(not(feature = "xz"))]
        Compression::Xz => return Err(io::Error::other(super::compression::NO_XZ)),
    };
    Ok(Box::new(iter::once(Ok(Entry { name: None, reader }))))
}

/// Names the format in a decoder's errors, which alone say no more than "incomplete frame".
struct NamedDecoder<R> {
    format: &'static str,
    decoder: R,
}

impl<R: Read> Read for NamedDecoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let NamedDecoder { format, decoder } = self;
        decoder.read(buffer).map_err(|error| {
            let words = error.to_string();
            io::Error::new(error.kind(), format!("cannot unpack {format}: {}", words.trim_start_matches("bzip2: ")))
        })
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::path::Path;
    use std::sync::atomic::Ordering;

    use flatmill_core::file::Spool;
    use zip::write::SimpleFileOptions;
    use zip::{CompressionMethod, ZipWriter};

    use super::*;
    use crate::file::Compressor;

    /// Each text as `name=text`, and the progress. The last text is read first, to show that readers are independent.
    fn texts(name: &str, bytes: &[u8]) -> io::Result<(Vec<String>, u64)> {
        let mut spool = Spool::default();
        spool.write_all(bytes)?;
        let file = SharedFile::new(spool);
        let progress = Arc::new(AtomicU64::new(0));
        let entries: Vec<_> =
            unpack(file, Packing::of(Path::new(name)), progress.clone())?.collect::<io::Result<_>>()?;
        let mut texts = Vec::new();
        for entry in entries.into_iter().rev() {
            texts.insert(0, format!("{}={}", entry.name.unwrap_or_default(), io::read_to_string(entry.reader)?));
        }
        Ok((texts, progress.load(Ordering::Relaxed)))
    }

    fn compressed(name: &str, text: &str) -> Vec<u8> {
        let mut out = Compressor::new(Vec::new(), Compression::of(Path::new(name)));
        out.write_all(text.as_bytes()).unwrap();
        out.finish().unwrap()
    }

    fn zipped(method: CompressionMethod, files: &[(&str, &str)]) -> Vec<u8> {
        let mut zip = ZipWriter::new(io::Cursor::new(Vec::new()));
        for (name, text) in files {
            zip.start_file(*name, SimpleFileOptions::default().compression_method(method)).unwrap();
            zip.write_all(text.as_bytes()).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    /// Sets a byte of the only entry, at its offset in the local header and at the same field in the index.
    fn patched(mut zip: Vec<u8>, offset: usize, value: u8) -> Vec<u8> {
        let index = zip.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
        zip[offset] = value;
        zip[index + offset + 2] = value;
        zip
    }

    #[test]
    fn every_member_is_read_and_counted() {
        for name in ["a.txt", "a.GZ", "a.zst"] {
            let bytes = [compressed(name, "one "), compressed(name, "two")].concat();
            assert_eq!(texts(name, &bytes).unwrap(), (vec!["=one two".to_owned()], bytes.len() as u64));
        }
    }

    #[test]
    fn an_archive_cut_anywhere_is_an_error() {
        let zip = zipped(CompressionMethod::Deflated, &[("a", "text")]);
        for (name, bytes) in
            [("a.gz", compressed("a.gz", "text")), ("a.zst", compressed("a.zst", "text")), ("a.zip", zip)]
        {
            for length in 0..bytes.len() {
                assert!(texts(name, &bytes[..length]).is_err(), "{name} cut to {length}");
            }
        }
    }

    #[test]
    fn zip_gives_its_files_in_order() {
        for method in [CompressionMethod::Stored, CompressionMethod::Deflated] {
            let zip = zipped(
                method,
                &[("z", "1"), ("d/", ""), ("__MACOSX/._z", "x"), ("d/a", "2"), ("d/.DS_Store", "x"), ("e", "")],
            );
            assert_eq!(texts("a.ZIP", &zip).unwrap().0, ["z=1", "d/a=2", "e="]);
        }
    }

    #[test]
    fn zip_headers_decide_how_an_entry_is_read() {
        const FLAGS: usize = 6;
        const METHOD: usize = 8;
        const CRC: usize = 14;
        const SIZE: usize = 22;
        // Without long matches, a deflate stream is also a deflate64 stream.
        let zip = zipped(CompressionMethod::Deflated, &[("a", "text")]);
        assert_eq!(texts("a.zip", &patched(zip.clone(), METHOD, 9)).unwrap().0, ["a=text"]);
        let patches = [(FLAGS, 1, "encrypted"), (METHOD, 12, "method"), (CRC, 0, "damaged"), (SIZE, 3, "damaged")];
        for (offset, value, word) in patches {
            let message = texts("a.zip", &patched(zip.clone(), offset, value)).unwrap_err().to_string();
            assert!(message.contains(word), "{message}");
        }
    }

    #[test]
    fn only_a_program_may_stand_before_a_zip() {
        let zip = zipped(CompressionMethod::Stored, &[("a", "text")]);
        assert!(texts("a.zip", &zip.repeat(2)).unwrap_err().to_string().contains("several are joined"));
        assert_eq!(texts("a.zip", &[&b"MZ unpacker"[..], &zip].concat()).unwrap().0, ["a=text"]);
    }

    #[test]
    fn zip_entries_of_one_name_are_refused() {
        let mut zip = zipped(CompressionMethod::Stored, &[("same-1", "a"), ("same-2", "b")]);
        while let Some(at) = zip.windows(6).position(|bytes| bytes == b"same-2") {
            zip[at + 5] = b'1';
        }
        assert!(texts("a.zip", &zip).unwrap_err().to_string().contains("same name"));
    }
}
