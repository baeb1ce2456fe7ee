//! The kernels for strings.

use super::trim::Trimmed;
use super::{PADDING, Taken};
use crate::blocks::Cell;
use crate::value::column::Values;
use crate::vector::{GAP, bits, lanes, pack, squeeze, tuned, window};

pub(super) fn texts(column: &Trimmed<'_>) -> Taken {
    let (bytes, cells) = (column.bytes, &column.cells[..]);
    let mut offsets = Vec::with_capacity(cells.len() + 1);
    offsets.push(0);
    let mut room = 0;
    offsets.extend(cells.iter().map(|cell| {
        room += cell.size();
        room as i32
    }));
    let mut out = vec![0; room as usize + PADDING];
    let places = cells.iter().zip(&offsets);
    match column.longest {
        ..=16 => copy::<16>(bytes, cells, &offsets, &mut out),
        17..=32 => copy::<32>(bytes, cells, &offsets, &mut out),
        33..=64 => copy::<64>(bytes, cells, &offsets, &mut out),
        _ => places
            .for_each(|(cell, &at)| out[at as usize..][..cell.size() as usize].copy_from_slice(&bytes[cell.range()])),
    }
    out.truncate(room as usize);
    let marks = if column.longest <= 64 { Vec::new() } else { bits(cells, |cell| !cell.is_plain()) };
    Taken { values: Values::Text { offsets, bytes: out }, valid: bits(cells, |cell| cell.len > 0), marks }
}

/// Copies a whole window for each cell, of which the next cell overwrites what is too much.
fn copy<const WINDOW: usize>(bytes: &[u8], cells: &[Cell], offsets: &[i32], out: &mut [u8]) {
    tuned(
        #[inline(always)]
        move || {
            for (cell, &at) in cells.iter().zip(offsets) {
                let at = at as u32 as usize;
                out[at..at + WINDOW].copy_from_slice(window::<WINDOW>(bytes, cell.start as usize));
            }
        },
    );
}

/// For fields of one character, with no null list or trim of their own. `cells` are as they were cut.
pub(super) fn letters(bytes: &[u8], cells: &[Cell]) -> Taken {
    let firsts = lanes(cells.iter(), move |cell| bytes[cell.start as usize]);
    let letters = lanes(
        cells.iter().zip(&firsts),
        |(cell, &first)| if (cell.len == 1) & (first & !b' ' != 0) { first } else { GAP },
    );
    let mut present = lanes(letters.iter(), |&letter| u8::from(letter != GAP));
    let (valid, mut out) = (pack(&present), Vec::new());
    squeeze(&letters, &mut out);
    present.resize(cells.len().next_multiple_of(8), 0);
    let mut offsets = vec![0; present.len() + 1];
    tuned(
        #[inline(always)]
        || {
            let mut before = 0;
            for (flags, offsets) in present.as_chunks().0.iter().zip(offsets[1..].as_chunks_mut::<8>().0) {
                // Each byte becomes the sum of the flags up to it.
                let sums = u64::from_le_bytes(*flags).wrapping_mul(0x0101_0101_0101_0101);
                *offsets = (wide::i32x8::from(sums.to_le_bytes().map(i32::from)) + before).to_array();
                before += (sums >> 56) as i32;
            }
        },
    );
    offsets.truncate(cells.len() + 1);
    let odd = tuned(
        #[inline(always)]
        || cells.iter().fold(0, |lengths, cell| lengths | cell.len) > 1,
    );
    let marks = if odd { bits(cells, |cell| cell.len > 1) } else { Vec::new() };
    Taken { values: Values::Text { offsets, bytes: out }, valid, marks }
}
