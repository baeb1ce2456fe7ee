//! The kernels for stored numbers, which are big-endian.
//!
//! A number's last eight bytes are read as its low word, and any before them as its high word.

use super::digits::Digits;
use super::marked::{UNSURE, signed_or_unsure};
use super::trim::TrimmedColumn;
use crate::value::stored::{StoredForm, StoredNumber};
use crate::vector::lanes;

/// The most bytes in a number that these kernels read: two words.
const MAX_WIDTH: u32 = 16;

/// The low word of a packed number holds its sign and 15 digits.
const TEN_TO_THE_15: u64 = 1_000_000_000_000_000;
/// A packed number fits an `i64` if the digits in its high word are below this.
const PACKED_HIGH_LIMIT: u64 = 9000;

/// Gives each value that fits an `i64`, and [`UNSURE`] for the others. A float is given as its bits.
pub(super) fn numbers(column: &TrimmedColumn<'_>, stored: StoredNumber) -> Option<Vec<i64>> {
    let width = Some(stored.width).filter(|&width| width <= MAX_WIDTH)?;
    Some(match stored.form {
        StoredForm::Packed => read_each(
            column,
            width,
            #[inline(always)]
            |high, low| {
                // The last four bits are the sign. It is no digit, and B and D are negative.
                let sign = low & 0xF;
                let high = unpack(high);
                let low = unpack(low >> 4);
                let magnitude = high.value.wrapping_mul(TEN_TO_THE_15).wrapping_add(low.value);
                let is_sure = high.are_valid & low.are_valid & (sign > 9) & (high.value < PACKED_HIGH_LIMIT);
                signed_or_unsure((sign == 0xB) | (sign == 0xD), magnitude, is_sure)
            },
        ),
        StoredForm::Binary => {
            let unused_low_bits = 64 - 8 * width.min(8);
            let high_mask = !u64::MAX.unbounded_shl(8 * width.saturating_sub(8));
            read_each(
                column,
                width,
                #[inline(always)]
                move |high, low| {
                    // The two shifts extend the sign. The value fits if the high word only repeats that sign.
                    let value = (low << unused_low_bits) as i64 >> unused_low_bits;
                    if high == (value >> 63) as u64 & high_mask { value } else { UNSURE }
                },
            )
        }
        StoredForm::Unsigned => read_each(
            column,
            width,
            #[inline(always)]
            |high, low| if high | low >> 63 == 0 { low as i64 } else { UNSURE },
        ),
        StoredForm::Ieee | StoredForm::Ibm => {
            read_each(column, width, move |_, low| stored.float(low).map_or(UNSURE, |value| value.to_bits() as i64))
        }
    })
}

/// Calls `read` with the high and the low word of each cell. A cell that is not `width` bytes long gives [`UNSURE`].
#[inline(always)]
fn read_each(column: &TrimmedColumn<'_>, width: u32, read: impl Fn(u64, u64) -> i64) -> Vec<i64> {
    let cells = column.cells.iter().zip(column.heads());
    if width <= 8 {
        return lanes(
            cells,
            #[inline(always)]
            move |(cell, head)| {
                let value = read(0, head.swap_bytes() >> (64 - 8 * width));
                if cell.len == width { value } else { UNSURE }
            },
        );
    }
    let tails = column.words_at(|cell| cell.start + width - 8);
    lanes(
        cells.zip(&tails),
        #[inline(always)]
        move |((cell, head), tail)| {
            let value = read(head.swap_bytes() >> (128 - 8 * width), tail.swap_bytes());
            if cell.len == width { value } else { UNSURE }
        },
    )
}

/// Reads sixteen digits of four bits each.
#[inline(always)]
fn unpack(digits: u64) -> Digits {
    // Joins neighbouring groups of `bits` bits. The upper group of each pair counts 2^`bits` times in the word, but
    // should count `weight` times, so the difference is subtracted.
    let join = |groups: u64, bits: u32, lower_mask: u64, weight: u64| {
        groups.wrapping_sub((groups >> bits & lower_mask).wrapping_mul((1 << bits) - weight))
    };
    let pairs = join(digits, 4, 0x0F0F_0F0F_0F0F_0F0F, 10);
    let fours = join(pairs, 8, 0x00FF_00FF_00FF_00FF, 100);
    let eights = join(fours, 16, 0x0000_FFFF_0000_FFFF, 10_000);
    let value = join(eights, 32, 0xFFFF_FFFF, 100_000_000);
    // Four bits are above 9 if the bit for 8 is set together with that for 4 or for 2.
    let are_valid = digits & (digits << 1 | digits << 2) & 0x8888_8888_8888_8888 == 0;
    Digits { value, are_valid }
}
