//! The `kind` of a [`RawCell`] in JSON. Such a cell is the first token of a value, and its kind is that token's number
//! with some flags.

use std::ops::Range;

use super::scan::Token;
use crate::format::nested::RawCell;

/// The bits that hold the [`Token`].
pub(super) const TOKEN: u8 = 0x0F;
/// What those bits hold if the record has no value for the field.
pub(super) const MISSING: u8 = 0;
/// The value is a string with an escape in it.
pub(super) const ESCAPED: u8 = 0x10;
/// The record has a second value for the field.
pub(super) const TWICE: u8 = 0x20;
/// More values follow this one than the field's `repeat` allows.
pub(super) const PAST_REPEAT: u8 = 0x40;

/// A cell that is null because its whole record has a problem.
pub const VOID_CELL: RawCell = RawCell { start: 0, len: 0, kind: TOKEN };

/// The cell for a token. Outside a record, the token may have begun in an earlier block, so its start may have wrapped.
#[inline(always)]
pub(super) fn cell_of_token(token: Token, bytes: Range<usize>, has_escape: bool) -> RawCell {
    let kind = token as u8 | if has_escape && token == Token::Text { ESCAPED } else { 0 };
    RawCell { start: bytes.start as u32, len: bytes.end.wrapping_sub(bytes.start) as u32, kind }
}

/// Whether a cell's value starts with this token.
#[inline(always)]
pub(super) fn is(cell: RawCell, token: Token) -> bool {
    cell.kind & TOKEN == token as u8
}

/// Gives a field a value. If it has one already, it keeps that and is flagged as [`TWICE`].
#[inline(always)]
pub(super) fn fill(field: &mut RawCell, value: RawCell) {
    *field = if field.kind == MISSING { value } else { RawCell { kind: field.kind | TWICE, ..*field } };
}
