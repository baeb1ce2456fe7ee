//! Asks `encoding_rs`, which has the encodings of the web, for one character.

/// The one character that `bytes` spell in a web encoding.
pub(super) fn web_char(web: &'static encoding_rs::Encoding, bytes: &[u8]) -> Option<char> {
    let mut units = [0; 8];
    let (result, _, written) =
        web.new_decoder_without_bom_handling().decode_to_utf16_without_replacement(bytes, &mut units, true);
    let mut chars = char::decode_utf16(units[..written].iter().copied());
    match (result, chars.next(), chars.next()) {
        (encoding_rs::DecoderResult::InputEmpty, Some(Ok(c)), None) => Some(c),
        _ => None,
    }
}
