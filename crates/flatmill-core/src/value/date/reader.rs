//! Reads a date, time or datetime by a list of patterns.

use super::check::LetterRuns;
use super::locale::Locale;
use super::parts::{Century, DateParts};
use super::pattern;
use super::quick::QuickDate;
use super::scan::{self, Matcher};
use crate::value::types::Type;

/// Why a list of patterns cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PatternError {
    /// Which pattern of the list.
    pub index: usize,
    /// Quotes the pattern and names the fix.
    pub message: String,
}

/// Why a text is not a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InvalidDate {
    /// The text has the shape of no pattern.
    Mismatch,
    /// The shape is right, but there is no such day or time, or the weekday is wrong.
    Impossible,
    /// Listed patterns read the text differently, or its digits can be divided in two ways.
    Ambiguous,
    /// There are digits other than zero past microseconds.
    TooPrecise,
}

#[derive(Clone)]
pub struct DateReader {
    kind: Type,
    /// As written, for messages.
    patterns: Vec<String>,
    compiled: Vec<Vec<Matcher>>,
    /// The patterns' [`pattern::rivals`]. A text is ambiguous if one of them reads it as another value.
    rivals: Vec<Vec<Matcher>>,
    century: Century,
    quick: Option<QuickDate>,
}

impl DateReader {
    /// `kind` is a date, time or datetime. With no patterns it reads ISO 8601.
    pub fn new(kind: Type, patterns: &[String], locale: &Locale, first_year: i32) -> Result<DateReader, PatternError> {
        let century = Century::starting(first_year);
        let mut compiled = Vec::new();
        let mut rivals = Vec::new();
        let mut quick = None;
        for (index, pattern) in patterns.iter().enumerate() {
            let error = |reason: String| PatternError { index, message: pattern::complaint(pattern, &reason) };
            let tokens = pattern::tokens(pattern).map_err(error)?;
            LetterRuns::of(&tokens).check_for_reading(kind).map_err(error)?;
            compiled.push(scan::matchers(&tokens, locale).map_err(error)?);
            for rival in pattern::rivals(&tokens) {
                rivals.push(scan::matchers(&rival, locale).map_err(error)?);
            }
            if patterns.len() == 1 && rivals.is_empty() {
                quick = QuickDate::new(kind, &tokens, century);
            }
        }
        if patterns.is_empty() {
            compiled.push(scan::iso_matchers(kind));
            quick = QuickDate::iso(kind, century);
        }
        Ok(DateReader { kind, patterns: patterns.to_vec(), compiled, rivals, century, quick })
    }

    /// The reader of ISO 8601.
    pub fn iso(kind: Type) -> DateReader {
        DateReader::new(kind, &[], &Locale::default(), 1969).expect("only a pattern can be wrong")
    }

    /// Whether any of its patterns has a zone.
    pub fn may_state_offset(&self) -> bool {
        self.compiled.iter().flatten().any(Matcher::has_zone)
    }

    /// Whether a text that was read as `value` states its offset from UTC. `None` if it does not give that value.
    pub fn states_offset(&self, text: &str, value: i64) -> Option<bool> {
        let readings =
            self.matches(&self.compiled, text).filter(|(parts, _)| parts.rolled_value(self.kind) == Some(value));
        readings.min_by_key(|(_, rest)| rest.len()).map(|(parts, _)| parts.zone.sign != 0)
    }

    /// Returns days for a date, and else microseconds.
    pub fn read(&self, text: &str) -> Result<i64, InvalidDate> {
        let mut found = None;
        let mut invalid = InvalidDate::Mismatch;
        for (parts, _) in self.matches(&self.compiled, text).filter(|(_, rest)| rest.is_empty()) {
            match parts.value(self.kind) {
                None => invalid = InvalidDate::Impossible,
                // A date drops its time, so it loses nothing more with the fraction.
                Some(_) if parts.too_precise && self.kind != Type::Date => return Err(InvalidDate::TooPrecise),
                Some(value) if found.is_some_and(|earlier| earlier != value) => return Err(InvalidDate::Ambiguous),
                value => found = value,
            }
        }
        let value = found.ok_or(invalid)?;
        if self.has_rival(text, value) { Err(InvalidDate::Ambiguous) } else { Ok(value) }
    }

    fn has_rival(&self, text: &str, value: i64) -> bool {
        let whole = self.matches(&self.rivals, text).filter(|(_, rest)| rest.is_empty());
        whole.filter_map(|(parts, _)| parts.value(self.kind)).any(|other| other != value)
    }

    /// Like [`DateReader::read`], but text after the pattern is ignored and an impossible day rolls over.
    ///
    /// If several patterns match, the one that leaves the least text wins, and then one whose day did not roll over.
    /// If that leaves several with different values, there is no value.
    pub fn read_possible(&self, text: &str) -> Option<i64> {
        let mut best = None;
        for (parts, rest) in self.matches(&self.compiled, text) {
            let Some(value) = parts.rolled_value(self.kind) else { continue };
            // The lower this is, the better the pattern fits.
            let rank = (rest.len(), parts.value(self.kind).is_none());
            best = match best {
                Some((best_rank, _)) if best_rank < rank => best,
                Some((best_rank, agreed)) if best_rank == rank && agreed != Some(value) => Some((best_rank, None)),
                _ => Some((rank, Some(value))),
            };
        }
        best?.1.filter(|&value| !self.has_rival(text, value))
    }

    /// What each pattern that starts `text` finds in it, and the text that it leaves.
    fn matches<'a>(&self, patterns: &[Vec<Matcher>], text: &'a str) -> impl Iterator<Item = (DateParts, &'a str)> {
        patterns.iter().filter_map(move |matchers| {
            let mut parts = DateParts::default();
            scan::scan(matchers, text, self.century, &mut parts).map(|rest| (parts, rest))
        })
    }

    /// What a valid text looks like, for messages: "a date like yyyyMMdd".
    pub fn expected(&self) -> String {
        let name = self.kind.name();
        if !self.patterns.is_empty() {
            return format!("a {name} like {}", self.patterns.join(" or "));
        }
        let example = match self.kind {
            Type::Date => "2024-01-31",
            Type::Time => "13:45:00",
            _ => "2024-01-31T13:45:00",
        };
        format!("an ISO 8601 {name} such as {example}")
    }

    /// The quick path, when the one pattern is all numbers of fixed width and ASCII text.
    pub fn quick(&self) -> Option<&QuickDate> {
        self.quick.as_ref()
    }
}
