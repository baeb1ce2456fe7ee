//! Days since 1970-01-01 to and from the proleptic Gregorian calendar, for the years 1 to 9999.

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_DAY: i64 = 86_400 * MICROS_PER_SECOND;
/// 0001-01-01 and 9999-12-31.
pub const DAY_RANGE: std::ops::RangeInclusive<i32> = -719_162..=2_932_896;

/// Days from 0000-03-01, where a year that ends with its leap day begins, to 1970-01-01.
const MARCH_ZERO: u32 = 719_468;

/// The day's number, or `None` for a day that does not exist.
#[inline]
pub fn days(year: u32, month: u32, day: u32) -> Option<i32> {
    let (days, exists) = usual_days(year, month, day);
    (exists || (month == 2 && day == 29 && year > 0 && year <= 9999 && year.is_multiple_of(400))).then_some(days)
}

/// Computes a day's number with no branch and no table, so that many can be computed at once.
///
/// Returns the number, and whether the day is known to exist. That is false for 29 February in a year such as 2000,
/// though the number is right; [`days`] settles that case.
#[inline(always)]
pub fn usual_days(year: u32, month: u32, day: u32) -> (i32, bool) {
    /// Two bits for each month, from 1: its days past 28 in a common year.
    const SURPLUS: u32 = 0b11_10_11_10_11_11_10_11_10_11_00_11_00;
    let known = (year.wrapping_sub(1) < 9999) & (month.wrapping_sub(1) < 12);
    // Values that are out of range are cut down, so that nothing below overflows.
    let year = year % (1 << 14);
    let month = month % 16;
    // `(year * 5243) >> 19` is `year / 100`.
    let leap = (month == 2) & year.is_multiple_of(4) & (((year * 5243) >> 19) * 100 != year);
    let length = 28 + (SURPLUS >> (2 * month) & 3) + u32::from(leap);
    // Years are counted from March, so that the leap day comes last.
    let early = month <= 2;
    let year = year.saturating_sub(early.into());
    let since_march = if early { month + 9 } else { month - 3 };
    let century = (year * 5243) >> 19;
    let before = year * 1461 / 4 - century + century / 4 + (979 * since_march + 15) / 32;
    (before.wrapping_add(day).wrapping_sub(MARCH_ZERO + 1) as i32, known & (day.wrapping_sub(1) < length))
}

/// The day of the week, from 0 for Sunday.
#[inline]
pub fn weekday(days: i32) -> u32 {
    (days + 4).rem_euclid(7) as u32
}

/// The year, month and day of a day in [`DAY_RANGE`].
#[inline(always)]
pub fn date(days: i32) -> (u32, u32, u32) {
    let quarters = 4 * days.wrapping_add(MARCH_ZERO as i32) as u32 + 3;
    let century = quarters / 146_097;
    let quarters = (quarters % 146_097) | 3;
    let year = 100 * century + quarters / 1461;
    let day_of_year = quarters % 1461 / 4;
    let month = (5 * day_of_year + 2) / 153;
    let day = day_of_year - (153 * month + 2) / 5 + 1;
    let early = u32::from(month >= 10);
    (year + early, month + 3 - 12 * early, day)
}

#[cfg(test)]
mod tests {
    use jiff::civil::Date;

    use super::*;

    #[test]
    fn every_day_agrees_with_jiff() {
        let mut day = Date::constant(1, 1, 1);
        for number in DAY_RANGE {
            let parts = (day.year() as u32, day.month() as u32, day.day() as u32);
            assert_eq!(date(number), parts);
            assert_eq!(days(parts.0, parts.1, parts.2), Some(number));
            assert_eq!(weekday(number), day.weekday().to_sunday_zero_offset() as u32);
            if parts.2 >= 28 && day == day.last_of_month() {
                assert_eq!(days(parts.0, parts.1, parts.2 + 1), None);
            }
            day = day.tomorrow().unwrap_or(day);
        }
        assert_eq!(day, Date::MAX);
        assert_eq!([days(2023, 2, 29), days(2024, 4, 31), days(0, 1, 1), days(2024, 1, 257)], [None; 4]);
        assert_eq!([days(2024, 0, 1), days(2024, 13, 1), days(2024, 1, 0), days(10_000, 1, 1)], [None; 4]);
    }
}
