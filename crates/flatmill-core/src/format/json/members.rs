//! Reads one object that stands alone, such as a rejected row of a query.

use std::collections::HashMap;

use super::cut::ValueCutter;
use super::scan::{Scanner, Token};
use super::text::unescape;
use super::{JsonField, raw_cell};
use crate::encoding::Encoding;
use crate::format::nested::RawCell;

/// The value of each of the `keys`, at the index that the key has there. Or else the offset at which `text` stops being
/// one object.
pub fn object_members(text: &[u8], encoding: Encoding, keys: &HashMap<Vec<u8>, usize>) -> Result<Vec<RawCell>, usize> {
    let mut scanner = Scanner::default();
    if scanner.next(text, true) != Ok(Some(Token::Object)) {
        return Err(scanner.start);
    }
    let mut cells = vec![RawCell::default(); keys.len()];
    let mut name = Vec::new();
    let mut wanted = None;
    while scanner.depth > 0 {
        let token = scanner.next(text, true).ok().flatten().ok_or(scanner.at)?;
        if token == Token::Key && scanner.depth == 1 {
            name.clear();
            unescape(&text[scanner.start + 1..scanner.at - 1], encoding, &mut name);
            wanted = keys.get(&name);
        } else if let Some(&index) = wanted.take() {
            raw_cell::note(&mut cells[index], raw_cell::of(token, scanner.start..scanner.at, scanner.escaped));
        }
    }
    if scanner.next(text, true) == Ok(None) { Ok(cells) } else { Err(scanner.start) }
}

/// The text of one value in a record.
pub fn cell_text(record: &[u8], encoding: Encoding, cell: RawCell) -> String {
    let mut bytes = record.to_vec();
    let cell = ValueCutter::new(&mut bytes, 0..record.len(), encoding).cell(0, cell, &JsonField::default());
    cell.text(&bytes).into()
}
