//! Lengths of raw text, in the job's unit.

use crate::encoding::Encoding;
use crate::job::Unit;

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
        if self.counts_bytes() { bytes.len() } else { self.encoding.advance(bytes, usize::MAX, true).0 }
    }

    /// The bytes in the first `count` units, if there are that many. `whole` says that no more bytes will follow.
    #[inline]
    pub fn prefix(self, bytes: &[u8], count: usize, whole: bool) -> Option<usize> {
        if bytes.len() < count {
            return None;
        }
        let (found, len) =
            if self.counts_bytes() { (count, count) } else { self.encoding.advance(bytes, count, whole) };
        (found == count).then_some(len)
    }

    /// An ASCII character, which every encoding has, as bytes.
    pub fn ascii(self, text: &str) -> Vec<u8> {
        self.encoding.encode(text).expect("every encoding has the space, line ends and Ctrl-Z")
    }
}
