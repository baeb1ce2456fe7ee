//! `LIKE` and `ILIKE`.

use arrow_buffer::BooleanBuffer;

use super::columns::{TextColumn, booleans};
use super::failure::ExprFailure;
use super::node::{Node, NodeResult};
use super::text;
use crate::value::{Type, Value};

#[derive(Clone, Copy, PartialEq)]
enum LikeToken {
    Char(char),
    AnyChar,
    AnyText,
}

pub(super) fn like(subject: Node, pattern: Node, escape: Option<Node>, any_case: bool) -> NodeResult {
    let escape = match escape.as_ref().map(Node::value) {
        None => None,
        Some(Some(Value::Text(text))) if text.chars().count() == 1 => text.chars().next(),
        _ => return Err("ESCAPE needs one character in single quotes".into()),
    };
    let [subject, pattern] = [subject, pattern].map(|side| side.expect(Type::Text, "each side of LIKE"));
    let fold = move |c: char| if any_case { text::folded(c) } else { c };
    Ok(Node::apply(Type::Boolean, [subject?, pattern?], move |machine, sides| {
        let [subjects, patterns] = sides.each_ref().map(TextColumn::of);
        let live = machine.live(sides);
        // A pattern is parsed again only if it differs from the last row's.
        let mut last_pattern = "";
        let mut tokens = Some(Vec::new());
        let bits = BooleanBuffer::collect_bool(machine.rows, |row| {
            if !live.value(row) {
                return false;
            }
            if patterns.at(row) != last_pattern {
                last_pattern = patterns.at(row);
                tokens = parse(last_pattern, escape, fold);
            }
            if tokens.is_none() {
                machine.fail(row, ExprFailure::LoneEscape);
            }
            tokens.as_ref().is_some_and(|tokens| matches(tokens, subjects.at(row).chars().map(fold)))
        });
        booleans(bits, live)
    }))
}

/// Returns `None` if the pattern ends with its escape character.
fn parse(pattern: &str, escape: Option<char>, fold: impl Fn(char) -> char) -> Option<Vec<LikeToken>> {
    let mut tokens = Vec::new();
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        tokens.push(match c {
            _ if Some(c) == escape => LikeToken::Char(fold(chars.next()?)),
            '%' => LikeToken::AnyText,
            '_' => LikeToken::AnyChar,
            _ => LikeToken::Char(fold(c)),
        });
    }
    Some(tokens)
}

/// Whether the whole text matches.
///
/// Each `%` first takes no text. On a mismatch, the latest `%` takes one more character and matching goes on from
/// there. An earlier `%` never has to be tried again, since the latest can take whatever that one could.
fn matches(mut tokens: &[LikeToken], mut text: impl Iterator<Item = char> + Clone) -> bool {
    // The pattern after the latest `%`, and the text after what that `%` has taken.
    let mut retry = None;
    loop {
        match tokens {
            [LikeToken::AnyText] => return true,
            [LikeToken::AnyText, rest @ ..] => {
                tokens = rest;
                retry = Some((rest, text.clone()));
                continue;
            }
            _ => {}
        }
        let Some(c) = text.next() else { return tokens.is_empty() };
        if tokens.first().is_some_and(|&token| token == LikeToken::AnyChar || token == LikeToken::Char(c)) {
            tokens = &tokens[1..];
            continue;
        }
        let Some((pattern_after, text_after)) = &mut retry else { return false };
        text_after.next();
        tokens = *pattern_after;
        text = text_after.clone();
    }
}
