//! The kernels for dates and times whose pattern has a fixed width.

use super::marked::UNSURE;
use super::trim::TrimmedColumn;
use crate::value::date::DateReader;
use crate::vector::{lanes, window};

/// Gives days, microseconds or [`UNSURE`] for each cell, or `None` if the field's pattern has no quick reader.
pub(super) fn numbers(column: &TrimmedColumn<'_>, reader: &DateReader) -> Option<Vec<i64>> {
    let quick = reader.quick()?;
    let width = quick.width() as u32;
    let cells = column.cells.iter();
    // A date alone fits two words, and so many can be read at once.
    if let Some(days_reader) = quick.days_only() {
        let has_two_words = width > 8;
        let tails = if has_two_words { column.words_at(|cell| cell.start + 8) } else { Vec::new() };
        return Some(lanes(
            cells.zip(column.heads()).zip(if has_two_words { &tails } else { column.heads() }),
            #[inline(always)]
            move |((cell, &head), &tail)| {
                let (days, is_sure) = days_reader.read([head, tail]);
                if is_sure & (cell.len == width) { days.into() } else { UNSURE }
            },
        ));
    }
    let bytes = column.bytes;
    Some(lanes(
        cells,
        #[inline(always)]
        move |cell| quick.read(window(bytes, cell.start as usize)).filter(|_| cell.len == width).unwrap_or(UNSURE),
    ))
}
