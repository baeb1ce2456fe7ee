//! Encodings of one byte to a character, as tables.

use super::ebcdic;
use super::web::web_char;

/// Where a page's characters come from. `encoding_rs` has the web's encodings, several of which define more
/// bytes than the IANA encodings of the same name.
#[derive(Clone, Copy)]
pub(super) enum CodePage {
    Ascii,
    /// C1 controls at 0x80 to 0x9F, and the web encoding's characters above them.
    Iso(&'static encoding_rs::Encoding),
    /// The web encoding, less the bytes that the page leaves undefined.
    Windows(&'static encoding_rs::Encoding),
    Web(&'static encoding_rs::Encoding),
    /// The web's KOI8-U has two Belarusian letters where the standard one keeps KOI8-R's box drawing.
    Koi8U,
    Dos(u16),
    Ebcdic(&'static str),
}

impl CodePage {
    fn char(self, byte: u8) -> Option<char> {
        let printable = |c: &char| !c.is_control();
        match (self, byte) {
            (CodePage::Ebcdic(upper), _) => {
                let mut chars = ebcdic::CONTROLS.chars().chain(upper.chars());
                chars.nth(byte.into()).filter(|&c| c != char::REPLACEMENT_CHARACTER)
            }
            (_, 0..0x80) | (CodePage::Iso(_), 0x80..0xA0) => Some(byte.into()),
            (CodePage::Ascii, _) => None,
            (CodePage::Windows(web), 0xCA) if web == encoding_rs::WINDOWS_1255 => None,
            (CodePage::Windows(web), _) => web_char(web, &[byte]).filter(printable),
            (CodePage::Iso(web) | CodePage::Web(web), _) => web_char(web, &[byte]),
            (CodePage::Koi8U, 0xAE | 0xBE) => web_char(encoding_rs::KOI8_R, &[byte]),
            (CodePage::Koi8U, _) => web_char(encoding_rs::KOI8_U, &[byte]),
            (CodePage::Dos(number), _) => {
                let table = oem_cp::code_table::DECODING_TABLE_CP_MAP.get(&number)?;
                table.decode_string_checked(&[byte])?.chars().next().filter(printable)
            }
        }
    }
}

pub(super) struct SingleByte {
    chars: [Option<char>; 256],
    /// Each byte's ASCII character, or 0xFF.
    pub ascii: [u8; 256],
    /// The byte for each code point, up to the page's highest.
    bytes: Vec<Option<u8>>,
}

impl SingleByte {
    pub(super) fn new(page: CodePage) -> Self {
        let chars: [_; 256] = std::array::from_fn(|byte| page.char(byte as u8));
        let mut bytes = Vec::new();
        for (byte, c) in (0..=u8::MAX).zip(chars) {
            let Some(c) = c else { continue };
            bytes.resize(bytes.len().max(c as usize + 1), None);
            bytes[c as usize].get_or_insert(byte);
        }
        Self { chars, ascii: chars.map(|c| c.filter(char::is_ascii).map_or(0xFF, |c| c as u8)), bytes }
    }

    #[inline]
    pub(super) fn char(&self, byte: u8) -> Option<char> {
        self.chars[usize::from(byte)]
    }

    #[inline]
    pub(super) fn byte(&self, c: char) -> Option<u8> {
        *self.bytes.get(c as usize)?
    }

    /// Appends the ASCII characters that `bytes` starts with, and returns how many there were.
    #[inline]
    pub(super) fn decode_ascii_run(&self, bytes: &[u8], out: &mut Vec<u8>) -> usize {
        let ascii = |byte: &u8| self.ascii[usize::from(*byte)];
        let start = out.len();
        // A block is translated first and tested whole, which saves a branch for each byte.
        for block in bytes.as_chunks::<8>().0 {
            let block = block.each_ref().map(ascii);
            if !block.is_ascii() {
                break;
            }
            out.extend_from_slice(&block);
        }
        out.extend(bytes[out.len() - start..].iter().map(ascii).take_while(u8::is_ascii));
        out.len() - start
    }
}
