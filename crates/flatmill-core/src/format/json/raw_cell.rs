//! A spot is a value's first token. Its kind is that token's, with some flags.

use std::ops::Range;

use super::scan::Token;
use crate::format::nested::RawCell;

pub(super) const TOKEN: u8 = 0x0F;
pub(super) const ESCAPED: u8 = 0x10;
pub(super) const TWICE: u8 = 0x20;
pub(super) const PAST_REPEAT: u8 = 0x40;

/// Null because of an error in its record.
pub const VOID_CELL: RawCell = RawCell { start: 0, len: 0, kind: TOKEN };

/// The start of a token that no record holds may be gone.
#[inline(always)]
pub(super) fn of(token: Token, bytes: Range<usize>, escaped: bool) -> RawCell {
    let kind = token as u8 | if escaped && token == Token::Text { ESCAPED } else { 0 };
    RawCell { start: bytes.start as u32, len: bytes.end.wrapping_sub(bytes.start) as u32, kind }
}

/// A field keeps its first value.
#[inline(always)]
pub(super) fn note(field: &mut RawCell, value: RawCell) {
    *field = if field.kind == 0 { value } else { RawCell { kind: field.kind | TWICE, ..*field } };
}
