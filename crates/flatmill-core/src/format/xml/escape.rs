//! Writes a value as XML text, in the encoding of a block.

use super::token::is_char;
use crate::blocks::Origin;

/// `quote` is the one around an attribute's value. A character that the input's encoding lacks becomes a reference.
pub(super) fn escaped(origin: &Origin, value: &str, quote: Option<u8>) -> Result<Vec<u8>, String> {
    let output_encoding = origin.recoded_from.unwrap_or(origin.encoding);
    let mut text = String::new();
    for c in value.chars() {
        match (c, quote) {
            _ if !is_char(c) => return Err(format!("XML cannot hold {c:?}")),
            ('&', _) => text += "&amp;",
            ('<', _) => text += "&lt;",
            ('>', _) => text += "&gt;",
            ('"', Some(b'"')) => text += "&quot;",
            ('\'', Some(b'\'')) => text += "&apos;",
            ('\r', _) | ('\t' | '\n', Some(_)) => text += &format!("&#{};", u32::from(c)),
            _ if output_encoding.encode(c.encode_utf8(&mut [0; 4])).is_err() => text += &format!("&#{};", u32::from(c)),
            _ => text.push(c),
        }
    }
    encoded(origin, &text)
}

pub(super) fn encoded(origin: &Origin, text: &str) -> Result<Vec<u8>, String> {
    origin.encoding.encode_or_explain(text)
}
