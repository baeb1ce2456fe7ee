//! The REPLACING phrase of a COPY, and the REPLACE statement. Both swap runs of text words for others.

use flatmill_core::error::Result;
use flatmill_core::job::JOB_SIZE_LIMIT;

use super::text::{Statement, TextWord};
use crate::layout::LayoutText;

/// The most text words that are compared for one copybook, which bounds the time.
const MOST_COMPARISONS: usize = 50_000_000;

pub(super) enum Replacement {
    Words { old: Vec<TextWord>, new: Vec<TextWord> },
    Leading { old: String, new: String },
    Trailing { old: String, new: String },
}

/// Reads `old BY new` pairs up to the statement's period.
pub(super) fn replacements(statement: &mut Statement<'_>) -> Result<Vec<Replacement>> {
    let mut replacements = vec![replacement(statement)?];
    while !statement.eat(".") {
        replacements.push(replacement(statement)?);
    }
    Ok(replacements)
}

fn replacement(statement: &mut Statement<'_>) -> Result<Replacement> {
    let is_leading = statement.eat("LEADING");
    let is_trailing = !is_leading && statement.eat("TRAILING");
    let old = operand(statement)?;
    if !statement.eat("BY") {
        return statement.expected("BY");
    }
    let new = operand(statement)?;
    if old.is_empty() {
        return statement.refuse("the text to replace is empty");
    }
    if !is_leading && !is_trailing {
        return Ok(Replacement::Words { old, new });
    }
    let part = |words: &[TextWord]| match words {
        [] => Ok(String::new()),
        [word] => Ok(word.unquoted().to_owned()),
        _ => statement.refuse("LEADING and TRAILING replace a part of one word, which has no space, colon or bracket"),
    };
    let old = part(&old)?;
    let new = part(&new)?;
    Ok(if is_leading { Replacement::Leading { old, new } } else { Replacement::Trailing { old, new } })
}

/// Pseudo-text between `==` marks, a literal, or a word with any groups that qualify it.
fn operand(statement: &mut Statement<'_>) -> Result<Vec<TextWord>> {
    if statement.eat("==") {
        let Some(length) = statement.rest.iter().position(|word| word.is("==")) else {
            return statement.refuse("a `==` is not closed");
        };
        let words = statement.rest[..length].to_vec();
        statement.rest = &statement.rest[length + 1..];
        return Ok(words);
    }
    let mut words = statement.whole_word("a text to replace, or the period")?.to_vec();
    while statement.rest.first().is_some_and(|word| word.is("OF") || word.is("IN")) {
        words.extend_from_slice(statement.whole_word("OF")?);
        words.extend_from_slice(statement.whole_word("a group's name")?);
    }
    Ok(words)
}

impl Replacement {
    /// If the text starts with what this replaces: how many words that is, and what takes their place.
    fn at(&self, text: &[TextWord], compared: &mut usize) -> Option<(usize, Vec<TextWord>)> {
        let first = &text[0];
        *compared += 1;
        let changed = match self {
            Replacement::Words { old, new } => {
                let same = old.iter().zip(text).take_while(|(old, word)| old.matches(word)).count();
                *compared += same;
                return (same == old.len()).then(|| (same, new.clone()));
            }
            _ if first.is_literal() => return None,
            Replacement::Leading { old, new } => {
                let (start, rest) = first.text.split_at_checked(old.len())?;
                start.eq_ignore_ascii_case(old).then(|| format!("{new}{rest}"))?
            }
            Replacement::Trailing { old, new } => {
                let (rest, end) = first.text.split_at_checked(first.text.len().checked_sub(old.len())?)?;
                end.eq_ignore_ascii_case(old).then(|| format!("{rest}{new}"))?
            }
        };
        let word = (!changed.is_empty()).then(|| TextWord { text: changed, ..first.clone() });
        Some((1, word.into_iter().collect()))
    }
}

/// Makes replacements, and keeps count of the work and the text that they cost.
#[derive(Default)]
pub(super) struct Replacer {
    compared: usize,
    written: usize,
}

impl Replacer {
    /// Appends `text` to `out`.
    /// At each word the first replacement that fits is made, and its result is not looked at again.
    pub(super) fn apply<'s>(
        &mut self,
        layout: &LayoutText,
        replacements: impl Iterator<Item = &'s Replacement> + Clone,
        mut text: &[TextWord],
        out: &mut Vec<TextWord>,
    ) -> Result<()> {
        let mut after_space = false;
        while let Some(first) = text.first() {
            let touches = first.touches && !after_space;
            let swapped = replacements.clone().find_map(|replacement| replacement.at(text, &mut self.compared));
            self.written += swapped.iter().flat_map(|(_, new)| new).map(|word| word.text.len() + 1).sum::<usize>();
            if self.compared > MOST_COMPARISONS || self.written > JOB_SIZE_LIMIT {
                return layout.refuse(first.line, "the replacements pass the limit of 8 MiB, or take too many steps");
            }
            let (length, words) = swapped.unwrap_or_else(|| (1, vec![first.clone()]));
            // The space before a text that is removed still parts its neighbours.
            after_space = words.is_empty() && !touches;
            for (index, word) in words.into_iter().enumerate() {
                let touches = if index == 0 { touches } else { word.touches };
                out.push(TextWord { text: word.text, line: first.line, touches });
            }
            text = &text[length..];
        }
        Ok(())
    }

    /// Carries out the REPLACE statements in a text whose COPY statements have been followed.
    pub(super) fn replace<'a>(&mut self, layout: &'a LayoutText, mut text: &'a [TextWord]) -> Result<Vec<TextWord>> {
        let mut out = Vec::new();
        let mut active: Vec<Vec<Replacement>> = Vec::new();
        loop {
            let start = text.iter().position(|word| word.is("REPLACE") && !word.touches).unwrap_or(text.len());
            self.apply(layout, active.iter().rev().flatten(), &text[..start], &mut out)?;
            let Some(keyword) = text.get(start) else { return Ok(out) };
            let mut statement = Statement { layout, rest: &text[start + 1..], line: keyword.line };
            let is_last = statement.eat("LAST");
            if statement.eat("OFF") {
                active.truncate(if is_last { active.len().saturating_sub(1) } else { 0 });
                statement.end()?;
            } else {
                if !statement.eat("ALSO") {
                    active.clear();
                }
                active.push(replacements(&mut statement)?);
            }
            text = statement.rest;
        }
    }
}
