//! Reads UTF-8 and UTF-16 a character at a time.

use super::decoded::Decoded;

#[inline]
pub(super) fn decode_first_utf8(bytes: &[u8]) -> Decoded {
    // The second byte's range is what excludes overlong forms, surrogates and values past U+10FFFF.
    let (len, mut allowed) = match bytes[0] {
        byte @ 0..=0x7F => return Decoded::Char(byte.into(), 1),
        0xC2..=0xDF => (2, 0x80..=0xBF),
        0xE0 => (3, 0xA0..=0xBF),
        0xED => (3, 0x80..=0x9F),
        0xE1..=0xEF => (3, 0x80..=0xBF),
        0xF0 => (4, 0x90..=0xBF),
        0xF1..=0xF3 => (4, 0x80..=0xBF),
        0xF4 => (4, 0x80..=0x8F),
        _ => return Decoded::Forbidden,
    };
    let mut code = u32::from(bytes[0]) & (0x7F >> len);
    for index in 1..len {
        match bytes.get(index) {
            Some(byte) if allowed.contains(byte) => code = code << 6 | u32::from(byte & 0x3F),
            Some(_) => return Decoded::Forbidden,
            None => return Decoded::Cut,
        }
        allowed = 0x80..=0xBF;
    }
    char::from_u32(code).map_or(Decoded::Forbidden, |c| Decoded::Char(c, len))
}

#[inline]
pub(super) fn decode_first_utf16(bytes: &[u8], big_endian: bool) -> Decoded {
    let mut units = bytes.as_chunks().0.iter().map(|&pair| unit(pair, big_endian));
    let Some(first) = units.next() else { return Decoded::Cut };
    if let Some(c) = char::from_u32(first.into()) {
        return Decoded::Char(c, 2);
    }
    match units.next() {
        None if first < 0xDC00 => Decoded::Cut,
        None => Decoded::Forbidden,
        Some(second) => match char::decode_utf16([first, second]).next() {
            Some(Ok(c)) => Decoded::Char(c, 4),
            _ => Decoded::Forbidden,
        },
    }
}

/// Appends the ASCII characters that `bytes` starts with, and returns the bytes that they took.
#[inline]
pub(super) fn decode_utf16_ascii_run(bytes: &[u8], big_endian: bool, out: &mut Vec<u8>) -> usize {
    let pairs = bytes.as_chunks::<2>().0;
    let is_ascii = |pair: &[u8; 2]| unit(*pair, big_endian) < 0x80;
    // Whole blocks are tested without a branch for each unit, which lets them be vectorised.
    let blocks = pairs.as_chunks::<16>().0.iter();
    let mut run = 16 * blocks.take_while(|block| block.iter().fold(true, |all, pair| all & is_ascii(pair))).count();
    run += pairs[run..].iter().take_while(|pair| is_ascii(pair)).count();
    out.extend(pairs[..run].iter().map(|pair| pair[0] | pair[1]));
    2 * run
}

#[inline]
fn unit(pair: [u8; 2], big_endian: bool) -> u16 {
    if big_endian { u16::from_be_bytes(pair) } else { u16::from_le_bytes(pair) }
}
