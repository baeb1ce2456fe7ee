//! Intervals. The server reads them, but it rounds a fraction of a unit as it does so, which only the text can show.

use std::borrow::Cow;

use flatmill_core::value::civil::{MICROS_PER_DAY, MICROS_PER_SECOND};

use super::number::{Number, ROUNDED};

/// How the names of units start, and how many months or microseconds each has. The first that fits counts.
const UNITS: [(&str, i64); 14] = [
    ("u", 1),
    ("mic", 1),
    ("ms", 1000),
    ("millis", 1000),
    ("mil", 12_000),
    ("c", 1200),
    ("dec", 120),
    ("y", 12),
    ("mo", 30 * MICROS_PER_DAY),
    ("w", 7 * MICROS_PER_DAY),
    ("d", MICROS_PER_DAY),
    ("h", 3600 * MICROS_PER_SECOND),
    ("m", 60 * MICROS_PER_SECOND),
    ("s", MICROS_PER_SECOND),
];
/// The units of a type such as `interval day to hour`, the finest first, each with its bit in the type's modifier.
const FIELDS: [(&str, i32); 6] =
    [("second", 28), ("minute", 27), ("hour", 26), ("day", 19), ("month", 17), ("year", 18)];
/// The server reads the numbers of ISO 8601 as floats, which keep so many digits.
const FLOAT_DIGITS: usize = 15;

/// The text to send. A bare number counts the type's finest unit, which is added so that a cast reads it as COPY does.
pub(super) fn fit(text: &str, modifier: i32) -> Result<Cow<'_, str>, String> {
    let finest = FIELDS.iter().find(|(_, bit)| modifier >> bit & 1 == 1).filter(|_| Number::parse(text).is_ok());
    let text = finest.map_or(text.into(), |(unit, _)| Cow::from(format!("{text} {unit}")));
    check_fractions(&text.to_ascii_lowercase())?;
    Ok(text)
}

/// A fraction of a year or more must be whole months, and any other whole microseconds.
fn check_fractions(text: &str) -> Result<(), String> {
    let is_iso = text.starts_with('p');
    if is_iso && text.contains(['e', 'x']) {
        return Err("is not an ISO 8601 duration".into());
    }
    for (point, _) in text.match_indices('.') {
        let (before, after) = (&text[..point], &text[point + 1..]);
        let rest = after.trim_start_matches(|c: char| c.is_ascii_digit());
        let fraction = after[..after.len() - rest.len()].trim_end_matches('0');
        let whole_digits = before.bytes().rev().take_while(u8::is_ascii_digit).count();
        let word = if is_iso { rest } else { rest.trim_start_matches(|c: char| !c.is_ascii_alphanumeric()) };
        // With no unit, a number counts seconds or more, but in the date of ISO 8601 it may count years.
        let usual = if is_iso && !before.contains('t') { 12 } else { MICROS_PER_SECOND };
        let unit = UNITS.iter().find(|(start, _)| word.starts_with(start)).map_or(usual, |&(_, size)| size);
        let is_exact = fraction.len() + if is_iso { whole_digits } else { 0 } <= FLOAT_DIGITS
            && fraction.parse::<i128>().unwrap_or(0) * i128::from(unit) % 10i128.pow(fraction.len() as u32) == 0;
        if !is_exact {
            return Err(ROUNDED.into());
        }
    }
    Ok(())
}
