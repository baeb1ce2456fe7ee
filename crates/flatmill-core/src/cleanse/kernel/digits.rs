//! The kernels for numbers that are written in digits: a leading sign, then eight digits at a time in one word.
//!
//! Each gives a value, or [`UNSURE`]. Cells that are no numbers go through the same steps and give arbitrary results on
//! the way, so all arithmetic wraps.

use super::marked::{UNSURE, signed_or_unsure};
use super::trim::TrimmedColumn;
use crate::blocks::Cell;
use crate::vector::{lanes, matching, window};

/// The most characters in a number that these kernels read: two words.
pub(super) const MAX_LENGTH: usize = 16;

/// A byte times this is a word with that byte in all eight positions.
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
const TEN_TO_THE_8: u64 = 100_000_000;
/// A float holds every integer up to this one exactly.
const MAX_EXACT_FLOAT: u64 = 1 << f64::MANTISSA_DIGITS;

const POWERS_OF_TEN: [u64; MAX_LENGTH + 1] = {
    let mut powers = [1; MAX_LENGTH + 1];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// Some bytes, read as a number.
pub(super) struct Digits {
    pub value: u64,
    /// Whether they were all digits. If not, `value` means nothing.
    pub are_valid: bool,
}

/// Reads the first `count` bytes of a word, from 0 to 8.
#[inline(always)]
fn read_digits(word: u64, count: u64) -> Digits {
    // Shift out the bytes past `count`, which leaves leading zeros. It takes two shifts, since one cannot be of 64
    // bits.
    let half_shift = 32u64.wrapping_sub(4 * count) % 64;
    let digits = ((word ^ (EACH_BYTE * b'0' as u64)) << half_shift) << half_shift;
    // A byte is above 9 if its top bit is set, either at once or when 0x80 - 10 is added.
    let are_valid = (digits.wrapping_add(EACH_BYTE * (0x80 - 10)) | digits) & (EACH_BYTE * 0x80) == 0;
    // Join neighbours: eight digits into four pairs, those into two groups of four, and those into one number.
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    Digits { value: (fours & 0xFFFF) * 10_000 + (fours >> 32), are_valid }
}

/// The number that has the digits of `high`, and then the eight of `low`.
#[inline(always)]
fn join_digits(high: &Digits, low: &Digits) -> u64 {
    // The mask changes no valid number, but lets the compiler use a vector multiplication of 32 bits.
    (high.value & 0xFFFF_FFFF) * TEN_TO_THE_8 + low.value
}

/// The first word of a number, with its sign taken off.
struct Unsigned {
    is_negative: bool,
    /// 1 if there was a sign, and 0 if not.
    sign_len: u64,
    /// The word, with the digit 0 in place of any sign.
    head: u64,
}

#[inline(always)]
fn take_sign(head: u64) -> Unsigned {
    let first = head & 0xFF;
    let has_sign = (first == u64::from(b'-')) | (first == u64::from(b'+'));
    Unsigned {
        is_negative: first == u64::from(b'-'),
        sign_len: has_sign.into(),
        head: if has_sign { head ^ first ^ u64::from(b'0') } else { head },
    }
}

/// The last eight bytes of each cell. For a shorter cell, it is the word at its start.
#[inline(always)]
fn tails(column: &TrimmedColumn<'_>) -> Vec<u64> {
    column.words_at(|cell| cell.start + cell.len.min(MAX_LENGTH as u32).saturating_sub(8))
}

/// Whole numbers whose magnitude is below `limit`.
pub(super) fn integers(column: &TrimmedColumn<'_>, limit: u64) -> Vec<i64> {
    let cells = column.cells.iter().zip(column.heads());
    if column.longest <= 8 {
        return lanes(
            cells,
            #[inline(always)]
            move |(cell, &head)| {
                let Unsigned { is_negative, sign_len, head } = take_sign(head);
                let len = u64::from(cell.len);
                let Digits { value, are_valid } = read_digits(head, len);
                signed_or_unsure(is_negative, value, are_valid & (len > sign_len) & (value < limit))
            },
        );
    }
    let tails = tails(column);
    lanes(
        cells.zip(&tails),
        #[inline(always)]
        move |((cell, &head), &tail)| {
            let Unsigned { is_negative, sign_len, head } = take_sign(head);
            let len = u64::from(cell.len);
            let high = read_digits(head, len.saturating_sub(8));
            let low = read_digits(if len > 8 { tail } else { head }, len.min(8));
            let magnitude = join_digits(&high, &low);
            let is_sure =
                high.are_valid & low.are_valid & (len > sign_len) & (len <= MAX_LENGTH as u64) & (magnitude < limit);
            signed_or_unsure(is_negative, magnitude, is_sure)
        },
    )
}

/// Whole numbers in which a letter stands for both the sign and one digit: the first if `is_leading`, or else the last.
///
/// `A` to `I` are +1 to +9, `J` to `R` are -1 to -9, and `zeros` are the bytes of +0 and -0.
pub(super) fn overpunched(column: &TrimmedColumn<'_>, is_leading: bool, zeros: [u8; 2], limit: u64) -> Vec<i64> {
    let tails = (column.longest > 8).then(|| tails(column));
    lanes(
        column.cells.iter().zip(column.heads()).zip(tails.as_deref().unwrap_or(column.heads())),
        #[inline(always)]
        move |((cell, &head), &tail)| {
            // Find the letter.
            let len = u64::from(cell.len);
            let word = if is_leading { head } else { tail };
            let shift = if is_leading { 0 } else { 8 * (len.clamp(1, 8) - 1) };
            let letter = word >> shift & 0xFF;

            // Put its digit in its place.
            let past_a = letter.wrapping_sub(b'A'.into());
            let past_j = letter.wrapping_sub(b'J'.into());
            let is_plus_zero = letter == u64::from(zeros[0]);
            let is_minus_zero = letter == u64::from(zeros[1]);
            let digit = if is_plus_zero | is_minus_zero { b'0'.into() } else { letter };
            let digit = if past_a < 9 { past_a.wrapping_add(b'1'.into()) } else { digit };
            let digit = if past_j < 9 { past_j.wrapping_add(b'1'.into()) } else { digit };
            let word = word ^ (letter ^ digit) << shift;
            let head = if is_leading { word } else { head };
            let tail = if is_leading & (len > 8) { tail } else { word };

            let high = read_digits(head, len.saturating_sub(8));
            let low = read_digits(tail, len.min(8));
            let magnitude = join_digits(&high, &low);
            let is_sure = high.are_valid & low.are_valid & (len <= MAX_LENGTH as u64) & (magnitude < limit);
            signed_or_unsure(is_minus_zero | (past_j < 9), magnitude, is_sure)
        },
    )
}

/// A number that may have a decimal point.
struct PointNumber {
    is_negative: bool,
    /// All its digits, as if there were no point.
    digits: u64,
    /// How many of them stand behind the point.
    decimals: usize,
    is_sure: bool,
}

/// Reads a number of up to eight decimals.
#[inline(always)]
fn read_point_number(bytes: &[u8], cell: Cell, point: u8) -> PointNumber {
    let bytes = window::<32>(bytes, cell.start as usize);
    let word_at = |at: usize| u64::from_le_bytes(*window(bytes, at));
    let Unsigned { is_negative, sign_len, head } = take_sign(word_at(0));
    let len = cell.len.min(MAX_LENGTH as u32) as usize;
    // A number without a point is read as if it had one behind its end.
    let points = matching(&bytes[..MAX_LENGTH], [point]) | 1 << len;
    let point_at = points.trailing_zeros().min(MAX_LENGTH as u32) as usize;
    let high_len = point_at.saturating_sub(8);
    let decimals = len.saturating_sub(point_at + 1);

    let high = read_digits(head, high_len as u64);
    let low = read_digits(if high_len > 0 { word_at(high_len) } else { head }, (point_at - high_len) as u64);
    let fraction = read_digits(word_at(point_at + 1), decimals as u64);
    let whole = high.value * TEN_TO_THE_8 + low.value;
    let digits = whole.wrapping_mul(POWERS_OF_TEN[decimals]).wrapping_add(fraction.value);

    let fits = (cell.len <= MAX_LENGTH as u32) & (decimals <= 8);
    let has_digit = point_at + decimals > sign_len as usize;
    let is_sure = fits & high.are_valid & low.are_valid & fraction.are_valid & has_digit;
    PointNumber { is_negative, digits, decimals, is_sure }
}

/// The digits of decimals with this `scale`, which is at most [`MAX_LENGTH`]. `limit` is at most 10^18.
pub(super) fn decimals(column: &TrimmedColumn<'_>, point: u8, scale: usize, limit: u64) -> Vec<i64> {
    let bytes = column.bytes;
    lanes(
        column.cells.iter(),
        #[inline(always)]
        move |&cell| {
            let PointNumber { is_negative, digits, decimals, is_sure } = read_point_number(bytes, cell, point);
            let (scaled, overflows) = digits.overflowing_mul(POWERS_OF_TEN[scale.saturating_sub(decimals)]);
            signed_or_unsure(is_negative, scaled, is_sure & (decimals <= scale) & !overflows & (scaled < limit))
        },
    )
}

/// The bits of floats.
///
/// The digits and the power of ten are both exact as floats. So their quotient is rounded only once, and is the float
/// nearest to the number.
pub(super) fn floats(column: &TrimmedColumn<'_>, point: u8) -> Vec<i64> {
    let bytes = column.bytes;
    lanes(
        column.cells.iter(),
        #[inline(always)]
        move |&cell| {
            let PointNumber { is_negative, digits, decimals, is_sure } = read_point_number(bytes, cell, point);
            let magnitude = digits as i64 as f64 / POWERS_OF_TEN[decimals] as i64 as f64;
            if is_sure & (digits <= MAX_EXACT_FLOAT) {
                // A negative zero has the bits of `UNSURE`, which does no harm: the general path reads it.
                (if is_negative { -magnitude } else { magnitude }).to_bits() as i64
            } else {
                UNSURE
            }
        },
    )
}
