//! Spells whole columns of numbers and dates, many at once, as words with gaps.

use crate::value::civil::{self, DAY_RANGE};
use crate::value::spell::{ZEROS, eight_digits};
use crate::vector::{first_bytes, lanes, tuned};

const E8: u64 = 100_000_000;
/// The unit of a float's last place, at which adding rounds to a whole number.
const WHOLE: f64 = (1u64 << 52) as f64;

/// The words of each row's number in turn, where `scale` of its digits are decimals. `None` past 15 digits or 7 decimals.
pub(super) fn numbers(values: &[i64], scale: u32) -> Option<Vec<Vec<u64>>> {
    let largest = tuned(
        #[inline(always)]
        || values.iter().fold(0, |largest, value| value.unsigned_abs().max(largest)),
    );
    if largest >= E8 * E8 / 10 || scale > 7 {
        return None;
    }
    // The units are written even if they are zero.
    let units = 1 << (8 * (7 - scale));
    let signed = |word: u64, value: i64| if value < 0 { word & !0xFF | u64::from(b'-') } else { word };
    let mut words = if largest < E8 / 10 && scale < 7 {
        vec![lanes(
            values.iter(),
            #[inline(always)]
            move |&value| signed(unpadded(eight_digits(value.unsigned_abs()), units), value),
        )]
    } else {
        let highs = lanes(
            values.iter(),
            #[inline(always)]
            |value| upper_digits(value.unsigned_abs()),
        );
        let both = || values.iter().zip(&highs);
        vec![
            lanes(
                both(),
                #[inline(always)]
                move |(&value, &high)| signed(unpadded(eight_digits(high), 0), value),
            ),
            lanes(
                both(),
                #[inline(always)]
                move |(&value, &high)| {
                    unpadded(
                        eight_digits(value.unsigned_abs() - u64::from(high as u32) * E8),
                        if high > 0 { 1 } else { units },
                    )
                },
            ),
        ]
    };
    if scale > 0 {
        let low = words.pop().expect("there is a word");
        words.push(lanes(low.iter(), move |word| word | !first_bytes(8 - scale)));
        words.push(lanes(low.iter(), move |word| {
            word >> (64 - 8 * scale) << 8 | u64::from(b'.') | !first_bytes(scale + 1)
        }));
    }
    Some(words)
}

/// A number below 10^15, divided by 10^8. Vectors can do that only in floats, which are exact enough.
#[inline(always)]
fn upper_digits(size: u64) -> u64 {
    let size = f64::from_bits(size | WHOLE.to_bits()) - WHOLE;
    ((size - 49_999_999.5) * 1e-8 + 1.5 * WHOLE).to_bits() % (1 << 32)
}

/// Digits as text, with gaps for the zeros before the first digit that is not zero or is marked.
#[inline(always)]
fn unpadded(digits: u64, mark: u64) -> u64 {
    let solid = (digits.wrapping_add(0x7F7F_7F7F_7F7F_7F7F) >> 7 & 0x0101_0101_0101_0101) | mark;
    digits | ZEROS | (solid.wrapping_sub(1) & !solid)
}

/// Each date in two words: `yyyy-MM-` and `dd`.
pub(super) fn dates(values: &[i32]) -> Vec<Vec<u64>> {
    let numbers = lanes(
        values.iter(),
        #[inline(always)]
        |&days| {
            let (year, month, day) = civil::date(days.clamp(*DAY_RANGE.start(), *DAY_RANGE.end()));
            year * 10_000 + month * 100 + day
        },
    );
    let digits = lanes(
        numbers.iter(),
        #[inline(always)]
        |&number| eight_digits(number.into()),
    );
    vec![
        lanes(digits.iter(), |digits| {
            digits & 0xFFFF_FFFF | (digits & 0xFFFF << 32) << 8 | u64::from_le_bytes(*b"0000-00-")
        }),
        lanes(digits.iter(), |digits| digits >> 48 | ZEROS | !0xFFFF),
    ]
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
