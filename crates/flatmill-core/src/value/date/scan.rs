//! A pattern as steps that take a text apart.

use std::ops::RangeInclusive;

use super::Locale;
use super::names::Names;
use super::parts::{Century, Parts};
use super::pattern::{Field, Run, Token};
use crate::value::Type;

#[derive(Clone)]
pub enum Step {
    Text(String),
    /// One of these characters.
    AnyOf(&'static [char]),
    /// Exactly so many digits, whatever follows.
    Fixed(Field, usize),
    /// All the digits here, but for those left to the numbers that touch this one.
    Digits {
        field: Field,
        width: RangeInclusive<usize>,
        leave: usize,
    },
    Name(Field, Names),
    Zone,
    /// Steps to take only if one of these characters comes next.
    Optional(&'static [char], Vec<Step>),
}

pub fn steps(tokens: &[Token], locale: &Locale) -> Result<Vec<Step>, String> {
    let mut steps = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let following = digits_ahead(&tokens[at + 1..]);
        steps.push(match *token {
            Token::Text(ref text) => Step::Text(text.clone()),
            Token::Run(run) if run.is_number() => {
                number(run, tokens[..at].last().is_some_and(ends_in_digit), following)
            }
            Token::Run(Run { field, .. }) => match field {
                Field::Month => Step::Name(field, locale.months()),
                Field::Weekday => Step::Name(field, locale.weekdays()),
                Field::HalfDay => Step::Name(field, locale.half_days()),
                _ if following > 0 => return Err("a number touches the end of the zone; separate them".into()),
                _ => Step::Zone,
            },
        });
    }
    Ok(steps)
}

fn ends_in_digit(token: &Token) -> bool {
    match token {
        Token::Text(text) => text.ends_with(|c: char| c.is_ascii_digit()),
        Token::Run(run) => run.is_number(),
    }
}

/// How many digits these tokens start with, as numbers that touch.
fn digits_ahead(tokens: &[Token]) -> usize {
    let mut total = 0;
    for token in tokens {
        match token {
            Token::Run(run) if run.is_number() => total += touching_width(*run),
            Token::Run(_) => break,
            Token::Text(text) => {
                total += count_digits(text);
                if count_digits(text) < text.len() {
                    break;
                }
            }
        }
    }
    total
}

fn touching_width(run: Run) -> usize {
    if run.field == Field::Year { run.full_width() } else { run.count }
}

fn number(run: Run, after_digit: bool, leave: usize) -> Step {
    let (field, least, full) = (run.field, touching_width(run), run.full_width());
    if after_digit || (leave > 0 && least == full) {
        return Step::Fixed(field, least);
    }
    let width = match field {
        // The first of `Hmm` or `Mddyyyy` takes what the others leave.
        _ if leave > 0 => least..=full,
        Field::Year => full..=4,
        Field::Fraction => 1..=usize::MAX,
        _ => 1..=full,
    };
    Step::Digits { field, width, leave }
}

/// The steps of ISO 8601, which drops no zeros.
pub fn iso_steps(kind: Type) -> Vec<Step> {
    let text = |text: &str| Step::Text(text.into());
    let digits = |field, width| Step::Digits { field, width, leave: 0 };
    let two = |field| digits(field, 2..=2);
    let date = vec![digits(Field::Year, 4..=4), text("-"), two(Field::Month), text("-"), two(Field::Day)];
    let point = &['.', ','];
    let fraction = Step::Optional(point, vec![Step::AnyOf(point), digits(Field::Fraction, 1..=usize::MAX)]);
    let seconds = Step::Optional(&[':'], vec![text(":"), two(Field::Second), fraction]);
    let time = vec![two(Field::Hour), text(":"), two(Field::Minute), seconds];
    let zone = Step::Optional(&['Z', '+', '-'], vec![Step::Zone]);
    match kind {
        Type::Date => date,
        Type::Time => time,
        _ => [date, vec![Step::AnyOf(&['T', ' '])], time, vec![zone]].concat(),
    }
}

/// Fills `parts` from the start of `text`, and gives the text that is left.
pub fn scan<'a>(steps: &[Step], mut text: &'a str, century: Century, parts: &mut Parts) -> Option<&'a str> {
    for (at, step) in steps.iter().enumerate() {
        text = match step {
            Step::Text(literal) => text.strip_prefix(literal.as_str())?,
            Step::AnyOf(choices) => text.strip_prefix(*choices)?,
            &Step::Fixed(field, width) => {
                let (digits, rest) = split_digits(text, width)?;
                set_number(field, digits, century, parts)?;
                rest
            }
            Step::Digits { field, width, leave } => {
                let count = count_digits(text).checked_sub(*leave).filter(|count| width.contains(count))?;
                set_number(*field, &text[..count], century, parts)?;
                &text[count..]
            }
            Step::Name(field, names) => {
                let then = if let Some(Step::Text(literal)) = steps.get(at + 1) { literal } else { "" };
                let (meaning, rest) = names.find(text, then)?;
                match field {
                    Field::Month => parts.month = Some(meaning + 1),
                    Field::Weekday => parts.weekday = Some(meaning),
                    _ => parts.afternoon = Some(meaning == 1),
                }
                rest
            }
            Step::Zone => scan_zone(text, parts)?,
            Step::Optional(first, steps) if text.starts_with(*first) => scan(steps, text, century, parts)?,
            Step::Optional(..) => text,
        };
    }
    Some(text)
}

fn set_number(field: Field, digits: &str, century: Century, parts: &mut Parts) -> Option<()> {
    let (digits, excess) = digits.split_at(digits.len().min(6));
    let number = value_of(digits);
    match field {
        Field::Year if digits.len() == 2 => parts.year = Some(century.year(number)),
        Field::Year if digits.len() == 4 => parts.year = Some(number),
        Field::Month => parts.month = Some(number),
        Field::Day | Field::DayOfYear => parts.day = number,
        Field::Hour | Field::ClockHour => (parts.hour, parts.clock) = (Some(number), field == Field::ClockHour),
        Field::Minute => parts.minute = number,
        Field::Second => parts.second = number,
        Field::Fraction => {
            parts.micros = number * 10u32.pow(6 - digits.len() as u32);
            parts.too_precise = excess.bytes().any(|digit| digit != b'0');
        }
        _ => return None,
    }
    Some(())
}

/// `Z`, or `+01`, `+0100` or `+01:00`, or `UTC` or `GMT` with or without one of those offsets.
fn scan_zone<'a>(text: &'a str, parts: &mut Parts) -> Option<&'a str> {
    let named = text.strip_prefix("UTC").or_else(|| text.strip_prefix("GMT"));
    let signed = named.unwrap_or(text);
    let Some(unsigned) = signed.strip_prefix(['+', '-']) else {
        return named.or_else(|| text.strip_prefix('Z'));
    };
    let (hours, rest) = split_digits(unsigned, 2)?;
    let (minutes, rest) = match rest.strip_prefix(':') {
        None if count_digits(rest) == 0 => ("", rest),
        minutes => split_digits(minutes.unwrap_or(rest), 2)?,
    };
    parts.zone = (if signed.starts_with('-') { -1 } else { 1 }, value_of(hours), value_of(minutes));
    (count_digits(rest) == 0).then_some(rest)
}

fn count_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

fn split_digits(text: &str, width: usize) -> Option<(&str, &str)> {
    text.split_at_checked(width).filter(|(digits, _)| count_digits(digits) == width)
}

fn value_of(digits: &str) -> u32 {
    digits.bytes().fold(0, |number, digit| number * 10 + u32::from(digit - b'0'))
}
