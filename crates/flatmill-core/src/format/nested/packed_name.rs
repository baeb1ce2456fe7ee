//! Names that are compared as two numbers, which is quicker than comparing slices.

use std::ops::Range;

/// A name's length and its first 16 bytes, which are all of most names.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct PackedName {
    head: u128,
    pub len: usize,
}

/// For each length, a mask that keeps that many bytes.
static MASKS: [u128; 17] = {
    let mut masks = [0; 17];
    let mut len = 1;
    while len <= 16 {
        masks[len] = masks[len - 1] << 8 | 0xFF;
        len += 1;
    }
    masks
};

impl PackedName {
    #[inline(always)]
    pub fn new(bytes: &[u8], name: Range<usize>) -> PackedName {
        let len = name.len();
        let rest = &bytes[name.start..];
        let head = match rest.first_chunk() {
            Some(head) => u128::from_le_bytes(*head),
            None => padded(rest),
        };
        PackedName { head: head & MASKS[len.min(16)], len }
    }

    /// Whether this name, whose bytes are `whole`, is what stands at `range` of `bytes`.
    #[inline(always)]
    pub fn stands_at(self, whole: &[u8], bytes: &[u8], range: Range<usize>) -> bool {
        PackedName::new(bytes, range.clone()) == self && (self.is_whole() || bytes[range] == *whole)
    }

    /// The name's bytes. A name of more than 16 bytes is taken from the end of `long_names`.
    pub fn unpack(self, long_names: &[u8]) -> Vec<u8> {
        if self.is_whole() {
            self.head.to_le_bytes()[..self.len].into()
        } else {
            long_names[long_names.len() - self.len..].into()
        }
    }

    /// Whether all of the name is packed. If not, two that are equal may still differ in their later bytes.
    #[inline(always)]
    pub fn is_whole(self) -> bool {
        self.len <= 16
    }
}

#[cold]
fn padded(bytes: &[u8]) -> u128 {
    u128::from_le_bytes(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::PackedName;

    fn is_name(key: &[u8], name: &str) -> bool {
        PackedName::new(name.as_bytes(), 0..name.len()).stands_at(name.as_bytes(), key, 0..key.len())
    }

    #[test]
    fn a_key_that_differs_in_any_byte_or_in_length_is_not_the_name() {
        for len in 0..40 {
            let name = "a".repeat(len);
            assert!(is_name(name.as_bytes(), &name));
            assert!(!is_name(format!("{name}a").as_bytes(), &name));
            for at in 0..len {
                let mut key = name.clone().into_bytes();
                key[at] = b'b';
                assert!(!is_name(&key, &name), "byte {at} of {len}");
            }
        }
    }
}
