//! The kernels for strings.

use super::marked::MarkedColumn;
use super::trim::{BLANK_MASK, TrimmedColumn};
use crate::blocks::Cell;
use crate::value::column::Values;
use crate::vector::{GAP, bits, lanes, pack, squeeze, tuned, window};

/// The most bytes that are copied for a cell without regard to its length.
const WIDEST_WINDOW: usize = 64;

/// Copies the cells into one buffer, as Arrow holds strings.
pub(super) fn texts(column: &TrimmedColumn<'_>) -> MarkedColumn {
    let bytes = column.bytes;
    let cells = &column.cells[..];
    let mut offsets = Vec::with_capacity(cells.len() + 1);
    offsets.push(0);
    // The closure owns the sum, so that it stays in a register even where `extend` is not inlined.
    let mut end = 0;
    offsets.extend(cells.iter().map(move |cell| {
        end += cell.size();
        end as i32
    }));
    let total_len = offsets[cells.len()];
    let mut out = vec![0; total_len as usize + WIDEST_WINDOW];
    match column.longest {
        ..=16 => copy_windows::<16>(bytes, cells, &offsets, &mut out),
        17..=32 => copy_windows::<32>(bytes, cells, &offsets, &mut out),
        33..=64 => copy_windows::<WIDEST_WINDOW>(bytes, cells, &offsets, &mut out),
        _ => {
            for (cell, &at) in cells.iter().zip(&offsets) {
                out[at as usize..][..cell.size() as usize].copy_from_slice(&bytes[cell.range()]);
            }
        }
    }
    out.truncate(total_len as usize);
    // A cell that is not plain seems very long, so a column of short cells has none.
    let marks =
        if column.longest as usize <= WIDEST_WINDOW { Vec::new() } else { bits(cells, |cell| !cell.is_plain()) };
    MarkedColumn { values: Values::Text { offsets, bytes: out }, valid: bits(cells, |cell| cell.len > 0), marks }
}

/// Copies `WINDOW` bytes for each cell, whatever its length. The next cell overwrites the excess.
fn copy_windows<const WINDOW: usize>(bytes: &[u8], cells: &[Cell], offsets: &[i32], out: &mut [u8]) {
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

/// Reads a field of one character that has no null list or trim of its own. `cells` are not trimmed.
pub(super) fn letters(bytes: &[u8], cells: &[Cell]) -> MarkedColumn {
    let first_bytes = lanes(cells.iter(), move |cell| bytes[cell.start as usize]);
    let letters =
        lanes(
            cells.iter().zip(&first_bytes),
            |(cell, &first)| {
                if (cell.len == 1) & (first & BLANK_MASK != 0) { first } else { GAP }
            },
        );
    let lengths = lanes(letters.iter(), |&letter| u8::from(letter != GAP));
    let valid = pack(&lengths);
    let mut out = Vec::new();
    squeeze(&letters, &mut out);
    let offsets = offsets_of_letters(lengths);

    // A character of several bytes is left to the general path, and so is a cell that is not plain.
    let has_longer_cell = tuned(
        #[inline(always)]
        || cells.iter().fold(0, |lengths, cell| lengths | cell.len) > 1,
    );
    let marks = if has_longer_cell { bits(cells, |cell| cell.len > 1) } else { Vec::new() };
    MarkedColumn { values: Values::Text { offsets, bytes: out }, valid, marks }
}

/// The offsets of texts whose lengths are all 0 or 1, worked out eight at a time.
fn offsets_of_letters(mut lengths: Vec<u8>) -> Vec<i32> {
    let rows = lengths.len();
    lengths.resize(rows.next_multiple_of(8), 0);
    let mut offsets = vec![0; lengths.len() + 1];
    tuned(
        #[inline(always)]
        || {
            let mut total_before = 0;
            for (lengths, offsets) in lengths.as_chunks().0.iter().zip(offsets[1..].as_chunks_mut::<8>().0) {
                // The multiplication turns each byte into the sum of the lengths up to and including its own.
                let sums = u64::from_le_bytes(*lengths).wrapping_mul(0x0101_0101_0101_0101);
                *offsets = (wide::i32x8::from(sums.to_le_bytes().map(i32::from)) + total_before).to_array();
                total_before += (sums >> 56) as i32;
            }
        },
    );
    offsets.truncate(rows + 1);
    offsets
}
