//! Days since 1970-01-01 to and from the proleptic Gregorian calendar, for the years 1 to 9999.

use jiff::civil::Date;

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_DAY: i64 = 86_400 * MICROS_PER_SECOND;
/// 0001-01-01 and 9999-12-31.
pub const DAY_RANGE: std::ops::RangeInclusive<i32> = -719_162..=2_932_896;

/// Days from 0000-03-01, where a year that ends with its leap day begins, to 1970-01-01.
const MARCH_ZERO: u32 = 719_468;

/// The day's number, or `None` for a day that does not exist.
#[inline]
pub fn days(year: u32, month: u32, day: u32) -> Option<i32> {
    if !(1..=9999).contains(&year) || !(1..=12).contains(&month) || day == 0 {
        return None;
    }
    if day > 28 && (day > 31 || Date::new(year as i16, month as i8, day as i8).is_err()) {
        return None;
    }
    let early = u32::from(month <= 2);
    let (year, month) = (year - early, month + 12 * early - 3);
    let before_year = year * 365 + year / 4 - year / 100 + year / 400;
    Some((before_year + (153 * month + 2) / 5 + day - 1) as i32 - MARCH_ZERO as i32)
}

/// The year, month and day of a day in [`DAY_RANGE`].
#[inline]
pub fn date(days: i32) -> (u32, u32, u32) {
    let quarters = 4 * days.wrapping_add(MARCH_ZERO as i32) as u32 + 3;
    let (century, quarters) = (quarters / 146_097, (quarters % 146_097) | 3);
    let (year, day_of_year) = (100 * century + quarters / 1461, quarters % 1461 / 4);
    let month = (5 * day_of_year + 2) / 153;
    let day = day_of_year - (153 * month + 2) / 5 + 1;
    let early = u32::from(month >= 10);
    (year + early, month + 3 - 12 * early, day)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_day_agrees_with_jiff() {
        let mut day = Date::constant(1, 1, 1);
        for number in DAY_RANGE {
            let parts = (day.year() as u32, day.month() as u32, day.day() as u32);
            assert_eq!(date(number), parts);
            assert_eq!(days(parts.0, parts.1, parts.2), Some(number));
            day = day.tomorrow().unwrap_or(day);
        }
        assert_eq!(day, Date::MAX);
        assert_eq!([days(2023, 2, 29), days(2024, 4, 31), days(0, 1, 1), days(2024, 1, 257)], [None; 4]);
    }
}
