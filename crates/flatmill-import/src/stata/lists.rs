//! Stata's lists of variables and of numbers.

use regex::Regex;

use crate::missing::{Constant, MissingCodes};
use crate::tokens::{Cursor, Token, written};

/// The indices of the variables in a list such as `age q* a-z` or `_all`. A name that was not read is passed over.
pub(super) fn variables(tokens: &[Token<'_>], codes: &MissingCodes<'_>) -> Option<Vec<usize>> {
    let text = written(tokens).replace(" -", "-").replace("- ", "-");
    let mut indices = Vec::new();
    for word in text.split_whitespace() {
        if let Some((first, last)) = word.split_once('-') {
            let range = codes.find(first)?..=codes.find(last)?;
            (!codes.may_be_lost(word)).then_some(())?;
            indices.extend(codes.names().map(|(_, index)| index).filter(|index| range.contains(index)));
        } else if codes.may_be_lost(word) {
            return None;
        } else if word == "_all" {
            indices.extend(codes.names().map(|(_, index)| index));
        } else if pattern!(r"^\w+$").is_match(word) {
            indices.extend(codes.find(word));
        } else if pattern!(r"^[\w*?~]+$").is_match(word) {
            let names = Regex::new(&format!("^{}$", word.replace('?', ".").replace(['*', '~'], ".*"))).ok()?;
            indices.extend(codes.names().filter(|(name, _)| names.is_match(name)).map(|(_, index)| index));
        } else {
            return None;
        }
    }
    indices.sort_unstable();
    indices.dedup();
    Some(indices)
}

/// A list such as `8 9`, `97/99` or `1(2)9`, up to its end or to a `=` or `\`.
pub(super) fn numbers(cursor: &mut Cursor<'_>) -> Option<Vec<Constant>> {
    let mut numbers = Vec::new();
    while cursor.rest.first().is_some_and(|next| !next.is("= \\")) {
        cursor.eat(",");
        let first = Constant::take(cursor)?;
        if cursor.eat("/") {
            numbers.extend(first.steps_to(&Constant::take(cursor)?, 1)?);
        } else if cursor.eat("( [") {
            cursor.eat("-");
            let step = cursor.take(Token::number).filter(|_| cursor.eat(") ]"))?;
            numbers.extend(first.steps_to(&Constant::take(cursor)?, step as usize)?);
        } else {
            numbers.push(first);
        }
    }
    Some(numbers)
}
