//! The numbers found in a text, and the value that they make.

use crate::value::civil::{self, DAY_RANGE, MICROS_PER_DAY, MICROS_PER_SECOND};
use crate::value::types::Type;

/// What a pattern found, not yet checked against the calendar.
#[derive(Default)]
pub(super) struct DateParts {
    pub year: Option<u32>,
    /// Without a month, `day` is the day of the year.
    pub month: Option<u32>,
    pub day: u32,
    pub weekday: Option<u32>,
    pub hour: Option<u32>,
    /// The hour is on the clock from 1 to 12.
    pub is_clock_hour: bool,
    pub afternoon: Option<bool>,
    pub minute: u32,
    pub second: u32,
    pub micros: u32,
    /// The fraction went on past microseconds.
    pub too_precise: bool,
    pub zone: ZoneOffset,
}

#[derive(Default)]
pub(super) struct ZoneOffset {
    /// -1 west of UTC, and 1 in it or east of it. It is 0 if the text has no zone.
    pub sign: i64,
    pub hours: u32,
    pub minutes: u32,
}

impl ZoneOffset {
    /// `None` for an offset that is not a time, or is over 18 hours.
    fn micros(&self) -> Option<i64> {
        let offset = time_of_day(self.hours, self.minutes, 0, 0)?;
        (offset <= 18 * 3600 * MICROS_PER_SECOND).then_some(self.sign * offset)
    }
}

impl DateParts {
    /// The value, if there is such a day and time.
    pub(super) fn value(&self, kind: Type) -> Option<i64> {
        self.value_by(kind, DateParts::exact_day)
    }

    /// The same, but a day outside its month counts on into another: 31 April is 1 May.
    pub(super) fn rolled_value(&self, kind: Type) -> Option<i64> {
        self.value_by(kind, DateParts::rolled_day)
    }

    /// `day_number` finds the day, given the year.
    fn value_by(&self, kind: Type, day_number: impl Fn(&DateParts, u32) -> Option<i32>) -> Option<i64> {
        let days = match self.year {
            Some(year) => i64::from(day_number(self, year).filter(|&days| self.has_weekday_of(days))?),
            None => 0,
        };
        let time = time_of_day(self.hour()?, self.minute, self.second, self.micros)?;
        let utc = days * MICROS_PER_DAY + time - self.zone.micros()?;
        let utc_days = utc.div_euclid(MICROS_PER_DAY);
        match kind {
            Type::Time => Some(utc.rem_euclid(MICROS_PER_DAY)),
            // A date that was written without a time stays that date in any zone.
            Type::Date if self.hour.is_none() => Some(days),
            _ if !DAY_RANGE.contains(&(utc_days as i32)) => None,
            Type::Date => Some(utc_days),
            _ => Some(utc),
        }
    }

    fn exact_day(&self, year: u32) -> Option<i32> {
        match self.month {
            Some(month) => civil::days(year, month, self.day),
            None => self.rolled_day(year).filter(|&days| civil::date(days).0 == year),
        }
    }

    fn rolled_day(&self, year: u32) -> Option<i32> {
        let days = civil::days(year, self.month.unwrap_or(1), 1)? + self.day as i32 - 1;
        DAY_RANGE.contains(&days).then_some(days)
    }

    /// Whether the weekday in the text, if there is one, is that of this day.
    fn has_weekday_of(&self, days: i32) -> bool {
        self.weekday.is_none_or(|weekday| weekday == civil::weekday(days))
    }

    fn hour(&self) -> Option<u32> {
        let hour = self.hour.unwrap_or(0);
        match self.afternoon {
            Some(afternoon) if self.is_clock_hour => {
                (1..=12).contains(&hour).then(|| hour % 12 + 12 * u32::from(afternoon))
            }
            Some(afternoon) => (afternoon == (hour >= 12)).then_some(hour),
            None => Some(hour),
        }
    }
}

/// Microseconds since midnight.
#[inline]
pub(super) fn time_of_day(hour: u32, minute: u32, second: u32, micros: u32) -> Option<i64> {
    (hour < 24 && minute < 60 && second < 60)
        .then(|| i64::from(hour * 3600 + minute * 60 + second) * MICROS_PER_SECOND + i64::from(micros))
}

/// The hundred years in which a two-digit year falls.
#[derive(Clone, Copy)]
pub(super) struct Century {
    start: u32,
    first_year: u32,
}

impl Century {
    pub(super) fn starting(first_year: i32) -> Century {
        let start = first_year.div_euclid(100).saturating_mul(100);
        let first_year = first_year.rem_euclid(100);
        // A year before 0 wraps to one far past 9999, and is refused like it.
        Century { start: start as u32, first_year: first_year as u32 }
    }

    #[inline]
    pub(super) fn year(self, two_digits: u32) -> u32 {
        self.start.wrapping_add(two_digits + 100 * u32::from(two_digits < self.first_year))
    }
}
