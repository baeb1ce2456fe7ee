//! The compression of pages.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::thrift::varint;

/// How the pages of a Parquet file are compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    None,
    Snappy,
    Gzip,
    Zstd,
}

impl Codec {
    pub(super) fn code(self) -> i32 {
        match self {
            Codec::None => 0,
            Codec::Snappy => 1,
            Codec::Gzip => 2,
            Codec::Zstd => 6,
        }
    }
}

/// A codec with the working memory that it keeps from page to page.
pub enum Compressor {
    None,
    Snappy(Box<snap::raw::Encoder>, Vec<u8>),
    Gzip(Vec<u8>),
    Zstd(zstd::bulk::Compressor<'static>, Vec<u8>),
}

impl Compressor {
    pub fn new(codec: Codec) -> io::Result<Compressor> {
        Ok(match codec {
            Codec::None => Compressor::None,
            Codec::Snappy => Compressor::Snappy(Box::new(snap::raw::Encoder::new()), Vec::new()),
            Codec::Gzip => Compressor::Gzip(Vec::new()),
            Codec::Zstd => Compressor::Zstd(zstd::bulk::Compressor::new(1)?, Vec::new()),
        })
    }

    /// The same for a page that is not expected to shrink. Snappy, which is chosen for its speed, does not try.
    pub fn store<'a>(&'a mut self, page: &'a [u8]) -> io::Result<&'a [u8]> {
        match (self, page) {
            // The length, and then one literal whose own length takes four bytes.
            (Compressor::Snappy(_, out), [_, ..]) => {
                out.clear();
                varint(out, page.len() as u64);
                out.push(63 << 2);
                out.extend((page.len() as u32 - 1).to_le_bytes());
                out.extend_from_slice(page);
                Ok(out)
            }
            (other, _) => other.compress(page),
        }
    }

    pub fn compress<'a>(&'a mut self, page: &'a [u8]) -> io::Result<&'a [u8]> {
        match self {
            Compressor::None => Ok(page),
            Compressor::Snappy(encoder, out) => {
                out.resize(out.len().max(snap::raw::max_compress_len(page.len())), 0);
                let size = encoder.compress(page, out)?;
                Ok(&out[..size])
            }
            Compressor::Gzip(out) => {
                out.clear();
                let mut encoder = GzEncoder::new(out, Compression::default());
                encoder.write_all(page)?;
                Ok(encoder.finish()?)
            }
            Compressor::Zstd(encoder, out) => {
                out.clear();
                out.reserve(zstd::zstd_safe::compress_bound(page.len()));
                encoder.compress_to_buffer(page, out)?;
                Ok(out)
            }
        }
    }
}
