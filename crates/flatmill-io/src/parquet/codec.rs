//! The compression of pages.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::ids::compression_codec;
use super::quick_snappy::{self, PageContent};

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
            Codec::None => compression_codec::UNCOMPRESSED,
            Codec::Snappy => compression_codec::SNAPPY,
            Codec::Gzip => compression_codec::GZIP,
            Codec::Zstd => compression_codec::ZSTD,
        }
    }
}

/// A codec with the working memory that it keeps from page to page.
pub(super) enum Compressor {
    None,
    Snappy(Box<snap::raw::Encoder>, Vec<u8>),
    Gzip(Vec<u8>),
    Zstd(zstd::bulk::Compressor<'static>, Vec<u8>),
}

impl Compressor {
    pub(super) fn new(codec: Codec) -> io::Result<Compressor> {
        Ok(match codec {
            Codec::None => Compressor::None,
            Codec::Snappy => Compressor::Snappy(Box::new(snap::raw::Encoder::new()), Vec::new()),
            Codec::Gzip => Compressor::Gzip(Vec::new()),
            Codec::Zstd => Compressor::Zstd(zstd::bulk::Compressor::new(1)?, Vec::new()),
        })
    }

    pub(super) fn compress<'a>(&'a mut self, page: &'a [u8]) -> io::Result<&'a [u8]> {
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

/// Chooses between the quick and the thorough way of writing Snappy, for a run of pages that are alike.
/// Other codecs have only one way.
#[derive(Default)]
pub(super) struct SnappyChoice {
    is_quick: bool,
    pages: usize,
}

impl SnappyChoice {
    /// One page in this many is compressed in both ways, and decides for the others.
    const TRIAL_EVERY: usize = 16;

    pub(super) fn compress<'a>(
        &mut self,
        page: &'a [u8],
        content: PageContent,
        compressor: &'a mut Compressor,
    ) -> io::Result<&'a [u8]> {
        let is_trial = self.pages.is_multiple_of(Self::TRIAL_EVERY);
        self.pages += 1;
        if is_trial && let Compressor::Snappy(_, out) = compressor {
            quick_snappy::compress(page, content, out);
            let quick_size = out.len();
            let thorough = compressor.compress(page)?;
            // The time saved is worth a sixth more bytes.
            self.is_quick = quick_size * 6 <= thorough.len() * 7;
            return Ok(thorough);
        }
        match (self.is_quick, compressor) {
            (true, Compressor::Snappy(_, out)) => {
                quick_snappy::compress(page, content, out);
                Ok(out)
            }
            (_, compressor) => compressor.compress(page),
        }
    }
}
