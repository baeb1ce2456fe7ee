//! The kernels for strings: each copies a whole window, and moves on by the text's length.

use super::{Taken, window};
use crate::format::Cell;
use crate::value::column::Values;
use crate::vector::{bits, tuned};

/// `cells` are trimmed.
pub fn texts(bytes: &[u8], cells: &[Cell]) -> Taken {
    tuned(
        #[inline(always)]
        || {
            let (room, longest) =
                cells.iter().fold((0, 0), |(room, longest), cell| (room + cell.size(), cell.len.max(longest)));
            let (mut offsets, mut out) = (vec![0; cells.len() + 1], vec![0; room as usize + 32]);
            match longest {
                ..=16 => copy::<16>(bytes, cells, &mut offsets[1..], &mut out),
                17..=32 => copy::<32>(bytes, cells, &mut offsets[1..], &mut out),
                _ => {
                    out.clear();
                    for (cell, offset) in cells.iter().zip(&mut offsets[1..]) {
                        out.extend_from_slice(&bytes[cell.range()]);
                        *offset = out.len() as i32;
                    }
                }
            }
            out.truncate(room as usize);
            let marks = if longest <= 32 { Vec::new() } else { bits(cells, |cell| !cell.is_plain()) };
            Taken { values: Values::Text { offsets, bytes: out }, valid: bits(cells, |cell| cell.len > 0), marks }
        },
    )
}

#[inline(always)]
fn copy<const WINDOW: usize>(bytes: &[u8], cells: &[Cell], offsets: &mut [i32], out: &mut [u8]) {
    let mut end = 0u32;
    for (cell, offset) in cells.iter().zip(offsets) {
        out[end as usize..end as usize + WINDOW].copy_from_slice(window::<WINDOW>(bytes, cell.start as usize));
        end += cell.len;
        *offset = end as i32;
    }
}

/// For fields of one character, with no null list or trim of their own. `cells` are as they were cut.
pub fn letters(bytes: &[u8], cells: &[Cell]) -> Taken {
    tuned(
        #[inline(always)]
        || {
            let mut out = vec![0; cells.len()];
            for (letter, cell) in out.iter_mut().zip(cells) {
                *letter = bytes[cell.start as usize] * u8::from(cell.len == 1);
            }
            let is_present = |letter: u8| letter & !b' ' != 0;
            let valid = bits(&out, |&letter| is_present(letter));
            let (mut offsets, mut end, letters) = (vec![0; cells.len() + 1], 0, &mut out[..]);
            for (row, offset) in (0..letters.len()).zip(&mut offsets[1..]) {
                let letter = letters[row];
                letters[end] = letter;
                end += usize::from(is_present(letter));
                *offset = end as i32;
            }
            out.truncate(end);
            Taken { values: Values::Text { offsets, bytes: out }, valid, marks: bits(cells, |cell| cell.len > 1) }
        },
    )
}
