//! The kernels for strings: each copies a whole window, and moves on by the text's length.

use super::trim::Trimmer;
use super::{Bits, Taken, each, window};
use crate::format::Cell;
use crate::value::column::Values;

/// `WINDOW` is `16 * N`.
#[inline(never)]
pub fn texts<const N: usize, const WINDOW: usize>(
    trimmer: &Trimmer,
    bytes: &[u8],
    cells: &[Cell],
) -> (Values, Bits, Bits) {
    let room = cells.iter().map(|cell| cell.size()).sum::<u32>() as usize;
    let (mut offsets, mut out, mut end) = (vec![0; cells.len() + 1], vec![0; room + WINDOW], 0);
    let target = &mut out[..];
    let (valid, marks) = each(cells, &mut offsets[1..], |cell| {
        let Taken { value: text, present, sure } = trimmer.trim::<N>(bytes, cell);
        if text.len <= WINDOW {
            target[end..end + WINDOW].copy_from_slice(window::<WINDOW>(bytes, text.start));
        } else {
            target[end..end + text.len].copy_from_slice(&bytes[text.start..text.start + text.len]);
        }
        end += text.len * usize::from(present);
        Taken { value: end as i32, present, sure }
    });
    out.truncate(end);
    (Values::Text { offsets, bytes: out }, valid, marks)
}

/// For fields of one character, with no null list or trim of their own.
#[inline(never)]
pub fn letters(bytes: &[u8], cells: &[Cell]) -> (Values, Bits, Bits) {
    let (mut offsets, mut out, mut end) = (vec![0; cells.len() + 1], vec![0; cells.len()], 0);
    let target = &mut out[..];
    let (valid, marks) = each(cells, &mut offsets[1..], |cell| {
        let letter = bytes[cell.start as usize];
        let present = (cell.len == 1) & (letter & !b' ' != 0);
        target[end] = letter;
        end += usize::from(present);
        Taken { value: end as i32, present, sure: cell.len <= 1 }
    });
    out.truncate(end);
    (Values::Text { offsets, bytes: out }, valid, marks)
}
