//! JSON's strings, to and from the text of a cell.

use std::fmt::Write;

use crate::encoding::Encoding;

/// Appends what stands between a scanned string's quotes as UTF-8.
///
/// It returns false if U+FFFD had to replace a forbidden byte, or half of a surrogate pair.
pub(super) fn unescape(mut raw: &[u8], encoding: Encoding, out: &mut Vec<u8>) -> bool {
    let mut forbidden = Vec::new();
    let mut surrogates_are_paired = true;
    loop {
        let plain_len = memchr::memchr(b'\\', raw).unwrap_or(raw.len());
        encoding.decode(&raw[..plain_len], out, &mut forbidden);
        raw = &raw[plain_len..];
        let (character, escape_len) = match raw.get(1) {
            None => return surrogates_are_paired && forbidden.is_empty(),
            Some(b'u') => {
                let units = raw.chunks(6).take(2).map_while(|escape| {
                    u16::from_str_radix(str::from_utf8(escape.strip_prefix(b"\\u")?).ok()?, 16).ok()
                });
                let character = char::decode_utf16(units).next().and_then(Result::ok);
                surrogates_are_paired &= character.is_some();
                character.map_or((char::REPLACEMENT_CHARACTER, 6), |character| (character, 6 * character.len_utf16()))
            }
            Some(b'b') => ('\u{8}', 2),
            Some(b'f') => ('\u{C}', 2),
            Some(b'n') => ('\n', 2),
            Some(b'r') => ('\r', 2),
            Some(b't') => ('\t', 2),
            Some(&itself) => (itself.into(), 2),
        };
        out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        raw = &raw[escape_len..];
    }
}

/// A JSON string, with an escape for each character that the encoding lacks.
pub(super) fn quote(text: &str, encoding: Encoding) -> String {
    let mut quoted = String::new();
    for character in serde_json::Value::from(text).to_string().chars() {
        match encoding.encode(character.encode_utf8(&mut [0; 4])) {
            Ok(_) => quoted.push(character),
            Err(_) => character.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(quoted, "\\u{unit:04x}")),
        }
    }
    quoted
}
