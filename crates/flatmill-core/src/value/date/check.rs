//! Refuses patterns that would give a wrong value: mistaken, repeated and missing letters.

use super::pattern::{DateComponent, DateComponent::*, LetterRun, PatternToken};
use crate::value::types::Type;

const MONTH_OR_MINUTE: &str = "MM is the month and mm the minute";
const OF_A_DATE: &[DateComponent] = &[Year, Month, Day, DayOfYear, Weekday];
const HOURS: &[DateComponent] = &[Hour, ClockHour];

/// The runs of letters in one pattern.
pub(super) struct LetterRuns(Vec<LetterRun>);

impl LetterRuns {
    pub(super) fn of(tokens: &[PatternToken]) -> LetterRuns {
        LetterRuns(
            tokens
                .iter()
                .filter_map(|token| if let PatternToken::Letters(run) = token { Some(*run) } else { None })
                .collect(),
        )
    }

    fn has(&self, component: DateComponent) -> bool {
        self.0.iter().any(|run| run.component == component)
    }

    fn has_any(&self, fields: &[DateComponent]) -> bool {
        fields.iter().any(|&component| self.has(component))
    }

    /// A pattern to read by must give the whole value.
    pub(super) fn check_for_reading(&self, kind: Type) -> Result<(), String> {
        self.check_mistakes()?;
        if kind == Type::Time && !self.has_any(HOURS) {
            return Err("a time needs an hour: HH, or hh with a".into());
        }
        if kind == Type::Time && self.has(Month) && !self.has_any(&[Year, Day]) {
            return Err(format!("it has a month in a time; {MONTH_OR_MINUTE}"));
        }
        let whole_date = self.has(Year) && (self.has(DayOfYear) || self.has(Month) && self.has(Day));
        if !whole_date && (kind != Type::Time || self.has_any(OF_A_DATE)) {
            return Err("a date needs a year, month and day (yyyy, MM and dd), or a year and its day (DDD)".into());
        }
        if self.has(Second) && !self.has(Minute) {
            return Err("it has seconds (ss) but no minutes (mm)".into());
        }
        if self.has(HalfDay) && !self.has_any(HOURS) {
            return Err("it has AM or PM (a) but no hour (hh)".into());
        }
        Ok(())
    }

    /// A pattern to write by may leave parts out, but not ask for what the value lacks.
    pub(super) fn check_for_writing(&self, kind: Type) -> Result<(), String> {
        self.check_mistakes()?;
        if kind == Type::Time && self.has_any(OF_A_DATE) {
            return Err(format!("a time has no year, month or day; {MONTH_OR_MINUTE}"));
        }
        Ok(())
    }

    fn check_mistakes(&self) -> Result<(), String> {
        if self.0.is_empty() {
            return Err("it has no pattern letters, such as yyyy-MM-dd or HH:mm:ss".into());
        }
        for (at, run) in self.0.iter().enumerate() {
            if self.0[..at].iter().any(|earlier| earlier.component == run.component) {
                let fix = match run.component {
                    Month | Minute => MONTH_OR_MINUTE,
                    Second | Fraction => "ss is the second and SSS its fraction",
                    _ => "keep one, and put plain text in quotes",
                };
                return Err(format!("it gives {} twice; {fix}", run.letter));
            }
        }
        let reason = if self.has(DayOfYear) && self.has_any(&[Month, Day]) {
            "DD is the day of the year; the day of the month is dd"
        } else if self.has(Minute) && !self.has_any(HOURS) && self.has_any(OF_A_DATE) {
            return Err(format!("it has minutes but no hour; {MONTH_OR_MINUTE}"));
        } else if self.has(Fraction) && !self.has(Second) {
            "SS is a fraction of a second; the second is ss"
        } else if self.has(Hour) && self.has(ClockHour) {
            "it gives the hour twice; keep HH, or hh with a"
        } else if self.has(ClockHour) && !self.has(HalfDay) {
            "h is the hour from 1 to 12 and needs a for AM or PM; the hour from 0 to 23 is HH"
        } else {
            return Ok(());
        };
        Err(reason.into())
    }
}
