//! Finds the values in text that the scanner has already accepted.

use std::ops::Range;

use super::scan::{Scanner, Token};

/// Where a whole value lies.
#[derive(Clone)]
pub(super) struct ValueSpan {
    /// If it is a member of an object: what stands between the quotes of its key.
    pub key: Option<Range<usize>>,
    /// Its first token.
    pub token: Token,
    pub bytes: Range<usize>,
}

pub(super) fn value_at(text: &[u8], start: usize) -> ValueSpan {
    next_value(text, &mut Scanner::at(start), 0).expect("a value starts here")
}

/// The members or items of the object or array at `start`.
pub(super) fn children(text: &[u8], start: usize) -> impl Iterator<Item = ValueSpan> {
    let mut scanner = Scanner::at(start);
    let _opening_bracket = scanner.next_in_whole(text);
    std::iter::from_fn(move || next_value(text, &mut scanner, 1))
}

/// The values that a path finds in a value: the value itself or, for an array, its items and those of arrays in it.
pub(super) fn flattened(text: &[u8], value: ValueSpan) -> Vec<ValueSpan> {
    match value.token {
        Token::Array => children(text, value.bytes.start).flat_map(|item| flattened(text, item)).collect(),
        _ => vec![value],
    }
}

/// Passes the next value, inside `depth` brackets. There is none at a closing bracket, or where the JSON ends.
fn next_value(text: &[u8], scanner: &mut Scanner, depth: usize) -> Option<ValueSpan> {
    let mut key = None;
    loop {
        let token = scanner.next_in_whole(text).ok()??;
        let start = scanner.start;
        match token {
            Token::Close => return None,
            Token::Key => key = Some(start + 1..scanner.at - 1),
            _ => {
                while scanner.depth > depth {
                    scanner.next_in_whole(text).ok()??;
                }
                return Some(ValueSpan { key, token, bytes: start..scanner.at });
            }
        }
    }
}
