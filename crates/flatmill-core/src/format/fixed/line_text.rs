//! Finds the cells of one line at a time, in any encoding, whether positions count characters or bytes.

use std::ops::Range;

use crate::blocks::Cell;
use crate::format::lines::Measure;
use crate::layout::Slot;
use crate::vector::{matching_under, tuned};

/// A byte continues a UTF-8 character if the bits under this mask are [`CONTINUATION_BITS`].
pub(super) const CONTINUATION_MASK: u8 = 0xC0;
pub(super) const CONTINUATION_BITS: u8 = 0x80;
/// How many bytes are tested for ASCII with no branch.
const ASCII_CHUNK: usize = 4096;

/// The line that is being cut. One value is loaded with line after line, so that its buffers are reused.
pub(super) struct LineText {
    pub measure: Measure,
    /// Whether all the lines that will be loaded are ASCII.
    pub all_ascii: bool,
    /// Whether all of them are valid UTF-8.
    pub all_utf8: bool,
    /// Where the line is in the block, in the input's encoding.
    pub raw: Range<usize>,
    /// Where its text is in the block. If positions count characters, this is UTF-8.
    /// If they count bytes, it has one byte for each position, and only its ASCII parts can be used as they are.
    pub text: Range<usize>,
    /// Its length in positions.
    pub len: usize,
    /// Whether `text` is ASCII, so that positions are offsets in it.
    pub is_ascii: bool,
    /// For each byte that continues a character, that character's position.
    continued_positions: Vec<u32>,
    /// Offsets in `text` of the characters that stand for forbidden bytes.
    forbidden: Vec<usize>,
    scratch: Vec<u8>,
}

impl LineText {
    pub(super) fn new(measure: Measure, all_lines: &[u8]) -> LineText {
        let is_ascii = |part: &[u8]| {
            tuned(
                #[inline(always)]
                || part.iter().fold(0, |all, byte| all | byte),
            )
            .is_ascii()
        };
        let all_ascii = measure.encoding.is_ascii_compatible() && all_lines.chunks(ASCII_CHUNK).all(is_ascii);
        let all_utf8 = all_ascii || (measure.encoding.is_utf8() && simdutf8::basic::from_utf8(all_lines).is_ok());
        LineText {
            measure,
            all_ascii,
            all_utf8,
            raw: 0..0,
            text: 0..0,
            len: 0,
            is_ascii: true,
            continued_positions: Vec::new(),
            forbidden: Vec::new(),
            scratch: Vec::new(),
        }
    }

    /// Turns to the line at `raw`.
    /// `text_start` is where it starts as text with one byte for each position, if that is known.
    #[inline]
    pub(super) fn load(&mut self, bytes: &mut Vec<u8>, raw: Range<usize>, text_start: Option<usize>) {
        let encoding = self.measure.encoding;
        self.raw = raw.clone();
        self.text = raw.clone();
        self.len = raw.len();
        // Valid UTF-8 is not tested for ASCII first, because indexing it finds that out.
        let is_utf8_by_chars = self.all_utf8 && !self.measure.counts_bytes();
        self.is_ascii =
            self.all_ascii || (!is_utf8_by_chars && encoding.is_ascii_compatible() && bytes[raw.clone()].is_ascii());
        if self.is_ascii {
            return;
        }
        if let Some(start) = text_start {
            self.text = start..start + raw.len();
            self.is_ascii = bytes[self.text.clone()].is_ascii();
        } else if !self.measure.counts_bytes() {
            self.forbidden.clear();
            if !self.all_utf8 {
                self.text = self.decode(bytes, raw);
            }
            self.index_continuations(bytes, self.text.clone());
            self.len = self.text.len() - self.continued_positions.len();
            self.is_ascii = self.continued_positions.is_empty();
        }
    }

    /// Notes the continuation bytes of a line of UTF-8.
    #[inline]
    fn index_continuations(&mut self, bytes: &[u8], line: Range<usize>) {
        self.continued_positions.clear();
        for start in line.clone().step_by(64) {
            let mut continuing =
                continuation_bytes(&bytes[start..]) & u64::MAX >> 64usize.saturating_sub(line.end - start);
            while continuing != 0 {
                let offset = (start - line.start) as u32 + continuing.trailing_zeros();
                self.continued_positions.push(offset - self.continued_positions.len() as u32 - 1);
                continuing &= continuing - 1;
            }
        }
    }

    /// Appends the decoded bytes to the block, and notes the forbidden ones.
    fn decode(&mut self, bytes: &mut Vec<u8>, raw: Range<usize>) -> Range<usize> {
        self.scratch.clear();
        self.forbidden.clear();
        self.measure.encoding.decode(&bytes[raw], &mut self.scratch, &mut self.forbidden);
        bytes.extend_from_slice(&self.scratch);
        bytes.len() - self.scratch.len()..bytes.len()
    }

    /// A field's cell, as far as the line goes.
    #[inline]
    pub(super) fn field(&mut self, bytes: &mut Vec<u8>, slot: Slot, stored: bool) -> Cell {
        let from = (slot.offset as usize).min(self.len);
        let to = slot.end().min(self.len);
        if stored { Cell::new(self.raw.start + from..self.raw.start + to) } else { self.cell(bytes, from, to) }
    }

    /// The part of the line from one position up to another, as far as the line goes.
    pub(super) fn cell(&mut self, bytes: &mut Vec<u8>, from: usize, to: usize) -> Cell {
        let from = from.min(self.len);
        let to = to.min(self.len);
        let base = self.text.start;
        if self.is_ascii {
            return Cell::new(base + from..base + to);
        }
        if self.measure.counts_bytes() {
            if self.measure.encoding.unit() == 1 && bytes[base + from..base + to].is_ascii() {
                return Cell::new(base + from..base + to);
            }
            let text = self.decode(bytes, self.raw.start + from..self.raw.start + to);
            return Cell::new(text).damaged_if(!self.forbidden.is_empty());
        }
        let offset =
            |position: usize| position + self.continued_positions.partition_point(|&owner| (owner as usize) < position);
        let from = offset(from);
        let to = offset(to);
        let damaged = self.forbidden.get(self.forbidden.partition_point(|&at| at < from)).is_some_and(|&at| at < to);
        Cell::new(base + from..base + to).damaged_if(damaged)
    }
}

/// A bit for each of the first 64 bytes that continues a UTF-8 character.
#[inline(always)]
fn continuation_bytes(bytes: &[u8]) -> u64 {
    if let Some(whole) = bytes.first_chunk::<64>() {
        return matching_under(whole, CONTINUATION_MASK, CONTINUATION_BITS);
    }
    let mut window = [0; 64];
    window[..bytes.len()].copy_from_slice(bytes);
    matching_under(&window, CONTINUATION_MASK, CONTINUATION_BITS)
}

#[inline(always)]
pub(super) fn is_continuation(byte: u8) -> bool {
    byte & CONTINUATION_MASK == CONTINUATION_BITS
}
