//! A value's spelling in text outputs, written a word at a time and with few branches.

use std::fmt;

use super::civil::{self, MICROS_PER_DAY, MICROS_PER_SECOND};
use super::types::Value;

/// How many bytes past the end of its text a [`SpellingCursor`] may overwrite.
const OVERRUN: usize = 8;
/// The most bytes in the spelling of a number, date or time.
const WIDEST: usize = 42;

/// OR-ing this into a word of digits from 0 to 9 turns them into ASCII.
pub(crate) const ZEROS: u64 = u64::from_le_bytes(*b"00000000");
const E8: u64 = 100_000_000;

/// Writes spellings into a buffer from `at` on. The buffer has room for them, and for [`OVERRUN`] bytes more.
struct SpellingCursor<'a> {
    pub buffer: &'a mut [u8],
    pub at: usize,
}

impl SpellingCursor<'_> {
    /// Writes all of `bytes` and keeps the first `keep`: a copy of fixed size needs no branch.
    #[inline(always)]
    pub(crate) fn put<const N: usize>(&mut self, bytes: [u8; N], keep: usize) {
        self.buffer[self.at..self.at + N].copy_from_slice(&bytes);
        self.at += keep;
    }

    #[inline(always)]
    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        self.buffer[self.at..self.at + bytes.len()].copy_from_slice(bytes);
        self.at += bytes.len();
    }

    #[inline(always)]
    pub(crate) fn integer(&mut self, n: i64) {
        if n.unsigned_abs() >= E8 {
            return self.decimal(n.into(), 0);
        }
        self.put(*b"-", usize::from(n < 0));
        let digits = eight_digits(n.unsigned_abs());
        let padding = (digits | 1 << 56).trailing_zeros() as usize / 8;
        self.put(((digits | ZEROS) >> (8 * padding)).to_le_bytes(), 8 - padding);
    }

    #[inline(always)]
    pub(crate) fn decimal(&mut self, n: i128, scale: u8) {
        self.put(*b"-", usize::from(n < 0));
        let n = n.unsigned_abs();
        let scale = usize::from(scale);
        if n >= u128::from(E8 * E8) || scale > 8 {
            self.at += long_decimal(n, scale, &mut self.buffer[self.at..]);
            return;
        }
        let high = eight_digits(n as u64 / E8);
        let low = eight_digits(n as u64 % E8);
        // Leading zeros are counted as the trailing zero bytes of a word. A bit in the units digit stops the count
        // there, so that this digit is written even if it is zero.
        let units = 1u128 << (8 * (15 - scale));
        let high_padding = (high | units as u64).trailing_zeros() / 8;
        self.put((high | ZEROS).wrapping_shr(8 * high_padding).to_le_bytes(), 8 - high_padding as usize);
        let low_marks = low | (units >> 64) as u64 | u64::from(high_padding < 8);
        let low_padding = low_marks.trailing_zeros() / 8;
        self.put((low | ZEROS).wrapping_shr(8 * low_padding).to_le_bytes(), 8 - low_padding as usize - scale);
        if scale > 0 {
            self.put(*b".", 1);
            self.put(((low | ZEROS) >> (64 - 8 * scale)).to_le_bytes(), scale);
        }
    }

    #[inline(always)]
    pub(crate) fn float(&mut self, x: f64) {
        self.bytes(zmij::Buffer::new().format_finite(x).as_bytes());
    }

    #[inline(always)]
    pub(crate) fn boolean(&mut self, b: bool) {
        self.put([*b"false   ", *b"true    "][usize::from(b)], 5 - usize::from(b));
    }

    #[inline(always)]
    pub(crate) fn date(&mut self, days: i32) {
        let (year, month, day) = civil::date(days);
        let head = two_digits(year / 100) | two_digits(year % 100) << 16 | two_digits(month) << 40;
        self.put((head | u64::from_le_bytes(*b"0000-00-")).to_le_bytes(), 8);
        self.put(((two_digits(day) | ZEROS) as u16).to_le_bytes(), 2);
    }

    #[inline(always)]
    pub(crate) fn time(&mut self, micros: i64) {
        let seconds = (micros / MICROS_PER_SECOND) as u32;
        let fraction = (micros % MICROS_PER_SECOND) as u64;
        let clock = two_digits(seconds / 3600) | two_digits(seconds / 60 % 60) << 24 | two_digits(seconds % 60) << 48;
        self.put((clock | u64::from_le_bytes(*b"00:00:00")).to_le_bytes(), 8);
        if fraction != 0 {
            self.put(*b".", 1);
            self.put(
                ((eight_digits(fraction) | ZEROS) >> 16).to_le_bytes(),
                if fraction.is_multiple_of(1000) { 3 } else { 6 },
            );
        }
    }

    #[inline(always)]
    pub(crate) fn datetime(&mut self, micros: i64) {
        self.date(micros.div_euclid(MICROS_PER_DAY) as i32);
        self.put(*b" ", 1);
        self.time(micros.rem_euclid(MICROS_PER_DAY));
    }
}

/// The two digits of a number below 100, one in each byte, with the first digit in the lowest byte.
#[inline(always)]
fn two_digits(n: u32) -> u64 {
    const PAIRS: [u16; 128] = {
        let mut pairs = [0; 128];
        let mut n = 0;
        while n < 100 {
            pairs[n as usize] = (n / 10) | (n % 10) << 8;
            n += 1;
        }
        pairs
    };
    PAIRS[n as usize % 128].into()
}

/// The eight digits of a number below 10^8, one in each byte, with the first digit in the lowest byte.
///
/// The number is split into two groups of four digits, then four of two, then eight of one. Each split divides all the
/// groups with one multiplication.
#[inline(always)]
pub(crate) fn eight_digits(n: u64) -> u64 {
    let high = (u64::from(n as u32) * 3_518_437_209) >> 45;
    let fours = (n << 32) - high * ((10_000 << 32) - 1);
    let high = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = (fours << 16) - high * ((100 << 16) - 1);
    let high = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    (twos << 8) - high * ((10 << 8) - 1)
}

/// Spells any unsigned decimal at the start of `buffer`, and gives its length.
#[inline(never)]
fn long_decimal(mut n: u128, scale: usize, buffer: &mut [u8]) -> usize {
    let count = (n.max(1).ilog10() as usize).max(scale) + 1;
    let mut digits = [b'0'; 40];
    for group in digits.rchunks_exact_mut(8).take(count.div_ceil(8)) {
        let rest = n / u128::from(E8);
        group.copy_from_slice(&(eight_digits((n - rest * u128::from(E8)) as u64) | ZEROS).to_le_bytes());
        n = rest;
    }
    let (whole, fraction) = digits[digits.len() - count..].split_at(count - scale);
    let mut cursor = SpellingCursor { buffer, at: 0 };
    cursor.bytes(whole);
    cursor.put(*b".", usize::from(scale > 0));
    cursor.bytes(fraction);
    cursor.at
}

/// The spelling of text outputs. Null is empty.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.spell(&mut text);
        f.pad(&String::from_utf8_lossy(&text))
    }
}

impl Value<'_> {
    /// Appends the spelling of text outputs.
    #[inline]
    pub fn spell(&self, out: &mut Vec<u8>) {
        let mut cursor = SpellingCursor { buffer: &mut [0; WIDEST + OVERRUN], at: 0 };
        match *self {
            Value::Null => {}
            Value::Text(ref text) => out.extend_from_slice(text.as_bytes()),
            Value::Integer(n) => cursor.integer(n),
            Value::Decimal(n, scale) => cursor.decimal(n, scale),
            Value::Float(x) => cursor.float(x),
            Value::Boolean(b) => cursor.boolean(b),
            Value::Date(days) => cursor.date(days),
            Value::Time(micros) => cursor.time(micros),
            Value::DateTime(micros) => cursor.datetime(micros),
        }
        out.extend_from_slice(&cursor.buffer[..cursor.at]);
    }

    /// The spelling of JSON outputs.
    pub fn json(&self) -> String {
        match self {
            Value::Null => "null".into(),
            Value::Text(text) => serde_json::Value::from(&**text).to_string(),
            Value::Date(_) | Value::Time(_) | Value::DateTime(_) => format!("\"{self}\""),
            _ => self.to_string(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edge_values_are_spelled_exactly() {
        for (value, text, json) in [
            (Value::Null, "", "null"),
            (Value::Text("é\"\n\u{1}".into()), "é\"\n\u{1}", r#""é\"\n\u0001""#),
            (Value::Integer(i64::MIN), "-9223372036854775808", "-9223372036854775808"),
            (Value::Decimal(0, 2), "0.00", "0.00"),
            (Value::Decimal(-5, 3), "-0.005", "-0.005"),
            (Value::Float(2.0), "2.0", "2.0"),
            (Value::Float(-f64::MIN_POSITIVE), "-2.2250738585072014e-308", "-2.2250738585072014e-308"),
            (Value::Boolean(false), "false", "false"),
            (Value::Date(-719_162), "0001-01-01", "\"0001-01-01\""),
            (Value::Date(2_932_896), "9999-12-31", "\"9999-12-31\""),
            (Value::Time(34_200_000_000), "09:30:00", "\"09:30:00\""),
            (Value::Time(50_000), "00:00:00.050", "\"00:00:00.050\""),
            (Value::DateTime(-1), "1969-12-31 23:59:59.999999", "\"1969-12-31 23:59:59.999999\""),
        ] {
            assert_eq!((value.to_string().as_str(), value.json().as_str()), (text, json));
        }
    }

    #[test]
    fn numbers_of_every_length_and_scale_agree_with_the_standard_library() {
        let near = |power: i128| [power - 1, power, power + 1, power / 81 * 10];
        for n in (0..=38).map(|exponent| 10i128.pow(exponent)).flat_map(near).flat_map(|n| [n, -n]) {
            for scale in (0..=38).chain([38]) {
                let mut expected = format!("{:01$}", n.abs(), scale + 1);
                if scale > 0 {
                    expected.insert(expected.len() - scale, '.');
                }
                let sign = if n < 0 { "-" } else { "" };
                assert_eq!(Value::Decimal(n, scale as u8).to_string(), format!("{sign}{expected}"));
            }
            assert_eq!(Value::Integer(n as i64).to_string(), (n as i64).to_string());
        }
        for n in (0..10_000).map(|half| half * 10_001) {
            assert_eq!(Value::Integer(n).to_string(), n.to_string());
        }
    }
}
