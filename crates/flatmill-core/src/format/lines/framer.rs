//! The framer of the formats whose records are lines.

use std::io::Read;
use std::sync::Arc;

use super::gather::BlockGatherer;
use super::separator::SNIFF_BYTES;
use super::settings::Lines;
use super::splitter::LineSplitter;
use crate::blocks::{Block, BlockSize, Handler, Origin};
use crate::error::Result;
use crate::format::{Framer, Lookahead};

/// Enough for a BOM, the bytes that are sniffed, and a separator that starts at the last of those.
const LOOKAHEAD_BYTES: usize = SNIFF_BYTES + 8;

/// Gives an input's header lines, records and footer lines in blocks, in that order.
pub struct LineFramer {
    name: Arc<str>,
    lines: Lines,
    size: BlockSize,
    handler: Arc<dyn Handler>,
    record_length: Option<usize>,
    lookahead: Option<Lookahead>,
    /// Made when the first block is asked for.
    gatherer: Option<BlockGatherer>,
}

impl LineFramer {
    pub fn new(name: Arc<str>, lines: Lines, size: BlockSize, handler: Arc<dyn Handler>) -> LineFramer {
        LineFramer { name, lines, size, handler, record_length: None, lookahead: None, gatherer: None }
    }

    /// States the length of a record. The framer then refuses an input that seems to be such records with no line ends,
    /// where all of it would otherwise pass for one header or footer line.
    pub fn with_record_length(self, length: usize) -> LineFramer {
        LineFramer { record_length: Some(length).filter(|&length| length > 0), ..self }
    }

    /// Hands over the input's start, if the caller has read that already.
    pub fn with_lookahead(self, lookahead: Option<Lookahead>) -> LineFramer {
        LineFramer { lookahead, ..self }
    }

    /// Looks at the input's start to find its encoding and separator.
    fn open(&mut self, input: &mut dyn Read) -> Result<BlockGatherer> {
        let lookahead = self.lookahead.take().unwrap_or_else(|| Lookahead::open(input, LOOKAHEAD_BYTES));
        let splitter = LineSplitter::open(self.name.clone(), self.lines.clone(), self.size.bytes, lookahead)?;
        let encoding = splitter.lines.measure.encoding;
        let origin = Origin {
            name: self.name.clone(),
            encoding,
            bom: splitter.bom.clone(),
            dialect: [encoding.name().as_bytes(), &splitter.separator.plain()].concat(),
            recoded_from: None,
            handler: self.handler.clone(),
        };
        Ok(BlockGatherer::new(splitter, origin, self.size, self.record_length))
    }
}

impl Framer for LineFramer {
    fn next(&mut self, input: &mut dyn Read) -> Result<Option<Block>> {
        if let Some(gatherer) = &mut self.gatherer {
            return gatherer.next(input);
        }
        let gatherer = self.open(input)?;
        self.gatherer.insert(gatherer).next(input)
    }
}
