//! Users' text inside messages: escaped, shortened, marked, and compared with the right words.

use std::fmt::{self, Write};
use std::ops::Range;

use unicode_width::UnicodeWidthStr;

/// Text with its control and invisible characters escaped, so that it cannot move a terminal's cursor or hide.
pub struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hides = |c: char| {
            c.is_control()
                || matches!(c, '\u{A0}' | '\u{200B}' | '\u{2028}'..='\u{202F}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}')
        };
        let mut rest = self.0;
        while let Some((at, c)) = rest.char_indices().find(|&(_, c)| hides(c)) {
            write!(f, "{}{}", &rest[..at], c.escape_debug())?;
            rest = &rest[at + c.len_utf8()..];
        }
        f.write_str(rest)
    }
}

/// A value in quotes, escaped and cut to a readable length.
#[derive(Clone, Copy)]
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = first_chars(self.0, 80);
        write!(f, "\"{}{}\"", Escaped(shown), if shown.len() < self.0.len() { "…" } else { "" })
    }
}

/// A value as it is if it is a plain word or number, and else as [`Quoted`] has it.
#[derive(Clone, Copy)]
pub struct Bare<'a>(pub &'a str);

impl fmt::Display for Bare<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = self.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.*_/".contains(&byte));
        if is_plain && (1..=80).contains(&self.0.len()) { f.write_str(self.0) } else { Quoted(self.0).fmt(f) }
    }
}

pub fn first_chars(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).map_or(text, |(at, _)| &text[..at])
}

pub fn last_chars(text: &str, count: usize) -> &str {
    &text[text.char_indices().rev().take(count).last().map_or(text.len(), |(at, _)| at)..]
}

/// A numbered line above a mark under the bytes `mark`. A long line is shown only around the mark.
pub fn marked(number: u64, line: &str, mark: Range<usize>) -> String {
    let (before, rest) = line.split_at(line.floor_char_boundary(mark.start));
    let (inside, after) = rest.split_at(rest.floor_char_boundary(mark.len()));
    let near = last_chars(before, 120);
    let lead = format!("{}{}", if near.len() < before.len() { "…" } else { "" }, Escaped(near));
    let shown = first_chars(inside, 120);
    let tail = if shown.len() < inside.len() { "" } else { first_chars(after, 120) };
    let more = if shown.len() + tail.len() < rest.len() { "…" } else { "" };
    let inside = Escaped(shown).to_string();
    let gutter = format!("{number:>5}");
    let mut text = format!("{gutter} | {lead}{inside}{}{more}\n", Escaped(tail));
    let _ = write!(
        text,
        "{} | {}{}",
        " ".repeat(gutter.len()),
        " ".repeat(lead.width()),
        "^".repeat(inside.width().max(1))
    );
    text
}

/// "; did you mean `width`?" where one of `words` is near `word`, else nothing.
pub fn suggestion<'a>(word: &str, words: impl IntoIterator<Item = &'a str>) -> String {
    let word = first_chars(word, 100).to_lowercase();
    let likeness = |other: &str| {
        let other = first_chars(other, 100).to_lowercase();
        let shortened = word.len().min(other.len()) >= 3 && (other.starts_with(&word) || word.starts_with(&other));
        strsim::normalized_damerau_levenshtein(&word, &other).max(if shortened { 0.6 } else { 0.0 })
    };
    let nearest = words.into_iter().map(|other| (likeness(other), other)).min_by(|a, b| b.0.total_cmp(&a.0));
    nearest
        .filter(|(likeness, _)| *likeness >= 0.5)
        .map_or(String::new(), |(_, other)| format!("; did you mean `{}`?", Escaped(other)))
}

/// Bytes in unspaced hex.
pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xF]);
    digits.map(|digit| char::from(b"0123456789ABCDEF"[usize::from(digit)])).collect()
}

/// "1 record", "2 records".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "a, b or c", with the given word before the last.
pub(crate) fn listed(items: impl Iterator<Item = String>, conjunction: &str) -> String {
    let items: Vec<_> = items.collect();
    match &items[..] {
        [most @ .., last] if !most.is_empty() => format!("{} {conjunction} {last}", most.join(", ")),
        _ => items.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_stays_under_its_text_past_wide_and_escaped_characters() {
        assert_eq!(marked(7, "東\tab1x", 6..8), "    7 | 東\\tab1x\n      |       ^^");
        assert_eq!(marked(1, "ab", 2..9), "    1 | ab\n      |   ^");
    }

    #[test]
    fn escapes_cannot_reach_the_terminal() {
        assert_eq!(Quoted("a\u{1b}[2J\0é").to_string(), "\"a\\u{1b}[2J\\0é\"");
    }

    #[test]
    fn only_a_near_word_is_suggested() {
        assert_eq!(suggestion("widht", ["with_it", "width"]), "; did you mean `width`?");
        assert_eq!(suggestion("int", ["float", "integer"]), "; did you mean `integer`?");
        assert_eq!(suggestion("colour", ["width"]), "");
    }
}
