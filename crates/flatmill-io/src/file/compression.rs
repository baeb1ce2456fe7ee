//! Compressing a text output as its extension asks.

use std::io::{self, Write};
use std::path::Path;

use bzip2::write::BzEncoder;
use flate2::write::GzEncoder;
use flatmill_core::file::without_pgp_extension;
#[cfg(feature = "xz")]
use liblzma::write::XzEncoder;

use super::paths::has_extension;

/// Level 1 has only fixed Huffman codes, which do poorly on digits; 2 is the fastest that fits them to the data.
const GZIP_LEVEL: u32 = 2;
/// An encoder takes up to megabytes, and a run may have hundreds of files open. So none starts before this many bytes.
const MAX_HELD_BYTES: usize = 32 << 10;

#[cfg(not(feature = "xz"))]
pub(super) const NO_XZ: &str = "this flatmill was built without its `xz` feature";

/// How a whole file is compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    None,
    Gzip,
    Zstd,
    Bzip2,
    Xz,
}

impl Compression {
    /// What the path's extension stands for, in any letter case and behind that of a PGP message.
    pub fn of(path: &Path) -> Compression {
        use Compression::*;
        let path = without_pgp_extension(path);
        let known = [("gz", Gzip), ("zst", Zstd), ("bz2", Bzip2), ("xz", Xz)];
        let found = known.into_iter().find(|(extension, _)| has_extension(&path, extension));
        found.map_or(None, |(_, compression)| compression)
    }
}

/// A compressing writer. The same writes give the same bytes: no name or time is stored.
pub struct Compressor<W: Write>(CompressorState<W>);

enum CompressorState<W: Write> {
    /// The first bytes are kept as they are, and no encoder exists yet.
    Holding {
        out: W,
        compression: Compression,
        held: Vec<u8>,
    },
    Started(Encoder<W>),
    /// The encoder could not start.
    Failed,
}

enum Encoder<W: Write> {
    None(W),
    Gzip(Box<GzEncoder<W>>),
    Zstd(zstd::Encoder<'static, W>),
    Bzip2(Box<BzEncoder<W>>),
    #[cfg(feature = "xz")]
    Xz(Box<XzEncoder<W>>),
}

impl<W: Write> Compressor<W> {
    pub fn new(out: W, compression: Compression) -> Self {
        Compressor(match compression {
            Compression::None => CompressorState::Started(Encoder::None(out)),
            _ => CompressorState::Holding { out, compression, held: Vec::new() },
        })
    }

    /// Ends the compressed stream and gives the writer back.
    pub fn finish(self) -> io::Result<W> {
        self.0.start()?.finish()
    }

    fn writer(&mut self) -> io::Result<&mut dyn Write> {
        if let CompressorState::Holding { .. } = self.0 {
            self.0 = CompressorState::Started(std::mem::replace(&mut self.0, CompressorState::Failed).start()?);
        }
        match &mut self.0 {
            CompressorState::Started(encoder) => Ok(encoder.writer()),
            _ => Err(failed_before()),
        }
    }
}

impl<W: Write> CompressorState<W> {
    fn start(self) -> io::Result<Encoder<W>> {
        match self {
            CompressorState::Holding { out, compression, held } => {
                let mut encoder = Encoder::new(out, compression)?;
                encoder.writer().write_all(&held)?;
                Ok(encoder)
            }
            CompressorState::Started(encoder) => Ok(encoder),
            CompressorState::Failed => Err(failed_before()),
        }
    }
}

fn failed_before() -> io::Error {
    io::Error::other("an earlier write failed")
}

impl<W: Write> Encoder<W> {
    fn new(out: W, compression: Compression) -> io::Result<Self> {
        Ok(match compression {
            Compression::None => Encoder::None(out),
            Compression::Gzip => Encoder::Gzip(Box::new(GzEncoder::new(out, flate2::Compression::new(GZIP_LEVEL)))),
            Compression::Zstd => {
                let mut encoder = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Encoder::Zstd(encoder)
            }
            Compression::Bzip2 => Encoder::Bzip2(Box::new(BzEncoder::new(out, bzip2::Compression::default()))),
            #[cfg(feature = "xz")]
            Compression::Xz => Encoder::Xz(Box::new(XzEncoder::new(out, 1))),
            #[cfg(not(feature = "xz"))]
            Compression::Xz => return Err(io::Error::other(NO_XZ)),
        })
    }

    fn finish(self) -> io::Result<W> {
        match self {
            Encoder::None(out) => Ok(out),
            Encoder::Gzip(encoder) => encoder.finish(),
            Encoder::Zstd(encoder) => encoder.finish(),
            Encoder::Bzip2(encoder) => encoder.finish(),
            #[cfg(feature = "xz")]
            Encoder::Xz(encoder) => encoder.finish(),
        }
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Encoder::None(out) => out,
            Encoder::Gzip(encoder) => encoder,
            Encoder::Zstd(encoder) => encoder,
            Encoder::Bzip2(encoder) => encoder,
            #[cfg(feature = "xz")]
            Encoder::Xz(encoder) => encoder,
        }
    }
}

impl<W: Write> Write for Compressor<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.0 {
            CompressorState::Holding { held, .. } if held.len() + bytes.len() <= MAX_HELD_BYTES => held.write(bytes),
            _ => self.writer()?.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer()?.flush()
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
    fn held_bytes_come_first() {
        for size in [0, 1, MAX_HELD_BYTES, MAX_HELD_BYTES + 1, 3 * MAX_HELD_BYTES] {
            let bytes: Vec<u8> = (0..size).map(|n| (n % 251) as u8).collect();
            let mut out = Compressor::new(Vec::new(), Compression::Zstd);
            bytes.chunks(1000).for_each(|piece| out.write_all(piece).unwrap());
            assert!(zstd::decode_all(&out.finish().unwrap()[..]).unwrap() == bytes);
        }
    }

    #[test]
    fn gzip_stores_no_name_or_time() {
        let bytes = Compressor::new(Vec::new(), Compression::Gzip).finish().unwrap();
        assert_eq!(bytes[..8], [0x1f, 0x8b, 8, 0, 0, 0, 0, 0]);
    }
}
