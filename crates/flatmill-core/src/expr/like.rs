//! `LIKE` and `ILIKE`.

use arrow_buffer::BooleanBuffer;

use super::columns::{Texts, booleans};
use super::node::{Node, Typed};
use super::{Failure, text};
use crate::value::{Type, Value};

#[derive(Clone, Copy, PartialEq)]
enum Piece {
    Char(char),
    AnyChar,
    AnyText,
}

pub fn like(subject: Node, pattern: Node, escape: Option<Node>, any_case: bool) -> Typed {
    let escape = match escape.as_ref().map(Node::value) {
        None => None,
        Some(Some(Value::Text(text))) if text.chars().count() == 1 => text.chars().next(),
        _ => return Err("ESCAPE needs one character in single quotes".into()),
    };
    let [subject, pattern] = [subject, pattern].map(|side| side.expect(Type::Text, "each side of LIKE"));
    let fold = move |c: char| if any_case { text::folded(c) } else { c };
    Ok(Node::apply(Type::Boolean, [subject?, pattern?], move |machine, sides| {
        let ([subjects, patterns], live) = (sides.each_ref().map(Texts::of), machine.live(sides));
        let (mut written, mut pieces) = ("", Some(Vec::new()));
        let bits = BooleanBuffer::collect_bool(machine.rows, |row| {
            if !live.value(row) {
                return false;
            }
            if patterns.at(row) != written {
                written = patterns.at(row);
                pieces = parse(written, escape, fold);
            }
            if pieces.is_none() {
                machine.fail(row, Failure::LoneEscape);
            }
            pieces.as_ref().is_some_and(|pieces| matches(pieces, subjects.at(row).chars().map(fold)))
        });
        booleans(bits, live)
    }))
}

fn parse(pattern: &str, escape: Option<char>, fold: impl Fn(char) -> char) -> Option<Vec<Piece>> {
    let (mut pieces, mut chars) = (Vec::new(), pattern.chars());
    while let Some(c) = chars.next() {
        pieces.push(match c {
            _ if Some(c) == escape => Piece::Char(fold(chars.next()?)),
            '%' => Piece::AnyText,
            '_' => Piece::AnyChar,
            _ => Piece::Char(fold(c)),
        });
    }
    Some(pieces)
}

/// On a mismatch only the last `%` need take one more character.
fn matches(mut pieces: &[Piece], mut text: impl Iterator<Item = char> + Clone) -> bool {
    let mut retry = None;
    loop {
        match pieces {
            [Piece::AnyText] => return true,
            [Piece::AnyText, rest @ ..] => (pieces, retry) = (rest, Some((rest, text.clone()))),
            _ => match (pieces.first(), text.next(), &mut retry) {
                (_, None, _) => return pieces.is_empty(),
                (Some(&piece), Some(c), _) if piece == Piece::AnyChar || piece == Piece::Char(c) => {
                    pieces = &pieces[1..]
                }
                (_, _, None) => return false,
                (_, _, Some((rest, from))) => {
                    from.next();
                    (pieces, text) = (*rest, from.clone());
                }
            },
        }
    }
}
