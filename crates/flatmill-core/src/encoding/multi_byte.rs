//! The Chinese, Japanese and Korean sets: the web's tables from `encoding_rs`, narrowed to each IANA set.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::decoded::Decoded;
use super::web::web_char;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum MultiByteSet {
    /// JIS X 0208 and half-width katakana. windows-31j adds the NEC, IBM and user-defined rows to it, and reads six
    /// symbols differently (see `jis_symbol`). In both, as in Java, 0x5C and 0x7E are ASCII, not yen and overline.
    ShiftJis,
    Windows31j,
    EucJp,
    Gb2312,
    Gbk,
    Gb18030,
    Big5,
    EucKr,
    Windows949,
}

impl MultiByteSet {
    fn web(self) -> &'static encoding_rs::Encoding {
        match self {
            MultiByteSet::ShiftJis | MultiByteSet::Windows31j => encoding_rs::SHIFT_JIS,
            MultiByteSet::EucJp => encoding_rs::EUC_JP,
            MultiByteSet::Gb2312 | MultiByteSet::Gbk => encoding_rs::GBK,
            MultiByteSet::Gb18030 => encoding_rs::GB18030,
            MultiByteSet::Big5 => encoding_rs::BIG5,
            MultiByteSet::EucKr | MultiByteSet::Windows949 => encoding_rs::EUC_KR,
        }
    }

    /// The character that is exactly `bytes`, which start outside ASCII.
    fn char(self, bytes: &[u8]) -> Option<char> {
        let in_set = match self {
            MultiByteSet::ShiftJis => matches!(bytes, [0xA1..=0xDF] | [0x81..=0x84 | 0x88..=0x9F | 0xE0..=0xEA, _]),
            MultiByteSet::EucJp => matches!(bytes, [0x8E | 0xA1..=0xA8 | 0xB0..=0xF4, _] | [0x8F, _, _]),
            MultiByteSet::Gb2312 | MultiByteSet::EucKr => matches!(bytes, [0xA1..=0xFE, 0xA1..=0xFE]),
            MultiByteSet::Big5 => matches!(bytes, [0xA1..=0xF9, _]),
            MultiByteSet::Gbk => true,
            MultiByteSet::Windows31j | MultiByteSet::Gb18030 | MultiByteSet::Windows949 => bytes != [0x80],
        };
        let c = in_set.then(|| web_char(self.web(), bytes))??;
        match self {
            MultiByteSet::ShiftJis | MultiByteSet::EucJp if bytes.len() == 2 => Some(jis_symbol(c)),
            MultiByteSet::Gb2312 if ('\u{E000}'..='\u{F8FF}').contains(&c) => None,
            _ => Some(c),
        }
    }
}

/// The JIS reading of a symbol, given Microsoft's.
fn jis_symbol(c: char) -> char {
    match c {
        '\u{FF5E}' => '\u{301C}',
        '\u{2225}' => '\u{2016}',
        '\u{FF0D}' => '\u{2212}',
        '\u{FFE0}' => '¢',
        '\u{FFE1}' => '£',
        '\u{FFE2}' => '¬',
        _ => c,
    }
}

pub(super) struct MultiByte {
    set: MultiByteSet,
    /// One for each first byte from 0x80 up.
    leads: Vec<LeadByte>,
    /// The bytes of each character that has at most three. The map is built when first needed.
    sequences: OnceLock<HashMap<char, Vec<u8>>>,
}

/// The characters that start with one byte.
struct LeadByte {
    /// The character that the byte is by itself.
    alone: Option<char>,
    /// The character that it makes with each second byte.
    pairs: [Option<char>; 256],
}

impl MultiByte {
    pub(super) fn new(set: MultiByteSet) -> Self {
        let lead_byte = |lead| LeadByte {
            alone: set.char(&[lead]),
            pairs: std::array::from_fn(|trail| set.char(&[lead, trail as u8])),
        };
        Self { set, leads: (0x80..=0xFF).map(lead_byte).collect(), sequences: OnceLock::new() }
    }

    #[inline]
    pub(super) fn decode_first(&self, bytes: &[u8]) -> Decoded {
        let Some(lead) = bytes[0].checked_sub(0x80) else { return Decoded::Char(bytes[0].into(), 1) };
        let lead = &self.leads[usize::from(lead)];
        if let Some(c) = lead.alone {
            return Decoded::Char(c, 1);
        }
        if let Some(c) = bytes.get(1).and_then(|&trail| lead.pairs[usize::from(trail)]) {
            return Decoded::Char(c, 2);
        }
        let len = match (self.set, bytes) {
            (MultiByteSet::EucJp, [0x8F] | [0x8F, 0xA1..=0xFE, ..]) => 3,
            (MultiByteSet::Gb18030, [0x81..=0xFE, b'0'..=b'9'] | [0x81..=0xFE, b'0'..=b'9', 0x81..=0xFE, ..]) => 4,
            (_, [_]) if lead.pairs.iter().any(Option::is_some) => return Decoded::Cut,
            _ => return Decoded::Forbidden,
        };
        match bytes.get(..len) {
            Some(long) => self.set.char(long).map_or(Decoded::Forbidden, |c| Decoded::Char(c, len)),
            None => Decoded::Cut,
        }
    }

    pub(super) fn encode(&self, text: &str) -> Result<Vec<u8>, char> {
        let mut out = Vec::with_capacity(text.len());
        for c in text.chars() {
            if c.is_ascii() {
                out.push(c as u8);
            } else if let Some(bytes) = self.sequences.get_or_init(|| self.list_sequences()).get(&c) {
                out.extend_from_slice(bytes);
            } else {
                out.extend(self.web_bytes(c).ok_or(c)?);
            }
        }
        Ok(out)
    }

    /// The web encoder's bytes for `c`, if they read back as `c`. For some characters that the set lacks, that encoder
    /// writes a similar one.
    fn web_bytes(&self, c: char) -> Option<Vec<u8>> {
        let bytes = self.set.web().encode(c.encode_utf8(&mut [0; 4])).0.into_owned();
        matches!(self.decode_first(&bytes), Decoded::Char(read, _) if read == c).then_some(bytes)
    }

    fn list_sequences(&self) -> HashMap<char, Vec<u8>> {
        let mut sequences = HashMap::new();
        let mut add = |bytes: &[u8]| {
            let Decoded::Char(c, len) = self.decode_first(bytes) else { return };
            if len == bytes.len() {
                // Where a character has two spellings, the web encoder knows the usual one.
                let prefer = |first: &mut Vec<u8>| *first = self.web_bytes(c).unwrap_or_else(|| first.clone());
                sequences.entry(c).and_modify(prefer).or_insert_with(|| bytes.to_vec());
            }
        };
        for lead in 0x80..=0xFF {
            add(&[lead]);
            for trail in 0x40..=0xFF {
                add(&[lead, trail]);
                add(&[0x8F, lead, trail]);
            }
        }
        sequences
    }
}
