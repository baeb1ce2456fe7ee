//! The kernels for numbers: a leading sign, then eight digits at a time in one word.
//!
//! Each gives a value and whether it is sure. A value that is not sure is arbitrary, so all arithmetic wraps.

use super::window;
use crate::format::Cell;
use crate::vector::matching;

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
fn eight(word: &[u8; 8], count: usize) -> (u64, bool) {
    // In two steps, since a count of 0 shifts everything out.
    let half = 32 - 4 * count;
    let digits = ((u64::from_le_bytes(*word) ^ (ONES * 0x30)) << half) << half;
    let sure = (digits.wrapping_add(ONES * 0x76) | digits) & (ONES * 0x80) == 0;
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, sure)
}

/// Up to `8 * WORDS` digits, where `WORDS` is 1 or 2. No digits are 0.
#[inline(always)]
fn unsigned<const WORDS: usize>(bytes: &[u8; 32], start: usize, len: usize) -> (u64, bool) {
    let fits = len <= 8 * WORDS;
    let len = len.min(8 * WORDS);
    if WORDS == 1 {
        let (value, sure) = eight(window(bytes, start), len);
        return (value, sure & fits);
    }
    let upper = len.saturating_sub(8);
    let (high, low) = (eight(window(bytes, start), upper), eight(window(bytes, start + upper), len - upper));
    (high.0.wrapping_mul(100_000_000).wrapping_add(low.0), high.1 & low.1 & fits)
}

/// Whether the cell is negative, and a window on what follows its sign, with the length of that.
#[inline(always)]
fn sign(bytes: &[u8], cell: Cell) -> (bool, &[u8; 32], usize) {
    let window = window::<33>(bytes, cell.start as usize);
    let signed = usize::from((window[0] == b'-') | (window[0] == b'+'));
    (window[0] == b'-', super::window(window, signed), (cell.len as usize).wrapping_sub(signed))
}

#[inline(always)]
fn signed(negative: bool, size: u64) -> i64 {
    let mask = -i64::from(negative);
    (size as i64 ^ mask).wrapping_sub(mask)
}

#[inline(always)]
pub fn whole<const WORDS: usize>(bytes: &[u8], cell: Cell) -> (i64, bool) {
    let (negative, bytes, len) = sign(bytes, cell);
    let (size, sure) = unsigned::<WORDS>(bytes, 0, len);
    (signed(negative, size), sure & (len > 0))
}

/// A number of up to 16 characters behind its sign: the sign, all its digits, and how many are decimals.
#[inline(always)]
fn pointed(bytes: &[u8], cell: Cell, point: u8) -> (bool, u64, usize, bool) {
    let (negative, bytes, len) = sign(bytes, cell);
    let (fits, len) = (len <= 16, len.min(16));
    let points = matching(&bytes[..16], [point]);
    let before = (points | 1 << len).trailing_zeros() as usize;
    let after = len.saturating_sub(before + 1);
    let (whole, fraction) = (unsigned::<2>(bytes, 0, before), unsigned::<1>(bytes, before + 1, after));
    let size = whole.0.wrapping_mul(TENS[after]).wrapping_add(fraction.0);
    (negative, size, after, fits & whole.1 & fraction.1 & (before + after > 0))
}

/// `scale` is at most 16.
#[inline(always)]
pub fn decimal(bytes: &[u8], cell: Cell, point: u8, scale: usize) -> (i64, bool) {
    let (negative, size, decimals, sure) = pointed(bytes, cell, point);
    let (size, overflow) = size.overflowing_mul(TENS[scale.saturating_sub(decimals)]);
    (signed(negative, size), sure & (decimals <= scale) & !overflow & (size < 1 << 63))
}

/// One division of two exact floats is rounded once, and so rightly.
#[inline(always)]
pub fn float(bytes: &[u8], cell: Cell, point: u8) -> (f64, bool) {
    let (negative, size, decimals, sure) = pointed(bytes, cell, point);
    let value = size as i64 as f64 / TENS[decimals] as i64 as f64;
    (if negative { -value } else { value }, sure & (size <= 1 << 53))
}
