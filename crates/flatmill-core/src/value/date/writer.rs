//! Writes a date, time or datetime by a pattern, in English and in UTC.

use pure_rust_locales::en_US::LC_TIME::{ABDAY, ABMON, AM_PM, DAY, MON};

use super::check::Letters;
use super::pattern::{self, Field, Run, Token};
use crate::value::Type;
use crate::value::civil::{self, MICROS_PER_DAY, MICROS_PER_SECOND};

#[derive(Clone, Debug)]
pub struct DateWriter {
    kind: Type,
    tokens: Vec<Token>,
}

impl DateWriter {
    /// `kind` is a date, time or datetime. The error quotes the pattern and names the fix.
    pub fn new(kind: Type, pattern: &str) -> Result<DateWriter, String> {
        let error = |problem: String| pattern::complaint(pattern, &problem);
        let tokens = pattern::tokens(pattern).map_err(error)?;
        Letters::of(&tokens).check_for_writing(kind).map_err(error)?;
        Ok(DateWriter { kind, tokens })
    }

    /// Appends `value`: days for a date, else microseconds.
    pub fn write(&self, value: i64, out: &mut Vec<u8>) {
        let (days, time) = match self.kind {
            Type::Date => (value as i32, 0),
            _ => (value.div_euclid(MICROS_PER_DAY) as i32, value.rem_euclid(MICROS_PER_DAY)),
        };
        let (year, month, day) = civil::date(days);
        let (seconds, micros) = ((time / MICROS_PER_SECOND) as u32, (time % MICROS_PER_SECOND) as u32);
        let hour = seconds / 3600;
        for token in &self.tokens {
            let Run { field, letter, count } = match token {
                Token::Run(run) => *run,
                Token::Text(text) => {
                    out.extend_from_slice(text.as_bytes());
                    continue;
                }
            };
            let name = |short: &[&'static str], full: &[&'static str], at: u32| {
                (if count == 4 { full } else { short })[at as usize].as_bytes()
            };
            match field {
                Field::Year => push_number(if count == 2 { year % 100 } else { year }, count, out),
                Field::Month if count <= 2 => push_number(month, count, out),
                Field::Month => out.extend_from_slice(name(ABMON, MON, month - 1)),
                Field::Day => push_number(day, count, out),
                Field::DayOfYear => {
                    push_number((days - civil::days(year, 1, 1).unwrap_or(days) + 1) as u32, count, out)
                }
                Field::Hour => push_number(hour, count, out),
                Field::ClockHour => push_number((hour + 11) % 12 + 1, count, out),
                Field::Minute => push_number(seconds / 60 % 60, count, out),
                Field::Second => push_number(seconds % 60, count, out),
                Field::Fraction => push_number(micros * 1000 / 10u32.pow(9 - count as u32), count, out),
                Field::HalfDay => out.extend_from_slice(AM_PM[hour as usize / 12].as_bytes()),
                Field::Weekday => out.extend_from_slice(name(ABDAY, DAY, civil::weekday(days))),
                Field::Zone => out.extend_from_slice(if letter == 'X' { b"Z" } else { b"+0000" }),
            }
        }
    }
}

/// Appends `number` with zeros before it, to at least `width` digits.
fn push_number(mut number: u32, width: usize, out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + width.max(number.checked_ilog10().unwrap_or(0) as usize + 1), b'0');
    for digit in out[start..].iter_mut().rev() {
        *digit += (number % 10) as u8;
        number /= 10;
    }
}
