//! Finds the delimiters of a usual row, 64 bytes at a time.

use std::ops::Range;

use super::Marks;
use crate::vector::matching;

/// What quotes a usual row has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quotes {
    None,
    AroundCells,
    Doubled,
}

/// Gives `found` each window's start and a bit for each delimiter in it. Returns `None`, and the bits mean nothing,
/// if the row has an escape, a quote that is data or is left open, or anything between a quote and its delimiter.
#[inline(always)]
pub(super) fn scan(
    marks: &Marks,
    bytes: &[u8],
    row: Range<usize>,
    mut found: impl FnMut(usize, u64),
) -> Option<Quotes> {
    let &[delimiter] = marks.delimiter.as_bytes() else { return None };
    // What the last byte of one window means for the first of the next.
    let (mut was_inside, mut was_delimiter, mut was_close) = (0, 1, 0);
    let (mut unusual, mut any, mut doubled) = (0, 0, 0);
    let (mut start, mut last) = (row.start, [0; 64]);
    while start < row.end {
        let window = bytes[start..].first_chunk::<64>().unwrap_or_else(|| {
            last[..bytes.len() - start].copy_from_slice(&bytes[start..]);
            &last
        });
        let live = u64::MAX >> 64usize.saturating_sub(row.end - start);
        let mut delimiters = matching(window, [delimiter]) & live;
        let quotes = if let Some(quote) = marks.quote { matching(window, [quote]) & live } else { 0 };
        if let Some(escape) = marks.escape {
            unusual |= matching(window, [escape]) & live;
        }
        if quotes | was_inside | was_close != 0 {
            let inside = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |odd, shift| odd ^ odd << shift) ^ was_inside;
            let (opens, closes) = (quotes & inside, quotes & !inside);
            let after_close = closes << 1 | was_close;
            delimiters &= !inside;
            unusual |= opens & !(delimiters << 1 | was_delimiter | after_close);
            unusual |= after_close & live & !(delimiters | quotes);
            (any, doubled) = (any | quotes, doubled | opens & after_close);
            (was_inside, was_close) = ((inside >> 63).wrapping_neg(), closes >> 63);
        }
        found(start, delimiters);
        (start, was_delimiter) = (start + 64, delimiters >> 63);
    }
    match (unusual | was_inside, any, doubled) {
        (1.., _, _) => None,
        (_, 0, _) => Some(Quotes::None),
        (_, _, 0) => Some(Quotes::AroundCells),
        _ => Some(Quotes::Doubled),
    }
}
