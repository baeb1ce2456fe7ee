//! Names that are compared without a call.

use std::ops::Range;

/// A name's length and its first 16 bytes, which are all of most names.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Key {
    head: u128,
    pub len: usize,
}

/// For each length, the bits of that many bytes.
static MASKS: [u128; 17] = {
    let (mut masks, mut len) = ([0; 17], 1);
    while len <= 16 {
        masks[len] = masks[len - 1] << 8 | 0xFF;
        len += 1;
    }
    masks
};

impl Key {
    #[inline(always)]
    pub(super) fn new(bytes: &[u8], name: Range<usize>) -> Key {
        let (len, rest) = (name.len(), &bytes[name.start..]);
        let head = match rest.first_chunk() {
            Some(head) => u128::from_le_bytes(*head),
            None => padded(rest),
        };
        Key { head: head & MASKS[len.min(16)], len }
    }

    /// The whole name, if `long` ends with it where it is longer than the key.
    pub(super) fn name(self, long: &[u8]) -> Vec<u8> {
        if self.is_whole() { self.head.to_le_bytes()[..self.len].into() } else { long[long.len() - self.len..].into() }
    }

    #[inline(always)]
    pub(super) fn is_whole(self) -> bool {
        self.len <= 16
    }
}

#[cold]
fn padded(bytes: &[u8]) -> u128 {
    u128::from_le_bytes(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)))
}
