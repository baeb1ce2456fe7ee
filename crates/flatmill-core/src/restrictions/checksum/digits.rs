//! What the kinds of check digit share.

/// Why a text is no number of its kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flaw {
    /// It has the wrong length, or a character that cannot stand where it does.
    Form,
    CheckDigit,
}

/// Every second digit from the end is doubled, and the digits of the result are added up.
#[inline]
pub(super) fn luhn_sum(digits: impl DoubleEndedIterator<Item = u32>) -> u32 {
    const WORTH: [[u8; 10]; 2] = [[0, 1, 2, 3, 4, 5, 6, 7, 8, 9], [0, 2, 4, 6, 8, 1, 3, 5, 7, 9]];
    digits.rev().enumerate().map(|(place, digit)| u32::from(WORTH[place % 2][digit as usize])).sum()
}
