//! Functions on text. Places and lengths count characters.

use arrow_buffer::BooleanBuffer;

use super::Failure;
use super::cast::cast;
use super::columns::{Numbers, Texts, booleans};
use super::machine::LONGEST_TEXT;
use super::node::{Node, Typed};
use crate::problem::show::first_chars;
use crate::value::Type;

type Written = Result<(), Failure>;

/// A text made from `N` texts.
fn from_texts<const N: usize>(
    operands: [Node; N],
    write: impl Fn([&str; N], &mut String) -> Written + Send + Sync + 'static,
) -> Node {
    Node::apply(Type::Text, operands, move |machine, operands| {
        let texts = operands.each_ref().map(Texts::of);
        machine.texts(&machine.live(operands), |row, out| write(texts.each_ref().map(|texts| texts.at(row)), out))
    })
}

fn put(out: &mut String, text: &str) -> Written {
    out.push_str(text);
    Ok(())
}

fn room(bytes: usize) -> Written {
    if bytes > LONGEST_TEXT { Err(Failure::LongText) } else { Ok(()) }
}

/// `||`, which spells a side that is not text.
pub fn join(a: Node, b: Node) -> Typed {
    Ok(from_texts([cast(a, Type::Text)?, cast(b, Type::Text)?], |[a, b], out| {
        room(a.len() + b.len()).map(|()| out.extend([a, b]))
    }))
}

pub fn recase(text: Node, upper: bool) -> Node {
    from_texts([text], move |[text], out| {
        if !text.is_ascii() {
            return put(out, &if upper { text.to_uppercase() } else { text.to_lowercase() });
        }
        let start = out.len();
        out.push_str(text);
        if upper {
            out[start..].make_ascii_uppercase()
        } else {
            out[start..].make_ascii_lowercase()
        }
        Ok(())
    })
}

/// The one character that stands for a letter in any case.
pub fn folded(c: char) -> char {
    if c == 'ς' { 'σ' } else { c.to_lowercase().next().unwrap_or(c) }
}

pub fn trim(text: Node, chars: Node, start: bool, end: bool) -> Node {
    from_texts([text, chars], move |[text, chars], out| {
        let text = if start { text.trim_start_matches(|c| chars.contains(c)) } else { text };
        put(out, if end { text.trim_end_matches(|c| chars.contains(c)) } else { text })
    })
}

pub fn replace(operands: [Node; 3]) -> Node {
    from_texts(operands, |[text, old, new], out| {
        if old.is_empty() {
            return put(out, text);
        }
        if new.len() > old.len() {
            room(text.matches(old).count().saturating_mul(new.len() - old.len()).saturating_add(text.len()))?;
        }
        text.split(old).enumerate().for_each(|(index, part)| out.extend([if index == 0 { "" } else { new }, part]));
        Ok(())
    })
}

/// The characters in a range, counted from 0, that `range` works out from the text's length and two integers.
pub fn cut(operands: [Node; 3], range: fn(i64, i64, i64) -> (i64, i64)) -> Node {
    Node::apply(Type::Text, operands, move |machine, operands @ [texts, a, b]| {
        let (texts, a, b) = (Texts::of(texts), Numbers::of(a), Numbers::of(b));
        machine.texts(&machine.live(operands), |row, out| {
            let text = texts.at(row);
            let length = text.chars().count() as i64;
            let (from, to) = range(length, a.at(row), b.at(row));
            let byte = |place: i64| match place.clamp(0, length) as usize {
                place if length as usize == text.len() => place,
                place => first_chars(text, place).len(),
            };
            put(out, &text[byte(from)..byte(to)])
        })
    })
}

/// A negative start counts from the end, and a negative count goes backwards.
pub fn substr(length: i64, start: i64, count: i64) -> (i64, i64) {
    let from = if start < 0 { length + start } else { start - 1 };
    let to = from.saturating_add(count);
    (from.min(to), from.max(to))
}

/// A negative count leaves out so many at the other end.
pub fn left(length: i64, count: i64, _: i64) -> (i64, i64) {
    (0, if count < 0 { length + count } else { count })
}

pub fn right(length: i64, count: i64, _: i64) -> (i64, i64) {
    (if count < 0 { count.saturating_neg() } else { length - count }, length)
}

/// Fills a text to a width, or cuts it there.
pub fn pad(operands: [Node; 3], at_start: bool) -> Node {
    Node::apply(Type::Text, operands, move |machine, operands @ [texts, widths, fills]| {
        let (texts, widths, fills) = (Texts::of(texts), Numbers::<i64>::of(widths), Texts::of(fills));
        machine.texts(&machine.live(operands), |row, out| {
            let (width, start) = (usize::try_from(widths.at(row)).unwrap_or(0), out.len());
            room(width)?;
            let text = first_chars(texts.at(row), width);
            let fill = fills.at(row).chars().cycle().take(width - text.chars().count());
            if at_start {
                out.extend(fill.chain(text.chars()))
            } else {
                out.extend(text.chars().chain(fill))
            }
            room(out.len() - start)
        })
    })
}

/// An integer that `measure` finds in `N` texts.
pub fn measure<const N: usize>(operands: [Node; N], measure: fn([&str; N]) -> usize) -> Node {
    Node::apply(Type::Integer, operands, move |machine, operands| {
        let texts = operands.each_ref().map(Texts::of);
        let value = |row| i64::try_from(measure(texts.each_ref().map(|texts| texts.at(row)))).ok();
        machine.map(Type::Integer, operands, value, |_| Failure::OutOfRange)
    })
}

pub fn test(operands: [Node; 2], holds: fn(&str, &str) -> bool) -> Node {
    Node::apply(Type::Boolean, operands, move |machine, operands| {
        let [a, b] = operands.each_ref().map(Texts::of);
        booleans(BooleanBuffer::collect_bool(machine.rows, |row| holds(a.at(row), b.at(row))), machine.live(operands))
    })
}
