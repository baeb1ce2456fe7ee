//! Compressing a text output as its extension asks.

use std::io::{self, Write};
use std::path::Path;

use flate2::write::GzEncoder;

use super::paths::has_extension;

/// Level 1 has only fixed Huffman codes, which do poorly on digits; 2 is the fastest that fits them to the data.
const GZIP_LEVEL: u32 = 2;

/// How a whole file is compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    None,
    Gzip,
    Zstd,
}

impl Compression {
    /// What the path's extension, in any letter case, stands for.
    pub fn of(path: &Path) -> Compression {
        if has_extension(path, "gz") {
            Compression::Gzip
        } else if has_extension(path, "zst") {
            Compression::Zstd
        } else {
            Compression::None
        }
    }
}

/// A compressing writer. The same writes give the same bytes: no name or time is stored.
pub struct Compressor<W: Write>(Encoder<W>);

enum Encoder<W: Write> {
    None(W),
    Gzip(Box<GzEncoder<W>>),
    Zstd(zstd::Encoder<'static, W>),
}

impl<W: Write> Compressor<W> {
    pub fn new(out: W, compression: Compression) -> io::Result<Self> {
        Ok(Compressor(match compression {
            Compression::None => Encoder::None(out),
            Compression::Gzip => Encoder::Gzip(Box::new(GzEncoder::new(out, flate2::Compression::new(GZIP_LEVEL)))),
            Compression::Zstd => {
                let mut encoder = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Encoder::Zstd(encoder)
            }
        }))
    }

    /// Ends the compressed stream and gives the writer back.
    pub fn finish(self) -> io::Result<W> {
        match self.0 {
            Encoder::None(out) => Ok(out),
            Encoder::Gzip(encoder) => encoder.finish(),
            Encoder::Zstd(encoder) => encoder.finish(),
        }
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.0 {
            Encoder::None(out) => out,
            Encoder::Gzip(encoder) => encoder,
            Encoder::Zstd(encoder) => encoder,
        }
    }
}

impl<W: Write> Write for Compressor<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_extension_decides_in_any_case() {
        assert_eq!(Compression::of(Path::new("a.csv.GZ")), Compression::Gzip);
        assert_eq!(Compression::of(Path::new("a.zst")), Compression::Zstd);
        assert_eq!(Compression::of(Path::new("a.gz.csv")), Compression::None);
    }

    #[test]
    fn gzip_stores_no_name_or_time() {
        let bytes = Compressor::new(Vec::new(), Compression::Gzip).unwrap().finish().unwrap();
        assert_eq!(bytes[..8], [0x1f, 0x8b, 8, 0, 0, 0, 0, 0]);
    }
}
