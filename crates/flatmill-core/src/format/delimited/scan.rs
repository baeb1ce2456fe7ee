//! Finds the delimiters of a usual row, 64 bytes at a time.
//!
//! Each mask here has one bit for each byte of a window of 64, and the lowest bit is the first byte's.

use std::ops::Range;

use super::syntax::RowSyntax;
use crate::vector::matching;

/// What quotes a usual row has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quotes {
    None,
    AroundCells,
    /// Around cells, and also doubled inside one.
    Doubled,
}

/// Calls `found` with each window's start and the mask of its delimiters.
///
/// Returns `None` if the row is not usual, and the masks then mean nothing. A row is not usual if it has an escape, a
/// quote that is data or is left open, or anything between a quote and its delimiter.
#[inline(always)]
pub(super) fn scan(
    syntax: &RowSyntax,
    bytes: &[u8],
    row: Range<usize>,
    mut found: impl FnMut(usize, u64),
) -> Option<Quotes> {
    let &[delimiter] = syntax.delimiter.as_bytes() else { return None };
    // These three say what the last byte of the window before was. A row starts as if after a delimiter.
    // `was_inside` has all bits set or none, and the others use only the lowest.
    let mut was_inside = 0;
    let mut was_delimiter = 1;
    let mut was_close = 0;
    // These three gather bits from all windows. It only matters whether they are zero.
    let mut unusual = 0;
    let mut any_quotes = 0;
    let mut doubled = 0;
    let mut padded_window = [0; 64];
    let mut start = row.start;
    while start < row.end {
        let window = bytes[start..].first_chunk::<64>().unwrap_or_else(|| {
            padded_window[..bytes.len() - start].copy_from_slice(&bytes[start..]);
            &padded_window
        });
        let in_row = u64::MAX >> 64usize.saturating_sub(row.end - start);
        let mut delimiters = matching(window, [delimiter]) & in_row;
        let quotes = if let Some(quote) = syntax.quote { matching(window, [quote]) & in_row } else { 0 };
        if let Some(escape) = syntax.escape {
            unusual |= matching(window, [escape]) & in_row;
        }
        if quotes | was_inside | was_close != 0 {
            // A byte is inside quotes if the number of quotes up to and including it is odd.
            let inside = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |odd, shift| odd ^ odd << shift) ^ was_inside;
            let opens = quotes & inside;
            let closes = quotes & !inside;
            let after_close = closes << 1 | was_close;
            delimiters &= !inside;
            // An opening quote must start a cell, or be the second of a doubled pair.
            unusual |= opens & !(delimiters << 1 | was_delimiter | after_close);
            // A closing quote must end a cell, or be the first of a doubled pair.
            unusual |= after_close & in_row & !(delimiters | quotes);
            any_quotes |= quotes;
            doubled |= opens & after_close;
            was_inside = (inside >> 63).wrapping_neg();
            was_close = closes >> 63;
        }
        found(start, delimiters);
        start += 64;
        was_delimiter = delimiters >> 63;
    }
    if unusual | was_inside != 0 {
        None
    } else if any_quotes == 0 {
        Some(Quotes::None)
    } else if doubled == 0 {
        Some(Quotes::AroundCells)
    } else {
        Some(Quotes::Doubled)
    }
}
