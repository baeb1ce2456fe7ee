//! The tuned path for patterns whose every digit has a fixed place, checked a word at a time.

use super::parts::{Century, time_of_day};
use super::pattern::{self, Field, Run, Token};
use crate::value::Type;
use crate::value::civil::{self, MICROS_PER_DAY};
use crate::vector::first_bytes;

const WINDOW: usize = 32;
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
/// Added to a byte's distance from what is expected, these reach the top bit from 10 and from 1.
const DIGIT_LIMIT: u8 = 0x76;
const TEXT_LIMIT: u8 = 0x7f;

/// Reads the usual cells of one pattern, and leaves the rest to [`DateReader::read`](super::DateReader::read).
#[derive(Clone)]
pub struct QuickDate {
    shape: Shape,
    width: usize,
    /// By byte: its text or `0` for a digit, its limit, and all ones if it is checked.
    expected: [u8; WINDOW],
    limit: [u8; WINDOW],
    checked: [u8; WINDOW],
    /// The byte between an ISO date and its time is `T` or a space.
    iso_gap: bool,
    century: Century,
    /// Absent under `yy`.
    hundreds: Pair,
    year: Pair,
    /// Absent when the day is of the year.
    month: Pair,
    day: Pair,
    /// The first digit of a day of the year, as tens.
    day_lead: Pair,
    time: [Pair; 3],
    fraction: [Pair; 3],
}

#[derive(Clone, Copy)]
enum Shape {
    /// A date with no time in two words.
    Date,
    Time,
    DateTime,
    /// A date whose time is checked and dropped, or a long one.
    DateOfDateTime,
}

/// The place of a number of two digits. An absent one reads as zero.
#[derive(Clone, Copy, Default)]
struct Pair {
    at: u8,
    mask: u16,
}

impl Pair {
    /// With `digits` of 1, the second digit reads as zero.
    fn new(at: usize, digits: usize) -> Option<Pair> {
        (at + 2 <= WINDOW).then_some(Pair { at: at as u8, mask: if digits == 1 { 0x000f } else { 0x0f0f } })
    }

    #[inline]
    fn is_absent(self) -> bool {
        self.mask == 0
    }

    #[inline]
    fn read(self, window: &[u8; WINDOW]) -> u32 {
        let at = usize::from(self.at).min(WINDOW - 2);
        let digits = u16::from_le_bytes([window[at], window[at + 1]]) & self.mask;
        u32::from(digits.wrapping_mul(10 * 256 + 1) >> 8)
    }
}

impl QuickDate {
    pub(super) fn new(kind: Type, tokens: &[Token], century: Century) -> Option<QuickDate> {
        let absent = Pair::default();
        let mut quick = QuickDate {
            shape: Shape::DateTime,
            width: 0,
            expected: [0; WINDOW],
            limit: [0; WINDOW],
            checked: [0; WINDOW],
            iso_gap: false,
            century,
            hundreds: absent,
            year: absent,
            month: absent,
            day: absent,
            day_lead: absent,
            time: [absent; 3],
            fraction: [absent; 3],
        };
        for token in tokens {
            match token {
                Token::Text(text) if text.is_ascii() => {
                    text.bytes().try_for_each(|byte| quick.push(byte, TEXT_LIMIT))?
                }
                Token::Run(run) if run.is_number() && run.count == run.full_width() => quick.push_number(*run)?,
                _ => return None,
            }
        }
        quick.shape = match kind {
            Type::Date if quick.width <= 16 && quick.time[0].is_absent() => Shape::Date,
            Type::Date => Shape::DateOfDateTime,
            Type::Time if quick.year.is_absent() => Shape::Time,
            Type::DateTime => Shape::DateTime,
            _ => return None,
        };
        Some(quick)
    }

    pub(super) fn iso(kind: Type, century: Century) -> Option<QuickDate> {
        let pattern = match kind {
            Type::Date => "yyyy-MM-dd",
            Type::Time => "HH:mm:ss",
            _ => "yyyy-MM-dd HH:mm:ss",
        };
        let mut quick = QuickDate::new(kind, &pattern::tokens(pattern).ok()?, century)?;
        if kind == Type::DateTime {
            (quick.iso_gap, quick.checked[10]) = (true, 0);
        }
        Some(quick)
    }

    fn push(&mut self, expected: u8, limit: u8) -> Option<()> {
        *self.expected.get_mut(self.width)? = expected;
        (self.limit[self.width], self.checked[self.width]) = (limit, 0xff);
        self.width += 1;
        Some(())
    }

    fn push_number(&mut self, Run { field, count, .. }: Run) -> Option<()> {
        let at = self.width;
        let pair = |skip| Pair::new(at + skip, 2);
        match field {
            Field::Year if count == 2 => self.year = pair(0)?,
            Field::Year => (self.hundreds, self.year) = (pair(0)?, pair(2)?),
            Field::Month => self.month = pair(0)?,
            Field::Day => self.day = pair(0)?,
            Field::DayOfYear => (self.day_lead, self.day) = (Pair::new(at, 1)?, pair(1)?),
            Field::Hour => self.time[0] = pair(0)?,
            Field::Minute => self.time[1] = pair(0)?,
            Field::Second => self.time[2] = pair(0)?,
            Field::Fraction => {
                for skip in (0..count.min(6)).step_by(2) {
                    self.fraction[skip / 2] = Pair::new(at + skip, count - skip)?;
                }
            }
            _ => return None,
        }
        // Past microseconds, only zeros will do.
        (0..count).try_for_each(|digit| self.push(b'0', if digit < 6 { DIGIT_LIMIT } else { TEXT_LIMIT }))
    }

    /// The bytes in a cell, at most 32.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    /// A quicker way still, for a pattern that is a short date with a month.
    pub fn days_only(&self) -> Option<QuickDays> {
        let pair = |Pair { at, mask }: Pair| {
            let (bits, in_first) = (8 * u32::from(at), first_bytes(8u32.saturating_sub(at.into())));
            [(bits, u64::from(mask) & in_first), (bits, u64::from(mask) & !in_first)]
        };
        (matches!(self.shape, Shape::Date) && !self.month.is_absent()).then(|| QuickDays {
            checks: [0, 1].map(|at| [&self.expected, &self.checked, &self.limit].map(|bytes| word(bytes, at))),
            pairs: [self.hundreds, self.year, self.month, self.day].map(pair),
            century: self.hundreds.is_absent().then_some(self.century),
        })
    }

    /// The value of the cell of [`QuickDate::width`] bytes that starts `window`, or `None` for anything unusual.
    #[inline]
    pub fn read(&self, window: &[u8; WINDOW]) -> Option<i64> {
        if let Shape::Date = self.shape {
            return if self.fits::<2>(window) { self.days(window) } else { None };
        }
        if !self.fits::<4>(window) || (self.iso_gap && !matches!(window[10], b'T' | b' ')) {
            return None;
        }
        let [hour, minute, second] = self.time.map(|pair| pair.read(window));
        let micros = match self.fraction {
            [first, ..] if first.is_absent() => 0,
            pairs => pairs.iter().fold(0, |micros, pair| micros * 100 + pair.read(window)),
        };
        let time = time_of_day(hour, minute, second, micros)?;
        if let Shape::Time = self.shape {
            return Some(time);
        }
        let days = self.days(window)?;
        Some(if let Shape::DateTime = self.shape { days * MICROS_PER_DAY + time } else { days })
    }

    /// Whether the digits and the text are all in their places.
    #[inline]
    fn fits<const WORDS: usize>(&self, window: &[u8; WINDOW]) -> bool {
        let mut faults = 0;
        for at in 0..WORDS {
            let distance = (word(window, at) ^ word(&self.expected, at)) & word(&self.checked, at);
            faults |= over_limit(distance, word(&self.limit, at));
        }
        faults == 0
    }

    #[inline(always)]
    fn days(&self, window: &[u8; WINDOW]) -> Option<i64> {
        let (year, day) = (self.year.read(window), self.day.read(window));
        let year =
            if self.hundreds.is_absent() { self.century.year(year) } else { self.hundreds.read(window) * 100 + year };
        if self.month.is_absent() {
            let day = self.day_lead.read(window) * 10 + day;
            return Some(i64::from(civil::days(year, 1, 1)?) + i64::from(day) - 1).filter(|_| (1..=365).contains(&day));
        }
        civil::days(year, self.month.read(window), day).map(i64::from)
    }
}

#[inline]
fn word(bytes: &[u8; WINDOW], at: usize) -> u64 {
    u64::from_le_bytes(bytes.as_chunks().0[at])
}

/// Not zero if a byte is past its limit. A carry into the next byte comes only from one that is.
#[inline]
fn over_limit(distance: u64, limit: u64) -> u64 {
    (distance.wrapping_add(limit) | distance) & (0x80 * EACH_BYTE)
}

/// Reads a year, month and day in two words with no branch, so that many are read at once.
#[derive(Clone, Copy)]
pub struct QuickDays {
    /// For each word: what is expected, what is checked, and the limits.
    checks: [[u64; 3]; 2],
    /// For the hundreds, year, month and day: how far each word is turned, and what is then kept of it.
    pairs: [[(u32, u64); 2]; 4],
    /// Under `yy`.
    century: Option<Century>,
}

impl QuickDays {
    /// The day's number, and whether it is sure.
    #[inline(always)]
    pub fn read(&self, words: [u64; 2]) -> (i32, bool) {
        let fault = |at: usize| over_limit((words[at] ^ self.checks[at][0]) & self.checks[at][1], self.checks[at][2]);
        let pair = |at: usize| {
            let [(first, low), (second, high)] = self.pairs[at];
            let digits = (words[0] >> (first % 64) & low | words[1].rotate_right(second) & high) as u32;
            (digits & 0xF) * 10 + (digits >> 8)
        };
        let year = match self.century {
            Some(century) => century.year(pair(1)),
            None => pair(0) * 100 + pair(1),
        };
        let (days, sure) = civil::usual_days(year, pair(2), pair(3));
        (days, sure & (fault(0) | fault(1) == 0))
    }
}
