//! The quick path for patterns in which every digit has a fixed position. It checks eight bytes at a time.

use super::parts::{Century, time_of_day};
use super::pattern::{self, DateComponent, LetterRun, PatternToken};
use crate::value::civil::{self, MICROS_PER_DAY};
use crate::value::types::Type;
use crate::vector::first_bytes;

const WINDOW: usize = 32;
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
/// A byte is checked by XOR-ing it with the expected byte and adding a limit: the sum has its top bit set if the byte
/// is wrong. This limit lets a difference of 0 to 9 pass, so any digit passes where `0` is expected.
const DIGIT_LIMIT: u8 = 0x76;
/// This limit lets only the expected byte pass.
const TEXT_LIMIT: u8 = 0x7f;

/// Reads the usual cells of one pattern, and leaves the rest to `DateReader::read`.
#[derive(Clone)]
pub struct QuickDate {
    shape: CellShape,
    width: usize,
    /// The pattern's text, with `0` for each digit.
    expected: [u8; WINDOW],
    /// [`DIGIT_LIMIT`] or [`TEXT_LIMIT`] for each byte.
    limit: [u8; WINDOW],
    /// 0xFF for each byte that is checked, and 0 for the rest.
    checked: [u8; WINDOW],
    /// Whether this is an ISO datetime, which may have `T` or a space between its date and its time.
    iso_gap: bool,
    century: Century,
    /// Absent under `yy`.
    hundreds: DigitPair,
    year: DigitPair,
    /// Absent when the day is of the year.
    month: DigitPair,
    day: DigitPair,
    /// The first digit of a day of the year, as tens.
    day_lead: DigitPair,
    time: [DigitPair; 3],
    fraction: [DigitPair; 3],
}

#[derive(Clone, Copy)]
enum CellShape {
    /// A date with no time, in at most 16 bytes.
    Date,
    Time,
    DateTime,
    /// A date whose time is checked and dropped, or one of over 16 bytes.
    DateOfDateTime,
}

/// Where a number of two digits lies in the cell. An absent one reads as zero.
#[derive(Clone, Copy, Default)]
struct DigitPair {
    at: u8,
    mask: u16,
}

impl DigitPair {
    /// With `digits` of 1, the second digit reads as zero.
    fn new(at: usize, digits: usize) -> Option<DigitPair> {
        (at + 2 <= WINDOW).then_some(DigitPair { at: at as u8, mask: if digits == 1 { 0x000f } else { 0x0f0f } })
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
    pub(super) fn new(kind: Type, tokens: &[PatternToken], century: Century) -> Option<QuickDate> {
        let absent = DigitPair::default();
        let mut quick = QuickDate {
            shape: CellShape::DateTime,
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
                PatternToken::Text(text) if text.is_ascii() => {
                    text.bytes().try_for_each(|byte| quick.push(byte, TEXT_LIMIT))?
                }
                PatternToken::Letters(run) if run.is_number() && run.count == run.full_width() => {
                    quick.push_number(*run)?
                }
                _ => return None,
            }
        }
        quick.shape = match kind {
            Type::Date if quick.width <= 16 && quick.time[0].is_absent() => CellShape::Date,
            Type::Date => CellShape::DateOfDateTime,
            Type::Time if quick.year.is_absent() => CellShape::Time,
            Type::DateTime => CellShape::DateTime,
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
            quick.iso_gap = true;
            quick.checked[10] = 0;
        }
        Some(quick)
    }

    fn push(&mut self, expected: u8, limit: u8) -> Option<()> {
        *self.expected.get_mut(self.width)? = expected;
        self.limit[self.width] = limit;
        self.checked[self.width] = 0xff;
        self.width += 1;
        Some(())
    }

    fn push_number(&mut self, LetterRun { component, count, .. }: LetterRun) -> Option<()> {
        let at = self.width;
        let pair = |skip| DigitPair::new(at + skip, 2);
        match component {
            DateComponent::Year if count == 2 => self.year = pair(0)?,
            DateComponent::Year => {
                self.hundreds = pair(0)?;
                self.year = pair(2)?;
            }
            DateComponent::Month => self.month = pair(0)?,
            DateComponent::Day => self.day = pair(0)?,
            DateComponent::DayOfYear => {
                self.day_lead = DigitPair::new(at, 1)?;
                self.day = pair(1)?;
            }
            DateComponent::Hour => self.time[0] = pair(0)?,
            DateComponent::Minute => self.time[1] = pair(0)?,
            DateComponent::Second => self.time[2] = pair(0)?,
            DateComponent::Fraction => {
                for skip in (0..count.min(6)).step_by(2) {
                    self.fraction[skip / 2] = DigitPair::new(at + skip, count - skip)?;
                }
            }
            _ => return None,
        }
        // The digits of a fraction past microseconds must be zeros.
        (0..count).try_for_each(|digit| self.push(b'0', if digit < 6 { DIGIT_LIMIT } else { TEXT_LIMIT }))
    }

    /// The bytes in a cell, at most 32.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    /// An even quicker reader, if the pattern is a date with a month in at most 16 bytes.
    pub fn days_only(&self) -> Option<QuickDays> {
        let check = |at: usize| WordCheck {
            expected: word(&self.expected, at),
            checked: word(&self.checked, at),
            limit: word(&self.limit, at),
        };
        (matches!(self.shape, CellShape::Date) && !self.month.is_absent()).then(|| QuickDays {
            checks: [check(0), check(1)],
            hundreds: PairInWords::new(self.hundreds),
            year: PairInWords::new(self.year),
            month: PairInWords::new(self.month),
            day: PairInWords::new(self.day),
            century: self.hundreds.is_absent().then_some(self.century),
        })
    }

    /// The value of the cell of [`QuickDate::width`] bytes that starts `window`, or `None` for anything unusual.
    #[inline]
    pub fn read(&self, window: &[u8; WINDOW]) -> Option<i64> {
        if let CellShape::Date = self.shape {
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
        if let CellShape::Time = self.shape {
            return Some(time);
        }
        let days = self.days(window)?;
        Some(if let CellShape::DateTime = self.shape { days * MICROS_PER_DAY + time } else { days })
    }

    /// Whether the digits and the text are all in their places.
    #[inline]
    fn fits<const WORDS: usize>(&self, window: &[u8; WINDOW]) -> bool {
        let mut wrong_bytes = 0;
        for at in 0..WORDS {
            let distance = (word(window, at) ^ word(&self.expected, at)) & word(&self.checked, at);
            wrong_bytes |= over_limit(distance, word(&self.limit, at));
        }
        wrong_bytes == 0
    }

    #[inline(always)]
    fn days(&self, window: &[u8; WINDOW]) -> Option<i64> {
        let year = self.year.read(window);
        let day = self.day.read(window);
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

/// Returns zero if every byte is within its limit. A sum carries into the next byte only from a byte that is past its
/// limit, so a carry cannot make a good word look bad.
#[inline]
fn over_limit(distance: u64, limit: u64) -> u64 {
    (distance.wrapping_add(limit) | distance) & (0x80 * EACH_BYTE)
}

/// Reads a year, month and day from two words with no branch, so that many cells are read at once.
#[derive(Clone, Copy)]
pub struct QuickDays {
    checks: [WordCheck; 2],
    hundreds: PairInWords,
    year: PairInWords,
    month: PairInWords,
    day: PairInWords,
    /// Set if the year has only two digits.
    century: Option<Century>,
}

impl QuickDays {
    /// Returns the day's number, and whether that is known to be right. If not, the general reader must decide.
    #[inline(always)]
    pub fn read(&self, words: [u64; 2]) -> (i32, bool) {
        let year = match self.century {
            Some(century) => century.year(self.year.read(words)),
            None => self.hundreds.read(words) * 100 + self.year.read(words),
        };
        let (days, exists) = civil::usual_days(year, self.month.read(words), self.day.read(words));
        let wrong_bytes = self.checks[0].wrong_bytes(words[0]) | self.checks[1].wrong_bytes(words[1]);
        (days, exists & (wrong_bytes == 0))
    }
}

/// Eight bytes of the arrays in [`QuickDate`] that have these names.
#[derive(Clone, Copy)]
struct WordCheck {
    expected: u64,
    checked: u64,
    limit: u64,
}

impl WordCheck {
    #[inline(always)]
    fn wrong_bytes(&self, word: u64) -> u64 {
        over_limit((word ^ self.expected) & self.checked, self.limit)
    }
}

/// Where a number of two digits lies in two words. It may have a digit in each.
#[derive(Clone, Copy)]
struct PairInWords {
    /// How many bits come before its first digit.
    shift: u32,
    /// After the shift, these are its bits in the first word.
    first_mask: u64,
    /// After a rotation by the shift, these are its bits in the second word.
    second_mask: u64,
}

impl PairInWords {
    fn new(DigitPair { at, mask }: DigitPair) -> PairInWords {
        let in_first = first_bytes(8u32.saturating_sub(at.into()));
        let mask = u64::from(mask);
        PairInWords { shift: 8 * u32::from(at), first_mask: mask & in_first, second_mask: mask & !in_first }
    }

    #[inline(always)]
    fn read(&self, words: [u64; 2]) -> u32 {
        let first = words[0] >> (self.shift % 64) & self.first_mask;
        let second = words[1].rotate_right(self.shift) & self.second_mask;
        let digits = (first | second) as u32;
        (digits & 0xF) * 10 + (digits >> 8)
    }
}
