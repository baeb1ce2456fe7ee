//! Tells an OpenPGP message. A binary one has no mark, so its first packet must be well formed and lead to a second.

use flate2::{Decompress, FlushDecompress};

const PUBLIC_KEY_SESSION: u8 = 1;
const PASSWORD_SESSION: u8 = 3;
const ONE_PASS_SIGNATURE: u8 = 4;
const COMPRESSED: u8 = 8;
const ENCRYPTED: u8 = 9;
const MARKER: u8 = 10;
const LITERAL: u8 = 11;
const PROTECTED: u8 = 18;
const AUTHENTICATED: u8 = 20;

/// Stands for the length of a packet whose header does not give it, so that its body is all that follows.
const UNSTATED_LENGTH: usize = usize::MAX;

struct Packet<'a> {
    tag: u8,
    /// As much of its body as lies in the file's first bytes.
    body: &'a [u8],
    /// What follows the packet, if its length is stated and it ends within the file's first bytes.
    rest: &'a [u8],
}

impl Packet<'_> {
    fn at(bytes: &[u8]) -> Option<Packet<'_>> {
        let (&first, bytes) = bytes.split_first()?;
        let (tag, (length, bytes)) = match first {
            ..0x80 => return None,
            0x80..0xC0 => ((first >> 2) & 0xF, old_form_length(first, bytes)?),
            0xC0.. => (first & 0x3F, new_form_length(bytes)?),
        };
        let (body, rest) = bytes.split_at(length.min(bytes.len()));
        Some(Packet { tag, body, rest })
    }

    /// Whether it holds the key of an encrypted message, under a known version and algorithm.
    fn is_session_key(&self) -> bool {
        match (self.tag, self.body) {
            // After the key's id come RSA, ElGamal or ECDH, and the bits of a number that the packet has room for.
            (PUBLIC_KEY_SESSION, [3, _, _, _, _, _, _, _, _, 1 | 2 | 8 | 16 | 18, high, low, number @ ..]) => {
                (32..=number.len()).contains(&usize::from(u16::from_be_bytes([*high, *low]).div_ceil(8)))
            }
            // X25519 and X448 have keys of one size.
            (PUBLIC_KEY_SESSION, [3, _, _, _, _, _, _, _, _, 25 | 26, key @ ..]) => (58..=98).contains(&key.len()),
            (PUBLIC_KEY_SESSION, [6, 21, 4, ..] | [6, 33, 6, ..]) => true,
            // The cipher, and how the password becomes a key.
            (PASSWORD_SESSION, [4, 1..=13, 0 | 1 | 3, 1..=14, ..] | [4, 7..=13, 4, ..]) => true,
            (PASSWORD_SESSION, [5, 7..=13, 1..=3, 3, ..] | [6, _, 7..=13, 1..=3, _, 3 | 4, ..]) => true,
            _ => false,
        }
    }

    fn is_encrypted_data(&self) -> bool {
        matches!((self.tag, self.body), (ENCRYPTED, _) | (PROTECTED, [1 | 2, ..]) | (AUTHENTICATED, [1, ..]))
    }

    /// Whether it opens a message that is signed and not encrypted.
    fn is_signature(&self) -> bool {
        matches!((self.tag, self.body), (ONE_PASS_SIGNATURE, [3, 0 | 1, 1..=14, 1..=28, _, _, _, _, _, _, _, _, 0 | 1]))
    }

    /// Whether it holds a file: its mode, its name and then its time and bytes.
    fn is_file(&self) -> bool {
        let (LITERAL, [b'b' | b't' | b'u', length, rest @ ..]) = (self.tag, self.body) else { return false };
        rest.get(..usize::from(*length)).is_some_and(|name| !name.iter().any(u8::is_ascii_control))
    }

    /// Whether it unpacks to a signed message or a file.
    fn is_compressed_message(&self) -> bool {
        let (has_zlib_header, packed) = match (self.tag, self.body) {
            (COMPRESSED, [1, packed @ ..]) => (false, packed),
            (COMPRESSED, [2, packed @ ..]) => (true, packed),
            (COMPRESSED, [3, b'B', b'Z', b'h', ..]) => return true,
            _ => return false,
        };
        let mut start = Vec::with_capacity(512);
        let unpacked = Decompress::new(has_zlib_header).decompress_vec(packed, &mut start, FlushDecompress::None);
        unpacked.is_ok() && Packet::at(&start).is_some_and(|inner| inner.is_signature() || inner.is_file())
    }
}

/// Reads the length of a packet in the old form, and returns it with the bytes after it. The two low bits of the
/// packet's `first` byte say how many bytes the length has, or that there is none.
fn old_form_length(first: u8, bytes: &[u8]) -> Option<(usize, &[u8])> {
    if first & 3 == 3 {
        return Some((UNSTATED_LENGTH, bytes));
    }
    let (length, rest) = bytes.split_at_checked(1 << (first & 3))?;
    Some((big_endian(length), rest))
}

/// Reads the length of a packet in the new form, and returns it with the bytes after it.
fn new_form_length(bytes: &[u8]) -> Option<(usize, &[u8])> {
    match bytes {
        [length @ ..192, rest @ ..] => Some((usize::from(*length), rest)),
        [high @ 192..224, low, rest @ ..] => Some((big_endian(&[high - 192, *low]) + 192, rest)),
        [224..=254, rest @ ..] => Some((UNSTATED_LENGTH, rest)),
        [255, a, b, c, d, rest @ ..] => Some((big_endian(&[*a, *b, *c, *d]), rest)),
        _ => None,
    }
}

fn big_endian(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

pub(super) fn is_message(head: &[u8]) -> bool {
    if pgp_armour_in(head).is_some() {
        return true;
    }
    let Some(first) = Packet::at(head) else { return false };
    let is_followed_by = |test: fn(&Packet<'_>) -> bool| Packet::at(first.rest).is_some_and(|next| test(&next));
    (first.tag == MARKER && first.body == b"PGP")
        || (first.is_session_key() && is_followed_by(|next| next.is_session_key() || next.is_encrypted_data()))
        || (first.is_signature() && is_followed_by(|next| next.is_signature() || next.is_file()))
        || first.is_compressed_message()
}

/// Where a message in ASCII armour starts, if the file starts with one.
pub fn pgp_armour_in(head: &[u8]) -> Option<usize> {
    let text = head.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(head).trim_ascii_start();
    let is_armour = text.starts_with(b"-----BEGIN PGP MESSAGE") || text.starts_with(b"-----BEGIN PGP SIGNED MESSAGE");
    is_armour.then_some(head.len() - text.len())
}
