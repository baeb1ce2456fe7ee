//! Lengths of raw text, in the job's unit.

use crate::encoding::Encoding;
use crate::job::Unit;

/// Measures raw text in bytes or in characters, as the job's `unit` says.
#[derive(Clone, Copy, Debug)]
pub struct Measure {
    pub encoding: Encoding,
    pub unit: Unit,
}

impl Measure {
    pub fn counts_bytes(self) -> bool {
        self.unit == Unit::Bytes || self.encoding.is_single_byte()
    }

    /// The number of units in `bytes`.
    pub fn length(self, bytes: &[u8]) -> usize {
        if self.counts_bytes() {
            return bytes.len();
        }
        let at_end = true;
        let (chars, _) = self.encoding.advance(bytes, usize::MAX, at_end);
        chars
    }

    /// How many bytes the first `count` units take, if there are that many.
    /// `at_end` says that no more bytes will follow.
    #[inline]
    pub fn prefix(self, bytes: &[u8], count: usize, at_end: bool) -> Option<usize> {
        if bytes.len() < count {
            return None;
        }
        let (found, len) =
            if self.counts_bytes() { (count, count) } else { self.encoding.advance(bytes, count, at_end) };
        (found == count).then_some(len)
    }

    /// The byte offset of a position in a complete line, if the line reaches that far.
    #[inline]
    pub fn offset(self, line: &[u8], position: usize) -> Option<usize> {
        let at_end = true;
        self.prefix(line, position, at_end)
    }

    /// The byte offset of a position in a complete line, or the line's end if that comes first.
    #[inline]
    pub fn offset_or_end(self, line: &[u8], position: usize) -> usize {
        self.offset(line, position).unwrap_or(line.len())
    }

    /// The length of `bytes` without a last character that is cut short.
    pub(super) fn whole_chars_len(self, bytes: &[u8]) -> usize {
        let at_end = false;
        let (_, len) = self.encoding.advance(bytes, usize::MAX, at_end);
        len
    }

    /// Encodes a space, a line end or Ctrl-Z, which every encoding has.
    pub fn ascii(self, text: &str) -> Vec<u8> {
        self.encoding.encode(text).expect("every encoding has the space, line ends and Ctrl-Z")
    }
}
