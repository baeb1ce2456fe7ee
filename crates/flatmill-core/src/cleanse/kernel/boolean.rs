//! The kernel for booleans.

use super::marked::UNSURE;
use super::trim::TrimmedColumn;
use crate::value::Syntax;
use crate::vector::{first_bytes, lanes};

/// The usual spellings of a field's texts for true and false, such as `yes`, `Yes` and `YES`.
/// A text that is not ASCII, or is longer than a word, is left to the general path.
pub(super) struct Spellings(Vec<Spelling>);

#[derive(Clone, Copy, PartialEq)]
struct Spelling {
    /// The text, with zeros behind it.
    word: u64,
    len: u32,
    value: bool,
}

impl Spellings {
    pub(super) fn new(syntax: &Syntax) -> Spellings {
        let listed = if let Syntax::Boolean(listed) = syntax { &listed[..] } else { &[] };
        let mut spellings = Vec::new();
        for (lower, value) in listed.iter().filter(|(text, _)| text.is_ascii() && (1..=8).contains(&text.len())) {
            let capitalised = lower[..1].to_ascii_uppercase() + &lower[1..];
            for text in [lower, &capitalised, &lower.to_ascii_uppercase()] {
                let word = text.bytes().rfold(0, |word, byte| word << 8 | u64::from(byte));
                spellings.push(Spelling { word, len: text.len() as u32, value: *value });
            }
        }
        spellings.dedup();
        Spellings(spellings)
    }

    /// Gives 1, 0 or [`UNSURE`] for each cell.
    ///
    /// A column seldom has more than two spellings. So each round takes the first cell that has no value yet, and reads
    /// all cells that are spelled like it in one pass.
    pub(super) fn read(&self, column: &TrimmedColumn<'_>) -> Vec<i64> {
        let cells = &column.cells[..];
        let heads = column.heads();
        let mut values = vec![UNSURE; cells.len()];
        let mut next_row = 0;
        while let Some(row) = (next_row..values.len()).find(|&row| values[row] == UNSURE && cells[row].len > 0) {
            let is_in_row = |spelling: &&Spelling| {
                cells[row].len == spelling.len && heads[row] & first_bytes(spelling.len) == spelling.word
            };
            if let Some(&Spelling { word, len, value }) = self.0.iter().find(is_in_row) {
                values = lanes(cells.iter().zip(heads).zip(&values), move |((cell, &head), &earlier)| {
                    if (cell.len == len) & (head & first_bytes(len) == word) { value.into() } else { earlier }
                });
            }
            next_row = row + 1;
        }
        values
    }
}
