//! The kernels for stored numbers: the last eight bytes as one word, and any before them as another.

use super::UNSURE;
use super::digits::signed;
use super::trim::Trimmed;
use crate::value::stored::{StoredForm, StoredNumber};
use crate::vector::lanes;

/// Each value that fits a word, or [`UNSURE`]. A float is its bits.
pub(super) fn numbers(column: &Trimmed<'_>, stored: StoredNumber) -> Option<Vec<i64>> {
    let width = Some(stored.width).filter(|&width| width <= 16)?;
    let spare = 64 - 8 * width.min(8);
    Some(match stored.form {
        StoredForm::Packed => each(
            column,
            width,
            #[inline(always)]
            |high, low| {
                let (sign, high, low) = (low & 0xF, unpack(high), unpack(low >> 4));
                let size = high.0.wrapping_mul(1_000_000_000_000_000).wrapping_add(low.0);
                signed((sign == 0xB) | (sign == 0xD), size, high.1 & low.1 & (sign > 9) & (high.0 < 9000))
            },
        ),
        StoredForm::Binary => {
            let ones = !u64::MAX.unbounded_shl(8 * width.saturating_sub(8));
            each(
                column,
                width,
                #[inline(always)]
                move |high, low| {
                    let value = (low << spare) as i64 >> spare;
                    if high == (value >> 63) as u64 & ones { value } else { UNSURE }
                },
            )
        }
        StoredForm::Unsigned => each(
            column,
            width,
            #[inline(always)]
            |high, low| signed(false, low, high | low >> 63 == 0),
        ),
        StoredForm::Ieee | StoredForm::Ibm => {
            each(column, width, move |_, low| stored.float(low).map_or(UNSURE, |value| value.to_bits() as i64))
        }
    })
}

/// `read` of the high and the low word of each cell that is there.
#[inline(always)]
fn each(column: &Trimmed<'_>, width: u32, read: impl Fn(u64, u64) -> i64) -> Vec<i64> {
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
    let tails = column.words(|cell| cell.start + width - 8);
    lanes(
        cells.zip(&tails),
        #[inline(always)]
        move |((cell, head), tail)| {
            let value = read(head.swap_bytes() >> (128 - 8 * width), tail.swap_bytes());
            if cell.len == width { value } else { UNSURE }
        },
    )
}

/// Sixteen digits of four bits as a number, and whether all are digits.
#[inline(always)]
fn unpack(digits: u64) -> (u64, bool) {
    // Each step takes from pairs of neighbours what the upper one weighs too much.
    let step = |all: u64, bits: u32, lower: u64, weight: u64| {
        all.wrapping_sub((all >> bits & lower).wrapping_mul((1 << bits) - weight))
    };
    let pairs = step(digits, 4, 0x0F0F_0F0F_0F0F_0F0F, 10);
    let eights = step(step(pairs, 8, 0x00FF_00FF_00FF_00FF, 100), 16, 0x0000_FFFF_0000_FFFF, 10_000);
    (step(eights, 32, 0xFFFF_FFFF, 100_000_000), digits & (digits << 1 | digits << 2) & 0x8888_8888_8888_8888 == 0)
}
