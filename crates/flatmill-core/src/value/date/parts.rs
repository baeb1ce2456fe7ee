//! The numbers found in a text, and the value that they make.

use crate::value::Type;
use crate::value::civil::{self, DAY_RANGE, MICROS_PER_DAY, MICROS_PER_SECOND};

/// What a pattern found, not yet checked against the calendar.
#[derive(Default)]
pub struct Parts {
    pub year: Option<u32>,
    /// Without a month, `day` is the day of the year.
    pub month: Option<u32>,
    pub day: u32,
    pub weekday: Option<u32>,
    pub hour: Option<u32>,
    /// The hour is on the clock from 1 to 12.
    pub clock: bool,
    pub afternoon: Option<bool>,
    pub minute: u32,
    pub second: u32,
    pub micros: u32,
    /// The fraction went on past microseconds.
    pub too_precise: bool,
    /// The zone's sign, hours and minutes east of UTC.
    pub zone: (i64, u32, u32),
}

impl Parts {
    /// The value, if there is such a day and time. With `roll`, a day outside its month counts on into another.
    pub fn value(&self, kind: Type, roll: bool) -> Option<i64> {
        let days = match self.year {
            Some(year) => i64::from(self.days(year, roll)?),
            None => 0,
        };
        let time = time_of_day(self.hour()?, self.minute, self.second, self.micros)?;
        let utc = days * MICROS_PER_DAY + time - self.offset()?;
        let utc_days = utc.div_euclid(MICROS_PER_DAY);
        match kind {
            Type::Time => Some(utc.rem_euclid(MICROS_PER_DAY)),
            // A day with no time is no instant, so a zone cannot move it.
            Type::Date if self.hour.is_none() => Some(days),
            _ if !DAY_RANGE.contains(&(utc_days as i32)) => None,
            Type::Date => Some(utc_days),
            _ => Some(utc),
        }
    }

    fn days(&self, year: u32, roll: bool) -> Option<i32> {
        let days = match self.month {
            Some(month) if !roll => civil::days(year, month, self.day)?,
            month => civil::days(year, month.unwrap_or(1), 1)? + self.day as i32 - 1,
        };
        let real = DAY_RANGE.contains(&days) && (roll || self.month.is_some() || civil::date(days).0 == year);
        (real && self.weekday.is_none_or(|weekday| weekday == civil::weekday(days))).then_some(days)
    }

    fn hour(&self) -> Option<u32> {
        let hour = self.hour.unwrap_or(0);
        match self.afternoon {
            Some(afternoon) if self.clock => (1..=12).contains(&hour).then(|| hour % 12 + 12 * u32::from(afternoon)),
            Some(afternoon) => (afternoon == (hour >= 12)).then_some(hour),
            None => Some(hour),
        }
    }

    fn offset(&self) -> Option<i64> {
        let (sign, hours, minutes) = self.zone;
        let offset = time_of_day(hours, minutes, 0, 0)?;
        (offset <= 18 * 3600 * MICROS_PER_SECOND).then_some(sign * offset)
    }
}

/// Microseconds since midnight.
#[inline]
pub fn time_of_day(hour: u32, minute: u32, second: u32, micros: u32) -> Option<i64> {
    (hour < 24 && minute < 60 && second < 60)
        .then(|| i64::from(hour * 3600 + minute * 60 + second) * MICROS_PER_SECOND + i64::from(micros))
}

/// The hundred years in which a two-digit year falls.
#[derive(Clone, Copy)]
pub struct Century {
    start: u32,
    first_year: u32,
}

impl Century {
    pub fn starting(first_year: i32) -> Century {
        let (start, first_year) = (first_year.div_euclid(100).saturating_mul(100), first_year.rem_euclid(100));
        // A year before 0 wraps to one far past 9999, and is refused like it.
        Century { start: start as u32, first_year: first_year as u32 }
    }

    #[inline]
    pub fn year(self, two_digits: u32) -> u32 {
        self.start.wrapping_add(two_digits + 100 * u32::from(two_digits < self.first_year))
    }
}
