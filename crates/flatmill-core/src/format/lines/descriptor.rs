//! The four bytes before a record that give its length.

use std::fmt;

/// One of the four ways to write a record descriptor word (RDW).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    pub little_endian: bool,
    pub includes_itself: bool,
}

impl Descriptor {
    pub const LEN: usize = 4;

    /// How much of the stated length is the descriptor itself.
    fn own_length(self) -> usize {
        if self.includes_itself { Self::LEN } else { 0 }
    }

    /// The length of the record after these bytes, or why they cannot be a descriptor.
    #[inline]
    pub fn read(self, mut bytes: [u8; 4]) -> Result<usize, &'static str> {
        if self.little_endian {
            bytes.reverse();
        }
        match bytes {
            [0, 0, 0, 0] => Err("it is all zeros"),
            [high, low, 0, 0] => usize::from(u16::from_be_bytes([high, low]))
                .checked_sub(self.own_length())
                .ok_or("its length is less than its own four bytes"),
            _ if self.little_endian => Err("its first two bytes are not zero"),
            _ => Err("its last two bytes are not zero"),
        }
    }

    /// The record after the descriptor that `bytes` start with, and what follows it, if all of it is there.
    pub fn split_first(self, bytes: &[u8]) -> Option<(&[u8], &[u8])> {
        let (&descriptor, rest) = bytes.split_first_chunk()?;
        rest.split_at_checked(self.read(descriptor).ok()?)
    }

    /// Clears the two bits with which z/OS marks a segment of a spanned record.
    pub fn without_segment_flags(self, mut bytes: [u8; 4]) -> [u8; 4] {
        if !self.little_endian {
            bytes[2] &= !0b11;
        }
        bytes
    }

    /// The descriptor of a record of this length, unless the length is too great for one.
    pub fn write(self, length: usize) -> Option<[u8; 4]> {
        let [high, low] = u16::try_from(length + self.own_length()).ok()?.to_be_bytes();
        Some(if self.little_endian { [0, 0, low, high] } else { [high, low, 0, 0] })
    }

    /// The first kind of descriptor with which an input's start divides into records.
    /// A whole input must divide exactly.
    pub fn fitting(head: &[u8], is_whole_input: bool) -> Option<Descriptor> {
        let fits = |kind: &Descriptor| {
            let mut at = 0;
            while let Some(&bytes) = head.get(at..).and_then(<[u8]>::first_chunk) {
                let Ok(length) = kind.read(bytes) else { return false };
                at += Self::LEN + length;
            }
            !is_whole_input || at == head.len()
        };
        let kinds = [
            Descriptor { little_endian: false, includes_itself: true },
            Descriptor { little_endian: false, includes_itself: false },
            Descriptor { little_endian: true, includes_itself: true },
            Descriptor { little_endian: true, includes_itself: false },
        ];
        kinds.into_iter().find(fits)
    }
}

/// Shows the `rdw` key that chooses this kind.
impl fmt::Display for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let order = if self.little_endian { "little" } else { "big" };
        write!(f, "rdw = {{ byte_order = \"{order}\", includes_itself = {} }}", self.includes_itself)
    }
}
