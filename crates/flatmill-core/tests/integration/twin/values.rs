//! A cell's text as a value, by plain work on strings.

use flatmill_core::value::Value;
use jiff::civil::{Date, Time, date};

use super::job::{Field, Type};

pub(super) const SPACES: [char; 2] = [' ', '\0'];
const MICROS_PER_DAY: i64 = 86_400_000_000;

pub(super) fn trim<'a>(field: &Field, cell: &'a str) -> &'a str {
    let spaces = |text: &'a str| if field.keep_spaces { text } else { text.trim_matches(SPACES) };
    let protected = |c: char| match field.kind {
        Type::Text => false,
        kind => c.is_ascii_digit() || (kind.is_number() && ("+-()".contains(c) || c == field.point)),
    };
    let takes = |side: &str, c: char| (field.trim.contains(c) || side.contains(c)) && !protected(c);
    let text = spaces(cell).trim_start_matches(|c| takes(field.trim_start, c));
    spaces(text.trim_end_matches(|c| takes(field.trim_end, c)))
}

/// How a date or time that does not exist, or has text after it, is read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dates {
    Strict,
    /// As under `read_possible`.
    Lenient,
}

/// `None` if the cell is invalid.
pub(super) fn read(field: &Field, cell: &str, dates: Dates) -> Option<Value<'static>> {
    let text = trim(field, cell);
    if text.is_empty() || field.null.iter().any(|null| trim(field, null) == text) {
        return Some(Value::Null);
    }
    match field.kind {
        Type::Text => Some(Value::Text(text.to_owned().into())),
        Type::Boolean => match text.to_lowercase().as_str() {
            "true" | "t" | "yes" | "y" | "1" => Some(Value::Boolean(true)),
            "false" | "f" | "no" | "n" | "0" => Some(Value::Boolean(false)),
            _ => None,
        },
        Type::Date(format) => date_and_time(format, text, dates).map(|(days, _)| Value::Date(days)),
        Type::Time(format) => date_and_time(format, text, dates).map(|(_, micros)| Value::Time(micros)),
        Type::DateTime(format) => date_and_time(format, text, dates)
            .map(|(days, micros)| Value::DateTime(i64::from(days) * MICROS_PER_DAY + micros)),
        _ => number(field, text),
    }
}

fn is_digits(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_digit())
}

fn number(field: &Field, text: &str) -> Option<Value<'static>> {
    let (sign, body) = if let Some(inner) = text.strip_prefix('(').and_then(|text| text.strip_suffix(')')) {
        ("-", inner.trim_matches(' '))
    } else if let Some(rest) = text.strip_prefix(['+', '-']) {
        (&text[..1], rest.trim_start_matches(' '))
    } else if let Some(rest) = text.strip_suffix(['+', '-']) {
        (&text[rest.len()..], rest)
    } else {
        ("", text)
    };
    let (body, exponent) =
        body.split_once(['e', 'E', 'd', 'D']).filter(|_| field.kind == Type::Float).unwrap_or((body, "0"));
    let (whole, fraction) = body.split_once(field.point).unwrap_or((body, ""));
    let groups: Vec<&str> = whole.split(|c| Some(c) == field.thousands).collect();
    let grouped = (1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3);
    let whole = groups.concat();
    let digits = format!("{whole}{fraction}");
    if digits.is_empty() || !is_digits(&digits) || (groups.len() > 1 && !grouped) {
        return None;
    }
    let has_point = body.contains(field.point);
    match field.kind {
        Type::Integer if has_point => None,
        Type::Integer => format!("{sign}{whole}").parse().ok().map(Value::Integer),
        Type::Decimal { scale, implied, round } => {
            let fraction = if implied && !has_point { String::new() } else { format!("{fraction:0<scale$}") };
            let (kept, surplus) = fraction.split_at(scale.min(fraction.len()));
            if !round && surplus.contains(|c| c != '0') {
                return None;
            }
            let size = format!("0{whole}{kept}").parse::<i128>().ok()? + i128::from(surplus >= "5");
            (size < 10i128.pow(38)).then_some(Value::Decimal(if sign == "-" { -size } else { size }, scale as u8))
        }
        _ => {
            let float: f64 = format!("{sign}0{whole}.{fraction}0e{exponent}").parse().ok()?;
            float.is_finite().then_some(Value::Float(float))
        }
    }
}

/// Days since 1970 and microseconds since midnight, under a pattern of numbers and separators.
fn date_and_time(format: &str, mut text: &str, dates: Dates) -> Option<(i32, i64)> {
    let runs: Vec<&[u8]> = format.as_bytes().chunk_by(|a, b| a == b).collect();
    let is_number = |at: usize| runs.get(at).is_some_and(|run| run[0].is_ascii_alphabetic());
    let mut parts = [1970, 1, 1, 0, 0, 0];
    for (at, run) in runs.iter().enumerate() {
        let Some(part) = "yMdHms".find(run[0] as char) else {
            text = text.strip_prefix(run[0] as char)?;
            continue;
        };
        let adjoins_number = is_number(at + 1) || is_number(at.wrapping_sub(1));
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        let size = digits.min(run.len());
        if ((adjoins_number || part == 0) && digits < run.len()) || (!adjoins_number && digits > run.len()) {
            return None;
        }
        parts[part] = text[..size].parse::<i16>().ok()?;
        text = &text[size..];
    }
    let [year, month, day, hour, minute, second] = parts;
    let first = Date::new(year, month as i8, 1).ok().filter(|_| year > 0)?;
    let time = Time::new(hour as i8, minute as i8, second as i8, 0).ok()?;
    let days = (first - date(1970, 1, 1)).get_days() + i32::from(day) - 1;
    let micros = time.duration_since(Time::midnight()).as_micros() as i64;
    let is_real = (1..=first.days_in_month().into()).contains(&day) && text.is_empty();
    let years_1_to_9999 = -719_162..=2_932_896;
    (is_real || (dates == Dates::Lenient && years_1_to_9999.contains(&days))).then_some((days, micros))
}
