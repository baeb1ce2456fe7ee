//! The kernels for numbers: a leading sign, then eight digits at a time in one word.
//!
//! Each gives a value, or [`UNSURE`]. What is not sure is arbitrary on the way, so all arithmetic wraps.

use super::UNSURE;
use super::trim::Trimmed;
use crate::blocks::Cell;
use crate::vector::{lanes, matching, window};

const ONES: u64 = 0x0101_0101_0101_0101;
const TENS: [u64; 17] = {
    let mut tens = [1; 17];
    let mut power = 1;
    while power < tens.len() {
        tens[power] = tens[power - 1] * 10;
        power += 1;
    }
    tens
};

/// The first `count` bytes of a word, from 0 to 8, as a number.
#[inline(always)]
fn eight(word: u64, count: u64) -> (u64, bool) {
    // In two steps, since a count of 0 shifts everything out.
    let half = 32u64.wrapping_sub(4 * count) % 64;
    let digits = ((word ^ (ONES * 0x30)) << half) << half;
    let sure = (digits.wrapping_add(ONES * 0x76) | digits) & (ONES * 0x80) == 0;
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    ((fours & 0xFFFF) * 10_000 + (fours >> 32), sure)
}

/// Whether a word starts with a minus, how many bytes its sign takes, and the word with a zero in their place.
#[inline(always)]
fn sign(head: u64) -> (bool, u64, u64) {
    let first = head & 0xFF;
    let signed = (first == u64::from(b'-')) | (first == u64::from(b'+'));
    (first == u64::from(b'-'), signed.into(), if signed { head ^ first ^ u64::from(b'0') } else { head })
}

#[inline(always)]
pub(super) fn signed(negative: bool, size: u64, sure: bool) -> i64 {
    let value = if negative { size.wrapping_neg() } else { size };
    if sure { value as i64 } else { UNSURE }
}

/// Whole numbers of up to 16 characters, below `limit`.
pub(super) fn wholes(column: &Trimmed<'_>, limit: u64) -> Vec<i64> {
    let cells = column.cells.iter().zip(column.heads());
    if column.longest <= 8 {
        return lanes(
            cells,
            #[inline(always)]
            move |(cell, &head)| {
                let ((negative, sign, head), len) = (sign(head), u64::from(cell.len));
                let (size, sure) = eight(head, len);
                signed(negative, size, sure & (len > sign) & (size < limit))
            },
        );
    }
    let tails = column.words(|cell| cell.start + cell.len.min(16).saturating_sub(8));
    lanes(
        cells.zip(&tails),
        #[inline(always)]
        move |((cell, &head), &tail)| {
            let ((negative, sign, head), len) = (sign(head), u64::from(cell.len));
            let (high, low) =
                (eight(head, len.saturating_sub(8)), eight(if len > 8 { tail } else { head }, len.min(8)));
            let size = (high.0 & 0xFFFF_FFFF) * 100_000_000 + low.0;
            signed(negative, size, high.1 & low.1 & (len > sign) & (len <= 16) & (size < limit))
        },
    )
}

/// The same where the first or the last digit carries the sign. `zeros` are the bytes of +0 and -0.
pub(super) fn punched(column: &Trimmed<'_>, leading: bool, zeros: [u8; 2], limit: u64) -> Vec<i64> {
    let tails = (column.longest > 8).then(|| column.words(|cell| cell.start + cell.len.min(16).saturating_sub(8)));
    lanes(
        column.cells.iter().zip(column.heads()).zip(tails.as_deref().unwrap_or(column.heads())),
        #[inline(always)]
        move |((cell, &head), &tail)| {
            let len = u64::from(cell.len);
            let (word, shift) = if leading { (head, 0) } else { (tail, 8 * (len.clamp(1, 8) - 1)) };
            let byte = word >> shift & 0xFF;
            let (plus, minus) = (byte.wrapping_sub(b'A'.into()), byte.wrapping_sub(b'J'.into()));
            let [plus_zero, minus_zero] = [byte == u64::from(zeros[0]), byte == u64::from(zeros[1])];
            let digit = if plus_zero | minus_zero { b'0'.into() } else { byte };
            let digit = if plus < 9 { plus.wrapping_add(b'1'.into()) } else { digit };
            let digit = if minus < 9 { minus.wrapping_add(b'1'.into()) } else { digit };
            let word = word ^ (byte ^ digit) << shift;
            let (head, tail) = (if leading { word } else { head }, if leading & (len > 8) { tail } else { word });
            let (high, low) = (eight(head, len.saturating_sub(8)), eight(tail, len.min(8)));
            let size = (high.0 & 0xFFFF_FFFF) * 100_000_000 + low.0;
            signed(minus_zero | (minus < 9), size, high.1 & low.1 & (len <= 16) & (size < limit))
        },
    )
}

/// A number of up to 16 characters: whether it is negative, all its digits, and how many are decimals.
#[inline(always)]
fn pointed(bytes: &[u8], cell: Cell, point: u8) -> (bool, u64, usize, bool) {
    let bytes = window::<32>(bytes, cell.start as usize);
    let word = |at: usize| u64::from_le_bytes(*window(bytes, at));
    let ((negative, sign, head), len) = (sign(word(0)), cell.len.min(16) as usize);
    let before = (matching(&bytes[..16], [point]) | 1 << len).trailing_zeros().min(16) as usize;
    let (upper, after) = (before.saturating_sub(8), len.saturating_sub(before + 1));
    let (high, low) =
        (eight(head, upper as u64), eight(if upper > 0 { word(upper) } else { head }, (before - upper) as u64));
    let fraction = eight(word(before + 1), after as u64);
    let size = (high.0 * 100_000_000 + low.0).wrapping_mul(TENS[after]).wrapping_add(fraction.0);
    let sure = (cell.len <= 16) & (after <= 8) & high.1 & low.1 & fraction.1 & (before + after > sign as usize);
    (negative, size, after, sure)
}

/// `scale` is at most 16, and `limit` at most 10^18.
pub(super) fn decimals(column: &Trimmed<'_>, point: u8, scale: usize, limit: u64) -> Vec<i64> {
    let bytes = column.bytes;
    lanes(
        column.cells.iter(),
        #[inline(always)]
        move |&cell| {
            let (negative, size, decimals, sure) = pointed(bytes, cell, point);
            let (size, overflow) = size.overflowing_mul(TENS[scale.saturating_sub(decimals)]);
            signed(negative, size, sure & (decimals <= scale) & !overflow & (size < limit))
        },
    )
}

/// The bits of floats. One division of two exact floats is rounded once, and so rightly.
pub(super) fn floats(column: &Trimmed<'_>, point: u8) -> Vec<i64> {
    let bytes = column.bytes;
    lanes(
        column.cells.iter(),
        #[inline(always)]
        move |&cell| {
            let (negative, size, decimals, sure) = pointed(bytes, cell, point);
            let value = size as i64 as f64 / TENS[decimals] as i64 as f64;
            // The bits of a negative zero are those that say "not sure".
            if sure & (size <= 1 << 53) { (if negative { -value } else { value }).to_bits() as i64 } else { UNSURE }
        },
    )
}
