//! Goes through a value again, once it is known to be JSON.

use std::ops::Range;

use super::scan::{Scanner, Token};

/// A value, and its key if it is a member.
#[derive(Clone)]
pub(super) struct Part {
    pub key: Option<Range<usize>>,
    pub token: Token,
    pub value: Range<usize>,
}

/// The value at `start` itself, or with a `depth` of 1, its members or items. They end where `text` does, or is not JSON.
pub(super) fn parts(text: &[u8], start: usize, depth: usize) -> impl Iterator<Item = Part> {
    let mut scanner = Scanner::at(start);
    (0..depth).for_each(|_| _ = scanner.next(text, true));
    std::iter::from_fn(move || {
        let mut key = None;
        loop {
            let token = scanner.next(text, true).ok()??;
            let start = scanner.start;
            match token {
                Token::Close => return None,
                Token::Key => key = Some(start + 1..scanner.at - 1),
                _ => {
                    while scanner.depth > depth {
                        scanner.next(text, true).ok()??;
                    }
                    return Some(Part { key, token, value: start..scanner.at });
                }
            }
        }
    })
}

/// The values that a path meets in a value: itself, or the items of an array and of the arrays in it.
pub(super) fn items(text: &[u8], part: Part) -> Vec<Part> {
    match part.token {
        Token::Array => parts(text, part.value.start, 1).flat_map(|item| items(text, item)).collect(),
        _ => vec![part],
    }
}

pub(super) fn value(text: &[u8], start: usize) -> Part {
    parts(text, start, 0).next().expect("a value starts here")
}
