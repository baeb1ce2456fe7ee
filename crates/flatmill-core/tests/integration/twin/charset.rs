//! Encodings, one character at a time.

use encoding_rs::{SHIFT_JIS, WINDOWS_1252};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Charset {
    Utf8,
    Utf16Le,
    Utf16Be,
    Windows1252,
    Ebcdic,
    ShiftJis,
}

/// Stands in generated and decoded text for a byte (in UTF-16, a code unit) that the encoding forbids.
pub(super) const BAD: char = '\u{e000}';

/// The characters of code page 037 that the generator writes, in runs of consecutive bytes, each with its first byte.
const EBCDIC: [(u8, &str); 17] = [
    (0x00, "\0"),
    (0x05, "\t"),
    (0x0d, "\r"),
    (0x15, "\u{85}"),
    (0x25, "\n"),
    (0x3f, "\x1a "),
    (0x4a, "¢.<(+|&é"),
    (0x59, "ß!$*);¬-/"),
    (0x6b, ",%_>?"),
    (0x7a, ":#@'=\""),
    (0x81, "abcdefghi"),
    (0x91, "jklmnopqr"),
    (0xa2, "stuvwxyz"),
    (0xc1, "ABCDEFGHI"),
    (0xd1, "JKLMNOPQR"),
    (0xe2, "STUVWXYZ"),
    (0xf0, "0123456789"),
];

fn ebcdic() -> impl Iterator<Item = (char, u8)> {
    EBCDIC.iter().flat_map(|&(first, run)| run.chars().zip(first..=255))
}

impl Charset {
    pub(super) fn name(self) -> &'static str {
        ["utf-8", "UTF-16LE", "UTF-16BE", "windows-1252", "IBM037", "Shift_JIS"][self as usize]
    }

    pub(super) fn is_wide(self) -> bool {
        matches!(self, Charset::Utf16Le | Charset::Utf16Be)
    }

    /// Some of its characters from beyond ASCII.
    pub(super) fn letters(self) -> &'static str {
        match self {
            Charset::Windows1252 => "é€ß",
            Charset::Ebcdic => "éß",
            Charset::ShiftJis => "あソ漢ｱ",
            // In UTF-16, the last two hold the bytes of a line feed and of a space.
            _ => "é€漢😀\u{a0}\u{10a}\u{2020}",
        }
    }

    pub(super) fn encode(self, text: &str) -> Vec<u8> {
        let units = |c: char| if c == BAD { vec![0xdc00] } else { c.encode_utf16(&mut [0; 2]).to_vec() };
        let one = |c: char| match self {
            Charset::Utf16Le => units(c).into_iter().flat_map(u16::to_le_bytes).collect(),
            Charset::Utf16Be => units(c).into_iter().flat_map(u16::to_be_bytes).collect(),
            Charset::Ebcdic => vec![ebcdic().find(|&(known, _)| known == c).map_or(0x6f, |(_, byte)| byte)],
            Charset::Windows1252 if c == BAD => vec![0x81],
            _ if c == BAD => vec![0xff],
            Charset::Utf8 => c.to_string().into_bytes(),
            Charset::Windows1252 => WINDOWS_1252.encode(&c.to_string()).0.into_owned(),
            Charset::ShiftJis => SHIFT_JIS.encode(&c.to_string()).0.into_owned(),
        };
        text.chars().flat_map(one).collect()
    }

    /// The character of which these are all the bytes.
    fn character(self, bytes: &[u8]) -> Option<char> {
        let standard = match self {
            Charset::Ebcdic => return ebcdic().find(|&(_, byte)| bytes == [byte]).map(|(c, _)| c),
            Charset::Utf8 => return str::from_utf8(bytes).ok()?.parse().ok(),
            Charset::Windows1252 if bytes == [0x81] => return None,
            Charset::ShiftJis if matches!(bytes, [0x80 | 0xa0]) => return None,
            Charset::Windows1252 => WINDOWS_1252,
            Charset::ShiftJis => SHIFT_JIS,
            Charset::Utf16Le => encoding_rs::UTF_16LE,
            Charset::Utf16Be => encoding_rs::UTF_16BE,
        };
        standard.decode_without_bom_handling_and_without_replacement(bytes)?.parse().ok()
    }

    /// Each character, with its bytes.
    pub(super) fn split(self, mut bytes: &[u8]) -> Vec<(char, &[u8])> {
        let least = if self.is_wide() { 2 } else { 1 };
        let mut characters = Vec::new();
        while !bytes.is_empty() {
            let found = (least..=4).find_map(|size| Some((self.character(bytes.get(..size)?)?, size)));
            let (c, size) = found.unwrap_or((BAD, least));
            characters.push((c, &bytes[..size]));
            bytes = &bytes[size..];
        }
        characters
    }

    pub(super) fn decode(self, bytes: &[u8]) -> String {
        self.split(bytes).iter().map(|&(c, _)| c).collect()
    }
}
