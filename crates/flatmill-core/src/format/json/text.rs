//! JSON's strings and numbers, to and from the text of a cell.

use std::fmt::Write;

use crate::encoding::Encoding;
use crate::layout::LayoutField;
use crate::value::{Syntax, Type};

/// Puts a number or a boolean that came as such, and not as a text, in the spelling that its field reads.
#[derive(Clone, Default)]
pub struct NativeSpelling {
    pub(super) spelling: Spelling,
    /// A number or boolean that is written as one of these stays as it is, and so is read as null.
    pub(super) nulls: Vec<String>,
}

impl NativeSpelling {
    pub fn of(field: &LayoutField<'_>) -> NativeSpelling {
        let Some(reader) = &field.reader else { return NativeSpelling::default() };
        let spelling = match (&reader.syntax, reader.kind) {
            (Syntax::Number(syntax), Type::Integer) => Spelling::Integer { point: syntax.point },
            (Syntax::Number(syntax), Type::Float) => Spelling::Float { point: syntax.point },
            (Syntax::Number(syntax), _) => Spelling::Decimal { point: syntax.point },
            (Syntax::Boolean(words), _) => Spelling::Boolean([false, true].map(|value| word_for(value, words))),
            _ => Spelling::AsWritten,
        };
        NativeSpelling { spelling, nulls: reader.nulls.clone() }
    }

    /// The text for a number or boolean as JSON writes it, unless the field reads that as it is.
    #[inline]
    pub fn respell(&self, bare: &[u8]) -> Option<String> {
        self.spelling.of(bare).filter(|_| !self.nulls.iter().any(|null| null.as_bytes() == bare))
    }
}

/// The usual word for a boolean if the field has it, and otherwise the first that the field has for it.
fn word_for(value: bool, words: &[(String, bool)]) -> String {
    let usual = value.to_string();
    let own = words.iter().filter(|word| word.1 == value).min_by_key(|(word, _)| *word != usual);
    own.map_or_else(|| usual.clone(), |(word, _)| word.clone())
}

/// How a field spells its values.
#[derive(Clone, Default)]
pub(super) enum Spelling {
    #[default]
    AsWritten,
    Integer {
        point: char,
    },
    Decimal {
        point: char,
    },
    Float {
        point: char,
    },
    /// The words for false and true.
    Boolean([String; 2]),
}

/// No decimal has a digit this far from its point, unless the digits stand in the number too.
const EXPONENT_LIMIT: usize = 400;

impl Spelling {
    /// The text for a number or boolean, where that is not its own.
    #[inline]
    pub(super) fn of(&self, bare: &[u8]) -> Option<String> {
        let has = |marks: &[u8]| bare.iter().any(|byte| marks.contains(byte));
        let number = || str::from_utf8(bare).expect("a number is ASCII");
        match (self, bare[0]) {
            (Spelling::Boolean(words), first @ (b'f' | b't')) => {
                Some(&words[usize::from(first == b't')]).filter(|word| word.as_bytes() != bare).cloned()
            }
            (_, b'f' | b't') => None,
            (&Spelling::Integer { point }, _) if has(b".eE") => {
                let (whole, fraction) = without_exponent(number())?;
                Some(if fraction.bytes().all(|digit| digit == b'0') {
                    whole
                } else {
                    format!("{whole}{point}{fraction}")
                })
            }
            (&Spelling::Decimal { point }, _) if has(b"eE") => {
                without_exponent(number()).map(|(whole, fraction)| format!("{whole}{point}{fraction}"))
            }
            (&(Spelling::Decimal { point } | Spelling::Float { point }), _) if point != '.' => {
                Some(number().replace('.', point.encode_utf8(&mut [0; 4])))
            }
            _ => None,
        }
    }
}

/// The sign and digits before a number's point, and the digits after it.
fn without_exponent(number: &str) -> Option<(String, String)> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (sign, mantissa) = mantissa.split_at(usize::from(mantissa.starts_with('-')));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent: isize = exponent.parse().ok()?;
    let shift = exponent.unsigned_abs();
    if shift > EXPONENT_LIMIT + mantissa.len() {
        return None;
    }
    let zeros = |digits: &str| "0".repeat(shift.saturating_sub(digits.len()));
    let (digits, point) = match exponent {
        0.. => ([whole, fraction, &zeros(fraction)].concat(), whole.len() + shift),
        _ => ([&zeros(whole), whole, fraction].concat(), whole.len().saturating_sub(shift)),
    };
    let whole = digits[..point].trim_start_matches('0');
    Some((format!("{sign}{whole:0>1}"), digits[point..].into()))
}

/// Appends what stands between a scanned string's quotes as UTF-8. False if U+FFFD had to stand in for some of it.
pub(super) fn unescape(mut raw: &[u8], encoding: Encoding, out: &mut Vec<u8>) -> bool {
    let (mut bad, mut paired) = (Vec::new(), true);
    loop {
        let plain = memchr::memchr(b'\\', raw).unwrap_or(raw.len());
        encoding.decode(&raw[..plain], out, &mut bad);
        raw = &raw[plain..];
        let (c, len) = match raw.get(1) {
            None => return paired && bad.is_empty(),
            Some(b'u') => {
                let units = raw.chunks(6).take(2).map_while(|escape| {
                    u16::from_str_radix(str::from_utf8(escape.strip_prefix(b"\\u")?).ok()?, 16).ok()
                });
                let c = char::decode_utf16(units).next().and_then(Result::ok);
                paired &= c.is_some();
                c.map_or((char::REPLACEMENT_CHARACTER, 6), |c| (c, 6 * c.len_utf16()))
            }
            Some(b'b') => ('\u{8}', 2),
            Some(b'f') => ('\u{C}', 2),
            Some(b'n') => ('\n', 2),
            Some(b'r') => ('\r', 2),
            Some(b't') => ('\t', 2),
            Some(&itself) => (itself.into(), 2),
        };
        out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
        raw = &raw[len..];
    }
}

/// A JSON string, with an escape for each character that the encoding lacks.
pub(super) fn quote(text: &str, encoding: Encoding) -> String {
    let mut quoted = String::new();
    for c in serde_json::Value::from(text).to_string().chars() {
        match encoding.encode(c.encode_utf8(&mut [0; 4])) {
            Ok(_) => quoted.push(c),
            Err(_) => c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(quoted, "\\u{unit:04x}")),
        }
    }
    quoted
}
