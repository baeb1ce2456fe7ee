//! Spells whole columns of numbers and dates, many values at once.
//!
//! A *word* is eight bytes of text in a `u64`, with the first byte lowest, and with gaps where it has no character.

use crate::value::civil::{self, DAY_RANGE};
use crate::value::spell::{ZEROS, eight_digits};
use crate::vector::{first_bytes, lanes, tuned};

/// Lists that each have one word for each row. A row's text is its word from the first list, then from the second,
/// and so on.
pub(super) type WordColumns = Vec<Vec<u64>>;

const TEN_TO_THE_8: u64 = 100_000_000;
/// A magnitude below these fits one word or two, and leaves the first byte for a sign.
const ONE_WORD_LIMIT: u64 = 10u64.pow(7);
const TWO_WORD_LIMIT: u64 = 10u64.pow(15);
/// The decimals must fit one word together with the point.
const MAX_SCALE: u32 = 7;

// Marks for `without_leading_zeros`.
const NO_DIGIT: u64 = 0;
const FIRST_DIGIT: u64 = 1;

/// Spells numbers whose last `scale` digits are decimals. `None` if any has more than 15 digits or 7 decimals.
pub(super) fn numbers(values: &[i64], scale: u32) -> Option<WordColumns> {
    let largest = tuned(
        #[inline(always)]
        || values.iter().fold(0, |largest, value| value.unsigned_abs().max(largest)),
    );
    if largest >= TWO_WORD_LIMIT || scale > MAX_SCALE {
        return None;
    }
    // The last digit before the point is written even if it is zero.
    let units_digit = FIRST_DIGIT << (8 * (7 - scale));
    let mut words = if largest < ONE_WORD_LIMIT && scale < MAX_SCALE {
        in_one_word(values, units_digit)
    } else {
        in_two_words(values, units_digit)
    };
    if scale > 0 {
        insert_point(&mut words, scale);
    }
    Some(words)
}

fn in_one_word(values: &[i64], units_digit: u64) -> WordColumns {
    vec![lanes(
        values.iter(),
        #[inline(always)]
        move |&value| with_sign(without_leading_zeros(eight_digits(value.unsigned_abs()), units_digit), value),
    )]
}

fn in_two_words(values: &[i64], units_digit: u64) -> WordColumns {
    let highs = lanes(
        values.iter(),
        #[inline(always)]
        |value| high_digits(value.unsigned_abs()),
    );
    let high_words = lanes(
        values.iter().zip(&highs),
        #[inline(always)]
        move |(&value, &high)| with_sign(without_leading_zeros(eight_digits(high), NO_DIGIT), value),
    );
    let low_words = lanes(
        values.iter().zip(&highs),
        #[inline(always)]
        move |(&value, &high)| {
            let low = value.unsigned_abs() - u64::from(high as u32) * TEN_TO_THE_8;
            without_leading_zeros(eight_digits(low), if high > 0 { FIRST_DIGIT } else { units_digit })
        },
    );
    vec![high_words, low_words]
}

/// Splits each row's last word in two: the digits before the point, and the point with the decimals.
fn insert_point(words: &mut WordColumns, scale: u32) {
    let last = words.pop().expect("there is a word");
    words.push(lanes(last.iter(), move |word| word | !first_bytes(8 - scale)));
    words.push(lanes(last.iter(), move |word| {
        let decimals = word >> (64 - 8 * scale);
        decimals << 8 | u64::from(b'.') | !first_bytes(scale + 1)
    }));
}

/// Puts a minus in the word's first byte if `value` is negative.
#[inline(always)]
fn with_sign(word: u64, value: i64) -> u64 {
    if value < 0 { word & !0xFF | u64::from(b'-') } else { word }
}

/// A number below 10^15, divided by 10^8 and rounded down.
/// Vector instructions cannot divide integers, so this uses floats, which are exact enough.
#[inline(always)]
fn high_digits(magnitude: u64) -> u64 {
    // The floats from this one to its double are the whole numbers, and their low bits count up from it. So setting
    // those bits turns an integer into a float, and adding to it rounds a float and turns it into an integer.
    const TWO_TO_THE_52: f64 = (1u64 << 52) as f64;
    // Subtracting just under half the divisor turns rounding to the nearest into rounding down.
    const NEARLY_HALF_DIVISOR: f64 = 49_999_999.5;
    let magnitude = f64::from_bits(magnitude | TWO_TO_THE_52.to_bits()) - TWO_TO_THE_52;
    ((magnitude - NEARLY_HALF_DIVISOR) * 1e-8 + 1.5 * TWO_TO_THE_52).to_bits() % (1 << 32)
}

/// Turns eight digits from 0 to 9 into text, with gaps for the leading zeros.
/// `always_written` has a 1 in the byte of a digit from which on zeros are written too.
#[inline(always)]
fn without_leading_zeros(digits: u64, always_written: u64) -> u64 {
    let non_zero = digits.wrapping_add(0x7F7F_7F7F_7F7F_7F7F) >> 7 & 0x0101_0101_0101_0101;
    let written = non_zero | always_written;
    // Setting all bits below the lowest one of `written` makes gaps of the bytes before it.
    digits | ZEROS | (written.wrapping_sub(1) & !written)
}

/// Spells each date in two words: `yyyy-MM-` and `dd`.
pub(super) fn dates(values: &[i32]) -> WordColumns {
    let numbers = lanes(
        values.iter(),
        #[inline(always)]
        |&days| {
            // A null row may hold any number.
            let (year, month, day) = civil::date(days.clamp(*DAY_RANGE.start(), *DAY_RANGE.end()));
            year * 10_000 + month * 100 + day
        },
    );
    let digits = lanes(
        numbers.iter(),
        #[inline(always)]
        |&number| eight_digits(number.into()),
    );
    let years_and_months = lanes(digits.iter(), |digits| {
        let year = digits & 0xFFFF_FFFF;
        let month = digits & 0xFFFF << 32;
        year | month << 8 | u64::from_le_bytes(*b"0000-00-")
    });
    let days = lanes(digits.iter(), |digits| digits >> 48 | ZEROS | !first_bytes(2));
    vec![years_and_months, days]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Value;
    use crate::vector::GAP;

    fn text(words: &[Vec<u64>], row: usize) -> String {
        words.iter().flat_map(|words| words[row].to_le_bytes()).filter(|&byte| byte != GAP).map(char::from).collect()
    }

    #[test]
    fn numbers_at_every_edge_are_spelled_as_one_by_one() {
        for digits in 0..=15 {
            let near = |power| {
                [1, 2, 5, 9].map(|lead| lead * 10i64.pow(power)).into_iter().flat_map(|n| [n - 1, n, n + 1, -n, 1 - n])
            };
            let values: Vec<i64> = (0..digits).flat_map(near).chain([10i64.pow(digits) - 1]).collect();
            for scale in 0..=7 {
                let words = numbers(&values, scale).unwrap();
                for (row, &value) in values.iter().enumerate() {
                    assert_eq!(text(&words, row), Value::Decimal(value.into(), scale as u8).to_string());
                }
            }
        }
        assert!(numbers(&[10i64.pow(15)], 0).is_none() && numbers(&[i64::MIN], 0).is_none());
    }

    #[test]
    fn dates_are_spelled_as_one_by_one() {
        let days: Vec<i32> = DAY_RANGE.step_by(97).chain([*DAY_RANGE.end()]).collect();
        let words = dates(&days);
        days.iter().enumerate().for_each(|(row, &day)| assert_eq!(text(&words, row), Value::Date(day).to_string()));
    }
}
