//! One line at a time, as text whose positions can be found: characters or bytes, in any encoding.

use std::ops::Range;

use crate::blocks::Cell;
use crate::format::lines::Measure;
use crate::layout::Slot;
use crate::vector::{matching_under, tuned};

pub(super) struct Row {
    pub measure: Measure,
    /// What is known of all the lines.
    pub all_ascii: bool,
    pub all_utf8: bool,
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
    pub(super) fn new(measure: Measure, block: &[u8]) -> Row {
        let is_ascii = |part: &[u8]| {
            tuned(
                #[inline(always)]
                || part.iter().fold(0, |all, byte| all | byte),
            )
            .is_ascii()
        };
        let all_ascii = measure.encoding.is_ascii_compatible() && block.chunks(4096).all(is_ascii);
        let all_utf8 = all_ascii || (measure.encoding.is_utf8() && simdutf8::basic::from_utf8(block).is_ok());
        let (extra, bad, scratch) = Default::default();
        Row { measure, all_ascii, all_utf8, raw: 0..0, text: 0..0, len: 0, ascii: true, extra, bad, scratch }
    }

    /// `bytewise` is where the line starts with one byte for each position, if that is known.
    #[inline]
    pub(super) fn load(&mut self, bytes: &mut Vec<u8>, raw: Range<usize>, bytewise: Option<usize>) {
        let encoding = self.measure.encoding;
        (self.raw, self.text, self.len) = (raw.clone(), raw.clone(), raw.len());
        let indexed = self.all_utf8 && !self.measure.counts_bytes();
        self.ascii = self.all_ascii || (!indexed && encoding.is_ascii_compatible() && bytes[raw.clone()].is_ascii());
        if self.ascii {
            return;
        }
        if let Some(start) = bytewise {
            self.text = start..start + raw.len();
            self.ascii = bytes[self.text.clone()].is_ascii();
        } else if indexed || !self.measure.counts_bytes() {
            self.bad.clear();
            if !self.all_utf8 {
                self.text = self.decode(bytes, raw);
            }
            self.index(bytes, self.text.clone());
            self.len = self.text.len() - self.extra.len();
            self.ascii = self.extra.is_empty();
        }
    }

    #[inline]
    fn index(&mut self, bytes: &[u8], line: Range<usize>) {
        self.extra.clear();
        for start in line.clone().step_by(64) {
            let mut continuing =
                continuation_bytes(&bytes[start..]) & u64::MAX >> 64usize.saturating_sub(line.end - start);
            while continuing != 0 {
                let offset = (start - line.start) as u32 + continuing.trailing_zeros();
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

    /// A field's cell, as far as the line goes.
    #[inline]
    pub(super) fn field(&mut self, bytes: &mut Vec<u8>, slot: Slot, stored: bool) -> Cell {
        let (from, to) = ((slot.offset as usize).min(self.len), slot.end().min(self.len));
        if stored { Cell::new(self.raw.start + from..self.raw.start + to) } else { self.cell(bytes, from, to) }
    }

    /// The part of the line from one position up to another, as far as the line goes.
    pub(super) fn cell(&mut self, bytes: &mut Vec<u8>, from: usize, to: usize) -> Cell {
        let (from, to) = (from.min(self.len), to.min(self.len));
        let base = self.text.start;
        if self.ascii {
            return Cell::new(base + from..base + to);
        }
        if self.measure.counts_bytes() {
            if self.measure.encoding.unit() == 1 && bytes[base + from..base + to].is_ascii() {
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

/// A bit for each of the first 64 bytes that continues a UTF-8 character.
#[inline(always)]
fn continuation_bytes(bytes: &[u8]) -> u64 {
    if let Some(whole) = bytes.first_chunk::<64>() {
        return matching_under(whole, 0xC0, 0x80);
    }
    let mut window = [0; 64];
    window[..bytes.len()].copy_from_slice(bytes);
    matching_under(&window, 0xC0, 0x80)
}
