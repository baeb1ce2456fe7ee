//! Characters in bytes that are not decoded. A forbidden unit counts as one.

use crate::encoding::Encoding;

/// The bytes of a rule's text.
pub(super) fn spell(encoding: Encoding, text: impl ToString) -> Vec<u8> {
    encoding.encode(&text.to_string()).expect("the plan checked that the encoding has each text")
}

pub(super) fn count(encoding: Encoding, text: &[u8]) -> usize {
    encoding.advance(text, usize::MAX, true).0
}

/// How many bytes at the start of `text` are known, without decoding, to be a character each.
pub(super) fn plain_run(encoding: Encoding, text: &[u8]) -> usize {
    match encoding {
        _ if encoding.is_single_byte() => text.len(),
        _ if encoding.is_ascii_compatible() => encoding_rs::Encoding::ascii_valid_up_to(text),
        _ => 0,
    }
}

/// `bytes`, which start at a character, less any character that their end cuts.
pub(super) fn whole(encoding: Encoding, bytes: &[u8]) -> &[u8] {
    let from = match encoding {
        _ if encoding.is_single_byte() => return bytes,
        // Starting inside a Unicode character does no harm: the rest of it is passed as forbidden units.
        _ if encoding.is_unicode() => bytes.len().saturating_sub(4).next_multiple_of(encoding.unit()),
        // In every multi-byte set, a byte below `0` is a character of its own, so counting can start there.
        _ => bytes.iter().rposition(|&byte| byte < b'0').unwrap_or(0),
    };
    &bytes[..from + encoding.advance(&bytes[from..], usize::MAX, false).1]
}

/// The last `length` characters of a text that comes in fragments.
pub(super) struct Tail {
    encoding: Encoding,
    length: usize,
    bytes: Vec<u8>,
    chars: usize,
}

impl Tail {
    pub(super) fn new(encoding: Encoding, length: usize) -> Tail {
        Tail { encoding, length, bytes: Vec::new(), chars: 0 }
    }

    /// Adds a fragment, and passes the characters that are no longer among the last `length` to `shed`. They may be
    /// kept until a later call, unless this fragment is the `last`.
    pub(super) fn push(&mut self, text: &[u8], last: bool, shed: impl FnOnce(&[u8])) {
        self.bytes.extend_from_slice(text);
        self.chars += count(self.encoding, text);
        let surplus = self.chars.saturating_sub(self.length);
        // Removing from the front moves all the bytes that stay, so it is put off until there is much to remove.
        if last || surplus > self.length / 4 {
            let (_, bytes) = self.encoding.advance(&self.bytes, surplus, true);
            shed(&self.bytes[..bytes]);
            self.bytes.drain(..bytes);
            self.chars -= surplus;
        }
    }

    /// How many characters it holds, not counting those that wait to be shed.
    pub(super) fn held(&self) -> usize {
        self.chars.min(self.length)
    }

    pub(super) fn move_to(&mut self, out: &mut Vec<u8>) {
        out.append(&mut self.bytes);
        self.chars = 0;
    }
}
