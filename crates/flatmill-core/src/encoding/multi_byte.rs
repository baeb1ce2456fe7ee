//! The Chinese, Japanese and Korean sets: the web's tables from `encoding_rs`, narrowed to each IANA set.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::{Step, web_char};

#[derive(Clone, Copy, PartialEq)]
pub enum Set {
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

impl Set {
    fn web(self) -> &'static encoding_rs::Encoding {
        match self {
            Set::ShiftJis | Set::Windows31j => encoding_rs::SHIFT_JIS,
            Set::EucJp => encoding_rs::EUC_JP,
            Set::Gb2312 | Set::Gbk => encoding_rs::GBK,
            Set::Gb18030 => encoding_rs::GB18030,
            Set::Big5 => encoding_rs::BIG5,
            Set::EucKr | Set::Windows949 => encoding_rs::EUC_KR,
        }
    }

    /// The character that is exactly `bytes`, which start outside ASCII.
    fn char(self, bytes: &[u8]) -> Option<char> {
        let in_set = match self {
            Set::ShiftJis => matches!(bytes, [0xA1..=0xDF] | [0x81..=0x84 | 0x88..=0x9F | 0xE0..=0xEA, _]),
            Set::EucJp => matches!(bytes, [0x8E | 0xA1..=0xA8 | 0xB0..=0xF4, _] | [0x8F, _, _]),
            Set::Gb2312 | Set::EucKr => matches!(bytes, [0xA1..=0xFE, 0xA1..=0xFE]),
            Set::Big5 => matches!(bytes, [0xA1..=0xF9, _]),
            Set::Gbk => true,
            Set::Windows31j | Set::Gb18030 | Set::Windows949 => bytes != [0x80],
        };
        let c = in_set.then(|| web_char(self.web(), bytes))??;
        match self {
            Set::ShiftJis | Set::EucJp if bytes.len() == 2 => Some(jis_symbol(c)),
            Set::Gb2312 if ('\u{E000}'..='\u{F8FF}').contains(&c) => None,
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

pub struct MultiByte {
    set: Set,
    /// One for each first byte from 0x80 up.
    rows: Vec<Row>,
    /// The bytes of each character of up to three, built when first needed.
    sequences: OnceLock<HashMap<char, Vec<u8>>>,
}

struct Row {
    alone: Option<char>,
    pairs: [Option<char>; 256],
}

impl MultiByte {
    pub fn new(set: Set) -> Self {
        let row =
            |lead| Row { alone: set.char(&[lead]), pairs: std::array::from_fn(|trail| set.char(&[lead, trail as u8])) };
        Self { set, rows: (0x80..=0xFF).map(row).collect(), sequences: OnceLock::new() }
    }

    #[inline]
    pub fn step(&self, bytes: &[u8]) -> Step {
        let Some(row) = bytes[0].checked_sub(0x80) else { return Step::Char(bytes[0].into(), 1) };
        let row = &self.rows[usize::from(row)];
        if let Some(c) = row.alone {
            return Step::Char(c, 1);
        }
        if let Some(c) = bytes.get(1).and_then(|&trail| row.pairs[usize::from(trail)]) {
            return Step::Char(c, 2);
        }
        let len = match (self.set, bytes) {
            (Set::EucJp, [0x8F] | [0x8F, 0xA1..=0xFE, ..]) => 3,
            (Set::Gb18030, [0x81..=0xFE, b'0'..=b'9'] | [0x81..=0xFE, b'0'..=b'9', 0x81..=0xFE, ..]) => 4,
            (_, [_]) if row.pairs.iter().any(Option::is_some) => return Step::Cut,
            _ => return Step::Forbidden,
        };
        match bytes.get(..len) {
            Some(long) => self.set.char(long).map_or(Step::Forbidden, |c| Step::Char(c, len)),
            None => Step::Cut,
        }
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u8>, char> {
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

    /// The web encoder's bytes for `c`, if they read back as `c`: it also writes look-alikes.
    fn web_bytes(&self, c: char) -> Option<Vec<u8>> {
        let bytes = self.set.web().encode(c.encode_utf8(&mut [0; 4])).0.into_owned();
        matches!(self.step(&bytes), Step::Char(read, _) if read == c).then_some(bytes)
    }

    fn list_sequences(&self) -> HashMap<char, Vec<u8>> {
        let mut sequences = HashMap::new();
        let mut add = |bytes: &[u8]| {
            let Step::Char(c, len) = self.step(bytes) else { return };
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
