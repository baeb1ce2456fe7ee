//! A number as it is written, from which it can be told whether a column keeps all its digits.

/// No type of PostgreSQL's needs a larger exponent, and with one a number's plain spelling could be huge.
const LARGEST_EXPONENT: i64 = 1000;

/// The most digits that a `numeric` has before its point, and after it.
pub(super) const MOST_WHOLE_DIGITS: i64 = 131_072;
pub(super) const MOST_DECIMALS: i64 = 16_383;

#[derive(PartialEq, Eq)]
pub(super) struct Number {
    is_negative: bool,
    /// With no zero at either end. It is empty for zero.
    digits: String,
    /// The power of ten of the last digit.
    exponent: i64,
}

impl Number {
    /// Reads digits with perhaps a sign, a point and an exponent.
    pub(super) fn parse(text: &str) -> Result<Number, String> {
        let not_a_number = || "is not a number".to_owned();
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let exponent: i32 = exponent.parse().map_err(|_| not_a_number())?;
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        if all.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(not_a_number());
        }
        if i64::from(exponent).abs() > LARGEST_EXPONENT {
            return Err(OUT_OF_RANGE.into());
        }
        let trailing_zeros = all.len() - all.trim_end_matches('0').len();
        Ok(match all.trim_matches('0') {
            "" => Number { is_negative: false, digits: String::new(), exponent: 0 },
            digits => Number {
                is_negative: text.starts_with('-'),
                digits: digits.into(),
                exponent: i64::from(exponent) - fraction.len() as i64 + trailing_zeros as i64,
            },
        })
    }

    /// Checks that it has at most so many digits before its point, and so many after it. Either may be negative.
    pub(super) fn check_digits(&self, whole: i64, decimals: i64) -> Result<(), String> {
        match self.digits.len() as i64 {
            0 => Ok(()),
            _ if -self.exponent > decimals => Err(ROUNDED.into()),
            count if count + self.exponent > whole => Err(OUT_OF_RANGE.into()),
            _ => Ok(()),
        }
    }

    /// How many units of the last of so many decimals it is, if an integer of so many bytes holds that.
    pub(super) fn units(&self, decimals: i64, bytes: usize) -> Result<i64, String> {
        const MOST_DIGITS: i64 = 19;
        self.check_digits(MOST_DIGITS - decimals, decimals)?;
        let size = self.digits.parse().unwrap_or(0) * 10i128.pow((self.exponent + decimals) as u32);
        let units = i64::try_from(if self.is_negative { -size } else { size }).ok();
        units.filter(|&units| fits_bytes(units, bytes)).ok_or_else(|| OUT_OF_RANGE.into())
    }

    /// Checks that the nearest float, given in its shortest spelling, is this very number.
    pub(super) fn check_float(&self, nearest: &str) -> Result<(), String> {
        match Number::parse(nearest) {
            Ok(nearest) if nearest == *self => Ok(()),
            Ok(_) => Err(ROUNDED.into()),
            Err(_) => Err(OUT_OF_RANGE.into()),
        }
    }
}

/// Checks that a `numeric` can be made of a valid number as it is written, with all the zeros at its end.
pub(super) fn check_written_size(text: &str) -> Result<(), String> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let exponent = i64::from(exponent.parse::<i32>().map_err(|_| OUT_OF_RANGE)?);
    let decimals = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i64);
    match decimals - exponent {
        _ if exponent > MOST_WHOLE_DIGITS => Err(OUT_OF_RANGE.into()),
        ..=MOST_DECIMALS => Ok(()),
        _ => Err(format!("has more than {MOST_DECIMALS} decimals")),
    }
}

pub(super) const ROUNDED: &str = "would be rounded";
pub(super) const OUT_OF_RANGE: &str = "is out of range";

/// A number fits if all the bits that are left out repeat its sign.
pub(super) fn fits_bytes(number: i64, bytes: usize) -> bool {
    matches!(number >> (8 * bytes - 1), 0 | -1)
}
