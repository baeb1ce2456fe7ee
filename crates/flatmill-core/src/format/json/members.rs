//! Reads one object that stands alone, such as a rejected row of a query.

use std::collections::HashMap;

use super::cell_kind::{self, cell_of_token};
use super::cut::ValueCutter;
use super::scan::{Scanner, Token};
use super::settings::JsonField;
use super::strings::unescape;
use crate::encoding::Encoding;
use crate::format::nested::RawCell;

/// One cell for each of the `keys`, which maps a key to the index of its cell.
///
/// If `text` is not exactly one object, the error is the offset at which it goes wrong.
pub fn object_members(text: &[u8], encoding: Encoding, keys: &HashMap<Vec<u8>, usize>) -> Result<Vec<RawCell>, usize> {
    let mut scanner = Scanner::default();
    if scanner.next_in_whole(text) != Ok(Some(Token::Object)) {
        return Err(scanner.start);
    }
    let mut cells = vec![RawCell::default(); keys.len()];
    let mut name = Vec::new();
    let mut cell_index = None;
    while scanner.depth > 0 {
        let token = scanner.next_in_whole(text).ok().flatten().ok_or(scanner.at)?;
        if token == Token::Key && scanner.depth == 1 {
            name.clear();
            unescape(&text[scanner.start + 1..scanner.at - 1], encoding, &mut name);
            cell_index = keys.get(&name);
        } else if let Some(&index) = cell_index.take() {
            cell_kind::fill(&mut cells[index], cell_of_token(token, scanner.start..scanner.at, scanner.has_escape));
        }
    }
    if scanner.next_in_whole(text) == Ok(None) { Ok(cells) } else { Err(scanner.start) }
}

/// The text of one value in a record.
pub fn cell_text(record: &[u8], encoding: Encoding, cell: RawCell) -> String {
    let mut bytes = record.to_vec();
    let cell = ValueCutter::new(&mut bytes, 0..record.len(), encoding).cell(0, cell, &JsonField::default());
    cell.text(&bytes).into()
}
