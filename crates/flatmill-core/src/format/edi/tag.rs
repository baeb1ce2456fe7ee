//! The name that a segment starts with, such as `PO1`.

use std::fmt;

/// Two or three capital letters or digits. They are padded with zeros to four bytes, which compare in one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Tag(pub [u8; 4]);

impl Tag {
    pub(super) const MIN_LENGTH: usize = 2;
    pub(super) const MAX_LENGTH: usize = 3;

    /// The tag of a text that is known to be one.
    pub(super) const fn of(text: &str) -> Tag {
        let text = text.as_bytes();
        Tag([text[0], text[1], if text.len() > 2 { text[2] } else { 0 }, 0])
    }

    pub(super) fn parse(text: &str) -> Option<Tag> {
        let is_tag = (Tag::MIN_LENGTH..=Tag::MAX_LENGTH).contains(&text.len()) && text.bytes().all(is_tag_byte);
        is_tag.then(|| Tag::of(text))
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(String::from_utf8_lossy(&self.0).trim_end_matches('\0'))
    }
}

#[inline(always)]
pub(super) fn is_tag_byte(byte: u8) -> bool {
    byte.is_ascii_uppercase() | byte.is_ascii_digit()
}
