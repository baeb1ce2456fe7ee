//! Functions on text. Positions and lengths count characters.

use std::ops::Range;

use arrow_buffer::BooleanBuffer;

use super::cast::cast;
use super::columns::{NumberColumn, TextColumn, booleans};
use super::failure::{ExprFailure, LONGEST_TEXT};
use super::node::{Node, NodeResult};
use crate::problem::show::first_chars;
use crate::value::Type;

/// A text made from `N` texts.
pub(super) fn from_texts<const N: usize>(
    operands: [Node; N],
    write: impl Fn([&str; N], &mut String) -> Result<(), ExprFailure> + Send + Sync + 'static,
) -> Node {
    Node::apply(Type::Text, operands, move |machine, operands| {
        let texts = operands.each_ref().map(TextColumn::of);
        machine.texts(&machine.live(operands), |row, out| write(texts.each_ref().map(|texts| texts.at(row)), out))
    })
}

fn put(out: &mut String, text: &str) -> Result<(), ExprFailure> {
    out.push_str(text);
    Ok(())
}

pub(super) fn check_length(bytes: usize) -> Result<(), ExprFailure> {
    if bytes > LONGEST_TEXT { Err(ExprFailure::LongText) } else { Ok(()) }
}

/// `||`, which spells a side that is not text.
pub(super) fn join(a: Node, b: Node) -> NodeResult {
    Ok(from_texts([cast(a, Type::Text)?, cast(b, Type::Text)?], |[a, b], out| {
        check_length(a.len() + b.len()).map(|()| out.extend([a, b]))
    }))
}

pub(super) fn upper(text: Node) -> Node {
    change_case(text, str::to_uppercase, str::make_ascii_uppercase)
}

pub(super) fn lower(text: Node) -> Node {
    change_case(text, str::to_lowercase, str::make_ascii_lowercase)
}

/// ASCII is changed where it is written, which spares an allocation.
fn change_case(
    text: Node,
    change: impl Fn(&str) -> String + Send + Sync + 'static,
    change_ascii: impl Fn(&mut str) + Send + Sync + 'static,
) -> Node {
    from_texts([text], move |[text], out| {
        if !text.is_ascii() {
            return put(out, &change(text));
        }
        let start = out.len();
        out.push_str(text);
        change_ascii(&mut out[start..]);
        Ok(())
    })
}

/// The one character that stands for a letter in any case.
pub(super) fn folded(c: char) -> char {
    if c == 'ς' { 'σ' } else { c.to_lowercase().next().unwrap_or(c) }
}

/// The operands are the text, and the characters to take from both its ends.
pub(super) fn trim(operands: [Node; 2]) -> Node {
    from_texts(operands, |[text, chars], out| put(out, text.trim_matches(|c| chars.contains(c))))
}

pub(super) fn trim_start(operands: [Node; 2]) -> Node {
    from_texts(operands, |[text, chars], out| put(out, text.trim_start_matches(|c| chars.contains(c))))
}

pub(super) fn trim_end(operands: [Node; 2]) -> Node {
    from_texts(operands, |[text, chars], out| put(out, text.trim_end_matches(|c| chars.contains(c))))
}

pub(super) fn replace(operands: [Node; 3]) -> Node {
    from_texts(operands, |[text, old, new], out| {
        if old.is_empty() {
            return put(out, text);
        }
        if new.len() > old.len() {
            check_length(text.matches(old).count().saturating_mul(new.len() - old.len()).saturating_add(text.len()))?;
        }
        text.split(old).enumerate().for_each(|(index, part)| out.extend([if index == 0 { "" } else { new }, part]));
        Ok(())
    })
}

/// The operands are the text, the separator and the part's number, from 1 or, if it is negative, from the end.
pub(super) fn split_part(operands: [Node; 3]) -> Node {
    fn nth<'a>(mut parts: impl Iterator<Item = &'a str> + Clone, number: i64) -> Option<&'a str> {
        let index = if number < 0 { parts.clone().count() as i64 + number } else { number - 1 };
        parts.nth(usize::try_from(index).ok()?)
    }
    Node::apply(Type::Text, operands, move |machine, operands @ [texts, separators, numbers]| {
        let [texts, separators] = [texts, separators].map(TextColumn::of);
        let numbers = NumberColumn::<i64>::of(numbers);
        machine.texts(&machine.live(operands), |row, out| {
            let part = match separators.at(row) {
                // With no separator, each character is a part.
                "" => nth(texts.at(row).split_inclusive(|_| true), numbers.at(row)),
                separator => nth(texts.at(row).split(separator), numbers.at(row)),
            };
            put(out, part.unwrap_or_default())
        })
    })
}

/// Keeps a range of each text's characters, counted from 0. The operands are the text and two integers, and `range`
/// gets the text's length and those integers.
fn cut(operands: [Node; 3], range: fn(i64, i64, i64) -> Range<i64>) -> Node {
    Node::apply(Type::Text, operands, move |machine, operands @ [texts, a, b]| {
        let texts = TextColumn::of(texts);
        let a = NumberColumn::of(a);
        let b = NumberColumn::of(b);
        machine.texts(&machine.live(operands), |row, out| {
            let text = texts.at(row);
            let length = text.chars().count() as i64;
            let kept = range(length, a.at(row), b.at(row));
            let byte = |index: i64| match index.clamp(0, length) as usize {
                index if length as usize == text.len() => index,
                index => first_chars(text, index).len(),
            };
            put(out, &text[byte(kept.start)..byte(kept.end)])
        })
    })
}

/// A negative start counts from the end, and a negative count goes backwards.
pub(super) fn substr(text: Node, start: Node, count: Node) -> Node {
    cut([text, start, count], |length, start, count| {
        let from = if start < 0 { length + start } else { start - 1 };
        let to = from.saturating_add(count);
        from.min(to)..from.max(to)
    })
}

/// A negative count keeps all but that many characters at the end.
pub(super) fn left(text: Node, count: Node) -> Node {
    cut([text, count, Node::integer(0)], |length, count, _| 0..if count < 0 { length + count } else { count })
}

/// A negative count keeps all but that many characters at the start.
pub(super) fn right(text: Node, count: Node) -> Node {
    cut([text, count, Node::integer(0)], |length, count, _| {
        let from = if count < 0 { count.saturating_neg() } else { length - count };
        from..length
    })
}

/// Where `part` first occurs in `text`, counted from 1, or 0 if it does not.
pub(super) fn position([text, part]: [&str; 2]) -> usize {
    text.find(part).map_or(0, |at| text[..at].chars().count() + 1)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PadAt {
    Start,
    End,
}

/// Fills a text to a width, or cuts it there.
pub(super) fn pad(operands: [Node; 3], at: PadAt) -> Node {
    Node::apply(Type::Text, operands, move |machine, operands @ [texts, widths, fills]| {
        let texts = TextColumn::of(texts);
        let widths = NumberColumn::<i64>::of(widths);
        let fills = TextColumn::of(fills);
        machine.texts(&machine.live(operands), |row, out| {
            let width = usize::try_from(widths.at(row)).unwrap_or(0);
            let start = out.len();
            check_length(width)?;
            let text = first_chars(texts.at(row), width);
            let fill = fills.at(row).chars().cycle().take(width - text.chars().count());
            if at == PadAt::Start {
                out.extend(fill.chain(text.chars()))
            } else {
                out.extend(text.chars().chain(fill))
            }
            check_length(out.len() - start)
        })
    })
}

/// An integer that `measure` finds in `N` texts.
pub(super) fn measure<const N: usize>(operands: [Node; N], measure: fn([&str; N]) -> usize) -> Node {
    Node::apply(Type::Integer, operands, move |machine, operands| {
        let texts = operands.each_ref().map(TextColumn::of);
        let value = |row| i64::try_from(measure(texts.each_ref().map(|texts| texts.at(row)))).ok();
        machine.map(Type::Integer, operands, value, |_| ExprFailure::OutOfRange)
    })
}

pub(super) fn test(operands: [Node; 2], holds: fn(&str, &str) -> bool) -> Node {
    Node::apply(Type::Boolean, operands, move |machine, operands| {
        let [a, b] = operands.each_ref().map(TextColumn::of);
        booleans(BooleanBuffer::collect_bool(machine.rows, |row| holds(a.at(row), b.at(row))), machine.live(operands))
    })
}
