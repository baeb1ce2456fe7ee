//! One line at a time, as text whose positions can be found: characters or bytes, in any encoding.

use std::ops::Range;

use crate::format::{Cell, Measure};

pub struct Row {
    pub measure: Measure,
    /// What is known of the whole block.
    pub all_ascii: bool,
    all_utf8: bool,
    /// The line as it stood.
    pub raw: Range<usize>,
    /// The line as UTF-8 where positions count characters; else with one byte for each, which is right if it is ASCII.
    pub text: Range<usize>,
    /// Its length in positions.
    pub len: usize,
    /// Whether `text` is ASCII, so that positions are offsets in it.
    pub ascii: bool,
    /// For each byte that continues a character, that character's position.
    extra: Vec<u32>,
    /// Offsets in `text` of the characters that stand for forbidden bytes.
    bad: Vec<usize>,
    scratch: Vec<u8>,
}

impl Row {
    pub fn new(measure: Measure, block: &[u8]) -> Row {
        let all_ascii = measure.encoding.is_ascii_compatible() && is_ascii(block);
        let all_utf8 = all_ascii || (measure.encoding.is_utf8() && simdutf8::basic::from_utf8(block).is_ok());
        let (extra, bad, scratch) = Default::default();
        Row { measure, all_ascii, all_utf8, raw: 0..0, text: 0..0, len: 0, ascii: true, extra, bad, scratch }
    }

    #[inline]
    pub fn load(&mut self, bytes: &mut Vec<u8>, raw: Range<usize>) {
        let encoding = self.measure.encoding;
        (self.raw, self.text, self.len) = (raw.clone(), raw.clone(), raw.len());
        self.ascii = self.all_ascii || (encoding.is_ascii_compatible() && is_ascii(&bytes[raw.clone()]));
        if self.ascii {
            return;
        }
        if let Some(table) = encoding.ascii_table() {
            self.text = bytes.len()..bytes.len() + raw.len();
            bytes.extend_from_within(raw);
            bytes[self.text.clone()].iter_mut().for_each(|byte| *byte = table[usize::from(*byte)]);
            self.ascii = is_ascii(&bytes[self.text.clone()]);
        } else if !self.measure.counts_bytes() {
            self.bad.clear();
            if !self.all_utf8 {
                self.text = self.decode(bytes, raw);
            }
            self.index(&bytes[self.text.clone()]);
            self.len = self.text.len() - self.extra.len();
            self.ascii = self.extra.is_empty();
        }
    }

    fn index(&mut self, text: &[u8]) {
        self.extra.clear();
        let (words, tail) = text.as_chunks::<8>();
        let mut last = [0; 8];
        last[..tail.len()].copy_from_slice(tail);
        for (index, word) in words.iter().chain([&last]).enumerate() {
            let word = u64::from_le_bytes(*word);
            let mut continuing = word & !(word << 1) & 0x8080_8080_8080_8080;
            while continuing != 0 {
                let offset = 8 * index as u32 + continuing.trailing_zeros() / 8;
                self.extra.push(offset - self.extra.len() as u32 - 1);
                continuing &= continuing - 1;
            }
        }
    }

    /// Appends the decoded bytes to the block, and notes the forbidden ones.
    fn decode(&mut self, bytes: &mut Vec<u8>, raw: Range<usize>) -> Range<usize> {
        self.scratch.clear();
        self.bad.clear();
        self.measure.encoding.decode(&bytes[raw], &mut self.scratch, &mut self.bad);
        bytes.extend_from_slice(&self.scratch);
        bytes.len() - self.scratch.len()..bytes.len()
    }

    /// The part of the line from one position up to another, as far as the line goes.
    #[inline]
    pub fn cell(&mut self, bytes: &mut Vec<u8>, from: usize, to: usize) -> Cell {
        let (from, to) = (from.min(self.len), to.min(self.len));
        let base = self.text.start;
        if self.ascii {
            return Cell::new(base + from..base + to);
        }
        if self.measure.counts_bytes() {
            if self.measure.encoding.unit() == 1 && is_ascii(&bytes[base + from..base + to]) {
                return Cell::new(base + from..base + to);
            }
            let text = self.decode(bytes, self.raw.start + from..self.raw.start + to);
            return Cell::new(text).damaged_if(!self.bad.is_empty());
        }
        let offset = |position: usize| position + self.extra.partition_point(|&owner| (owner as usize) < position);
        let (from, to) = (offset(from), offset(to));
        let damaged = self.bad.get(self.bad.partition_point(|&bad| bad < from)).is_some_and(|&bad| bad < to);
        Cell::new(base + from..base + to).damaged_if(damaged)
    }
}

/// Without an early exit, so that it runs a vector at a time.
#[inline]
fn is_ascii(bytes: &[u8]) -> bool {
    bytes.chunks(1024).all(|chunk| chunk.iter().fold(0, |all, byte| all | byte) < 0x80)
}
