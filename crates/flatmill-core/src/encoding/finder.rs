//! Searches bytes that are not yet decoded.

use memchr::memmem;

use super::catalog::EncodingKind;
use super::charset::Encoding;

/// No multi-byte set has a byte below this inside a character.
const LOWEST_TRAIL: u8 = b'0';

/// Finds encoded text at character boundaries only: a Shift_JIS trail byte can equal `|`, and halves of two UTF-16
/// units can equal a line feed.
#[derive(Clone, Debug)]
pub struct Finder {
    encoding: Encoding,
    bytes: memmem::Finder<'static>,
}

impl Finder {
    /// `needle` is whole characters in `encoding`.
    pub fn new(encoding: Encoding, needle: Vec<u8>) -> Finder {
        Finder { encoding, bytes: memmem::Finder::new(&needle).into_owned() }
    }

    pub fn needle(&self) -> &[u8] {
        self.bytes.needle()
    }

    /// The offset of the first match in `haystack`, which starts at a boundary.
    /// A character cut by its end is taken as forbidden, as in decoding.
    #[inline]
    pub fn find(&self, haystack: &[u8]) -> Option<usize> {
        let mut from = 0;
        loop {
            let hit = from + self.bytes.find(haystack.get(from..)?)?;
            from = self.next_boundary(haystack, from, hit);
            if from == hit {
                return Some(hit);
            }
        }
    }

    /// The first boundary at or after `hit`, given an earlier one at `known`.
    #[inline]
    fn next_boundary(&self, haystack: &[u8], known: usize, hit: usize) -> usize {
        match self.encoding.kind() {
            EncodingKind::Utf8 | EncodingKind::Single(_) => hit,
            EncodingKind::Utf16 { .. } => hit.next_multiple_of(2),
            EncodingKind::Multi(_) => {
                let starts_a_character = |at: &usize| haystack.get(*at).is_none_or(|&byte| byte < LOWEST_TRAIL);
                let mut at = (known..=hit).rev().find(starts_a_character).unwrap_or(known);
                while at < hit {
                    at += self.encoding.char_len(&haystack[at..]).unwrap_or(1);
                }
                at
            }
        }
    }
}
