//! Reads every spelling of a number. The column kernels read the common spellings faster, and leave the rest to this.

use crate::problem::Invalid;

/// Powers of ten up to 38 digits.
pub const TENS: [i128; 39] = {
    let mut tens = [1; 39];
    let mut power = 1;
    while power < tens.len() {
        tens[power] = tens[power - 1] * 10;
        power += 1;
    }
    tens
};

#[derive(Clone, Debug)]
pub struct NumberSyntax {
    pub point: char,
    pub thousands: Option<char>,
    /// Whether a decimal that is written without a separator has `scale` decimals, so that 1250 is 12.50.
    pub implied: bool,
    pub round: bool,
}

/// A number's digits on both sides of its separator. `whole` may still hold its thousands separators.
struct Digits<'a> {
    whole: &'a str,
    fraction: Option<&'a str>,
}

impl NumberSyntax {
    /// The spelling of outputs and of SQL.
    pub const PLAIN: NumberSyntax = NumberSyntax { point: '.', thousands: None, implied: false, round: false };

    pub fn integer(&self, text: &str) -> Result<i64, Invalid> {
        let (negative, text) = split_sign(text);
        let digits = self.digits(text)?;
        if digits.fraction.is_some() {
            return Err(Invalid::Spelling);
        }
        let magnitude = append(0, digits.whole)?;
        i64::try_from(if negative { -magnitude } else { magnitude }).map_err(|_| Invalid::Overflow)
    }

    pub fn decimal(&self, text: &str, precision: u8, scale: u8) -> Result<i128, Invalid> {
        let (negative, text) = split_sign(text);
        let digits = self.digits(text)?;
        let mut magnitude = append(0, digits.whole)?;
        if digits.fraction.is_some() || !self.implied {
            let fraction = digits.fraction.unwrap_or_default();
            let (kept, surplus) = fraction.split_at(fraction.len().min(scale.into()));
            if !self.round && surplus.bytes().any(|digit| digit != b'0') {
                return Err(Invalid::Decimals);
            }
            let rounds_up = surplus.bytes().next().is_some_and(|digit| digit >= b'5');
            magnitude = append(magnitude, kept)?
                .checked_mul(TENS[usize::from(scale) - kept.len()])
                .and_then(|magnitude| magnitude.checked_add(rounds_up.into()))
                .ok_or(Invalid::Overflow)?;
        }
        if magnitude >= TENS[usize::from(precision)] {
            return Err(Invalid::Overflow);
        }
        Ok(if negative { -magnitude } else { magnitude })
    }

    pub fn float(&self, text: &str) -> Result<f64, Invalid> {
        let (negative, text) = split_sign(text);
        let (mantissa, exponent) = text.split_once(['e', 'E', 'd', 'D']).unwrap_or((text, "0"));
        let digits = self.digits(mantissa)?;
        let mut plain: String = digits.whole.chars().filter(char::is_ascii_digit).collect();
        plain.extend([".", digits.fraction.unwrap_or_default(), "e", exponent]);
        let magnitude: f64 = plain.parse().map_err(|_| Invalid::Spelling)?;
        if magnitude.is_infinite() || (magnitude == 0.0 && mantissa.bytes().any(|digit| matches!(digit, b'1'..=b'9'))) {
            return Err(Invalid::Overflow);
        }
        Ok(if negative { -magnitude } else { magnitude })
    }

    fn digits<'a>(&self, text: &'a str) -> Result<Digits<'a>, Invalid> {
        let (whole, fraction) = text.split_once(self.point).map_or((text, None), |(a, b)| (a, Some(b)));
        let plain = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        let grouped = |separator: char| {
            let fits = |(index, group): (usize, &str)| {
                plain(group) && if index == 0 { (1..=3).contains(&group.len()) } else { group.len() == 3 }
            };
            whole.split(separator).enumerate().all(fits)
        };
        let has_digit = text.bytes().any(|byte| byte.is_ascii_digit());
        if has_digit && fraction.is_none_or(plain) && (plain(whole) || self.thousands.is_some_and(grouped)) {
            Ok(Digits { whole, fraction })
        } else if has_digit && text.chars().all(|c| c.is_ascii_digit() || ".,' \u{A0}\u{202F}".contains(c)) {
            Err(Invalid::Separator)
        } else {
            Err(Invalid::Spelling)
        }
    }
}

/// Whether the number is negative, and the rest of it.
fn split_sign(text: &str) -> (bool, &str) {
    if let Some(inner) = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
        (true, inner.trim_matches(' '))
    } else if let Some(rest) = text.strip_prefix(['-', '+']) {
        (text.starts_with('-'), rest.trim_start_matches(' '))
    } else {
        (text.ends_with('-'), text.strip_suffix(['-', '+']).unwrap_or(text))
    }
}

/// Appends the digits in `text` to those of `magnitude`.
fn append(magnitude: i128, text: &str) -> Result<i128, Invalid> {
    text.bytes().filter(u8::is_ascii_digit).try_fold(magnitude, |magnitude, digit| {
        magnitude
            .checked_mul(10)
            .and_then(|magnitude| magnitude.checked_add((digit - b'0').into()))
            .ok_or(Invalid::Overflow)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const GROUPED: NumberSyntax = NumberSyntax { thousands: Some(','), ..NumberSyntax::PLAIN };

    #[test]
    fn a_number_has_one_sign_and_no_gap() {
        for bad in ["-", "()", "-5-", "(-5)", "+-5", "7 01", "12abc", "5 -", "1e3", "1.0", "٣"] {
            assert!(GROUPED.integer(bad).is_err(), "{bad}");
        }
        assert_eq!(["-  5", "5-", "( 5)", "+5", "5+"].map(|text| GROUPED.integer(text)), [-5, -5, -5, 5, 5].map(Ok));
    }

    #[test]
    fn thousands_stand_only_in_their_places() {
        assert_eq!(GROUPED.decimal("1,234,567.5", 12, 2), Ok(123_456_750));
        for bad in ["1,5", ",123", "1234,567", "1,234,", "1.234,5"] {
            assert_eq!(GROUPED.decimal(bad, 12, 2), Err(Invalid::Separator), "{bad}");
        }
    }

    #[test]
    fn a_decimal_holds_38_digits_and_no_more() {
        let rounding = NumberSyntax { round: true, ..NumberSyntax::PLAIN };
        let nines = "9".repeat(38);
        assert_eq!(rounding.decimal(&format!("000{nines}.4"), 38, 0), Ok(TENS[38] - 1));
        assert_eq!(rounding.decimal(&format!("{nines}.5"), 38, 0), Err(Invalid::Overflow));
        assert_eq!(rounding.decimal(&nines, 38, 2), Err(Invalid::Overflow));
    }

    #[test]
    fn a_float_is_never_rounded_to_infinity_or_zero() {
        assert_eq!(
            ["1.5D-1", ".5e+1", "2.-", "0e-999"].map(|text| GROUPED.float(text)),
            [0.15, 5.0, -2.0, 0.0].map(Ok)
        );
        for bad in ["1e999", "1e-999", "inf", "NaN", "1e", "e1", "1e1.5"] {
            assert!(GROUPED.float(bad).is_err(), "{bad}");
        }
    }
}
