//! Compiles a pattern into a list of matchers, and runs them over a text.

use std::ops::RangeInclusive;

use super::locale::Locale;
use super::names::NameTrie;
use super::parts::{Century, DateParts, ZoneOffset};
use super::pattern::{DateComponent, LetterRun, PatternToken};
use crate::value::types::Type;

/// Matches the start of a text, notes what it finds, and leaves the rest to the next matcher.
#[derive(Clone)]
pub(super) enum Matcher {
    Text(String),
    /// One of these characters.
    AnyOf(&'static [char]),
    /// Exactly so many digits, whatever follows.
    Fixed(DateComponent, usize),
    /// All the digits here except the last `leave`, which belong to the numbers that follow with no separator.
    Digits {
        component: DateComponent,
        width: RangeInclusive<usize>,
        leave: usize,
    },
    Name(DateComponent, NameTrie),
    Zone,
    /// Matchers that apply only if one of these characters comes next.
    Optional(&'static [char], Vec<Matcher>),
}

impl Matcher {
    pub(super) fn has_zone(&self) -> bool {
        match self {
            Matcher::Optional(_, matchers) => matchers.iter().any(Matcher::has_zone),
            matcher => matches!(matcher, Matcher::Zone),
        }
    }
}

pub(super) fn matchers(tokens: &[PatternToken], locale: &Locale) -> Result<Vec<Matcher>, String> {
    let mut matchers = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let following = digits_ahead(&tokens[at + 1..]);
        matchers.push(match *token {
            PatternToken::Text(ref text) => Matcher::Text(text.clone()),
            PatternToken::Letters(run) if run.is_number() => {
                number(run, tokens[..at].last().is_some_and(ends_in_digit), following)
            }
            PatternToken::Letters(LetterRun { component, .. }) => match component {
                DateComponent::Month => Matcher::Name(component, locale.months()),
                DateComponent::Weekday => Matcher::Name(component, locale.weekdays()),
                DateComponent::HalfDay => Matcher::Name(component, locale.half_days()),
                _ if following > 0 => return Err("a number touches the end of the zone; separate them".into()),
                _ => Matcher::Zone,
            },
        });
    }
    Ok(matchers)
}

fn ends_in_digit(token: &PatternToken) -> bool {
    match token {
        PatternToken::Text(text) => text.ends_with(|c: char| c.is_ascii_digit()),
        PatternToken::Letters(run) => run.is_number(),
    }
}

/// How many digits these tokens need before their first character that is not a digit.
fn digits_ahead(tokens: &[PatternToken]) -> usize {
    let mut total = 0;
    for token in tokens {
        match token {
            PatternToken::Letters(run) if run.is_number() => total += touching_width(*run),
            PatternToken::Letters(_) => break,
            PatternToken::Text(text) => {
                total += count_digits(text);
                if count_digits(text) < text.len() {
                    break;
                }
            }
        }
    }
    total
}

/// The digits of a number that follows another with no separator.
fn touching_width(run: LetterRun) -> usize {
    if run.component == DateComponent::Year { run.full_width() } else { run.count }
}

fn number(run: LetterRun, after_digit: bool, leave: usize) -> Matcher {
    let component = run.component;
    let least = touching_width(run);
    let full = run.full_width();
    if after_digit || (leave > 0 && least == full) {
        return Matcher::Fixed(component, least);
    }
    let width = match component {
        // The first of `Hmm` or `Mddyyyy` takes what the others leave.
        _ if leave > 0 => least..=full,
        DateComponent::Year => full..=4,
        DateComponent::Fraction => 1..=usize::MAX,
        _ => 1..=full,
    };
    Matcher::Digits { component, width, leave }
}

/// The matchers of ISO 8601, in which every number has its leading zeros.
pub(super) fn iso_matchers(kind: Type) -> Vec<Matcher> {
    let text = |text: &str| Matcher::Text(text.into());
    let digits = |component, width| Matcher::Digits { component, width, leave: 0 };
    let two = |component| digits(component, 2..=2);
    let date = vec![
        digits(DateComponent::Year, 4..=4),
        text("-"),
        two(DateComponent::Month),
        text("-"),
        two(DateComponent::Day),
    ];
    let point = &['.', ','];
    let fraction =
        Matcher::Optional(point, vec![Matcher::AnyOf(point), digits(DateComponent::Fraction, 1..=usize::MAX)]);
    let seconds = Matcher::Optional(&[':'], vec![text(":"), two(DateComponent::Second), fraction]);
    let time = vec![two(DateComponent::Hour), text(":"), two(DateComponent::Minute), seconds];
    let zone = Matcher::Optional(&['Z', '+', '-'], vec![Matcher::Zone]);
    match kind {
        Type::Date => date,
        Type::Time => time,
        _ => [date, vec![Matcher::AnyOf(&['T', ' '])], time, vec![zone]].concat(),
    }
}

/// Fills `parts` from the start of `text`, and gives the text that is left.
pub(super) fn scan<'a>(
    matchers: &[Matcher],
    mut text: &'a str,
    century: Century,
    parts: &mut DateParts,
) -> Option<&'a str> {
    for (at, matcher) in matchers.iter().enumerate() {
        text = match matcher {
            Matcher::Text(literal) => text.strip_prefix(literal.as_str())?,
            Matcher::AnyOf(choices) => text.strip_prefix(*choices)?,
            &Matcher::Fixed(component, width) => {
                let (digits, rest) = split_digits(text, width)?;
                set_number(component, digits, century, parts)?;
                rest
            }
            Matcher::Digits { component, width, leave } => {
                let count = count_digits(text).checked_sub(*leave).filter(|count| width.contains(count))?;
                set_number(*component, &text[..count], century, parts)?;
                &text[count..]
            }
            Matcher::Name(component, names) => {
                let then = if let Some(Matcher::Text(literal)) = matchers.get(at + 1) { literal } else { "" };
                let (meaning, rest) = names.find(text, then)?;
                match component {
                    DateComponent::Month => parts.month = Some(meaning + 1),
                    DateComponent::Weekday => parts.weekday = Some(meaning),
                    _ => parts.afternoon = Some(meaning == 1),
                }
                rest
            }
            Matcher::Zone => scan_zone(text, parts)?,
            Matcher::Optional(first, matchers) if text.starts_with(*first) => scan(matchers, text, century, parts)?,
            Matcher::Optional(..) => text,
        };
    }
    Some(text)
}

fn set_number(component: DateComponent, digits: &str, century: Century, parts: &mut DateParts) -> Option<()> {
    let (digits, excess) = digits.split_at(digits.len().min(6));
    let number = value_of(digits);
    match component {
        DateComponent::Year if digits.len() == 2 => parts.year = Some(century.year(number)),
        DateComponent::Year if digits.len() == 4 => parts.year = Some(number),
        DateComponent::Month => parts.month = Some(number),
        DateComponent::Day | DateComponent::DayOfYear => parts.day = number,
        DateComponent::Hour | DateComponent::ClockHour => {
            parts.hour = Some(number);
            parts.is_clock_hour = component == DateComponent::ClockHour;
        }
        DateComponent::Minute => parts.minute = number,
        DateComponent::Second => parts.second = number,
        DateComponent::Fraction => {
            parts.micros = number * 10u32.pow(6 - digits.len() as u32);
            parts.too_precise = excess.bytes().any(|digit| digit != b'0');
        }
        _ => return None,
    }
    Some(())
}

/// `Z`, or `+01`, `+0100` or `+01:00`, or `UTC` or `GMT` with or without one of those offsets.
fn scan_zone<'a>(text: &'a str, parts: &mut DateParts) -> Option<&'a str> {
    let named = text.strip_prefix("UTC").or_else(|| text.strip_prefix("GMT"));
    let signed = named.unwrap_or(text);
    let Some(unsigned) = signed.strip_prefix(['+', '-']) else {
        parts.zone.sign = 1;
        return named.or_else(|| text.strip_prefix('Z'));
    };
    let (hours, rest) = split_digits(unsigned, 2)?;
    let (minutes, rest) = match rest.strip_prefix(':') {
        None if count_digits(rest) == 0 => ("", rest),
        minutes => split_digits(minutes.unwrap_or(rest), 2)?,
    };
    let sign = if signed.starts_with('-') { -1 } else { 1 };
    parts.zone = ZoneOffset { sign, hours: value_of(hours), minutes: value_of(minutes) };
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
