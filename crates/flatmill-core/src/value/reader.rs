//! Reads one cell's text as one value: it is trimmed, looked up in the null list, and read by the type's syntax.

use std::borrow::Cow;

use super::date::{DateReader, InvalidDate};
use super::marks::SignMarks;
use super::number::NumberSyntax;
use super::overpunch::Overpunch;
use super::stored::StoredNumber;
use super::types::{Type, Value};
use crate::problem::Invalid;
use crate::problem::show::hex;

#[derive(Clone, Debug, Default)]
pub struct Trim {
    pub keep_spaces: bool,
    /// The characters taken from each end.
    pub start: Vec<char>,
    pub end: Vec<char>,
    /// For a number, the marks that may give it a sign. They are never trimmed.
    pub marks: Option<SignMarks>,
}

impl Trim {
    pub fn apply<'a>(&self, text: &'a str) -> &'a str {
        let spaces = |text: &'a str| if self.keep_spaces { text } else { text.trim_matches([' ', '\0']) };
        let text = spaces(text);
        if self.start.is_empty() && self.end.is_empty() {
            return text;
        }
        spaces(match &self.marks {
            Some(marks) if text.contains(|c: char| c.is_ascii_digit()) => marks.trim(text, &self.start, &self.end),
            _ => text.trim_start_matches(&*self.start).trim_end_matches(&*self.end),
        })
    }
}

#[derive(Clone)]
pub enum Syntax {
    Text,
    Number(NumberSyntax),
    Overpunch(Overpunch),
    /// A cell's text is its bytes in upper-case hex, and so are the entries of the null list.
    Stored(StoredNumber),
    /// Each word in lower case, and its value.
    Boolean(Vec<(String, bool)>),
    Temporal(Box<DateReader>),
}

#[derive(Clone)]
pub struct CellReader {
    pub kind: Type,
    pub trim: Trim,
    pub nulls: Vec<String>,
    pub syntax: Syntax,
}

impl CellReader {
    pub fn stored(&self) -> Option<StoredNumber> {
        if let Syntax::Stored(stored) = self.syntax { Some(stored) } else { None }
    }

    /// The whole text of a cell's bytes.
    pub fn spelling<'a>(&self, cell: &'a [u8]) -> Cow<'a, str> {
        match self.syntax {
            Syntax::Stored(_) => hex(cell).into(),
            _ => str::from_utf8(cell).expect("a cell of text is UTF-8").into(),
        }
    }

    /// The trimmed text of a cell, or `None` if it is null.
    pub fn text<'a>(&self, cell: &'a str) -> Option<&'a str> {
        Some(self.trim.apply(cell)).filter(|text| !text.is_empty() && !self.nulls.iter().any(|null| null == text))
    }

    /// The value of a trimmed text.
    pub fn value<'a>(&self, text: &'a str) -> Result<Value<'a>, Invalid> {
        // Spaces that `keep_spaces` left are part of a string, but of no other value.
        let bare = text.trim_matches(' ');
        match (&self.syntax, self.kind) {
            (Syntax::Text, _) => Ok(Value::Text(text.into())),
            (Syntax::Number(syntax), _) => {
                self.number(syntax, bare).or_else(|invalid| self.marked_number(syntax, bare, invalid))
            }
            (Syntax::Overpunch(overpunch), _) => self.overpunched_number(*overpunch, bare),
            (Syntax::Stored(stored), kind) => stored.read(&stored.bytes(text).ok_or(Invalid::Spelling)?, kind),
            (Syntax::Boolean(words), _) => boolean(words, bare),
            (Syntax::Temporal(reader), _) => match reader.read(bare) {
                Ok(number) => Ok(self.temporal(number)),
                Err(InvalidDate::Mismatch) => Err(Invalid::DateSpelling),
                Err(InvalidDate::Impossible) => Err(Invalid::NoSuchDate),
                Err(InvalidDate::Ambiguous) => Err(Invalid::AmbiguousDate),
                Err(InvalidDate::TooPrecise) => Err(Invalid::Fraction),
            },
        }
    }

    fn number(&self, syntax: &NumberSyntax, text: &str) -> Result<Value<'static>, Invalid> {
        match self.kind {
            Type::Integer => syntax.integer(text).map(Value::Integer),
            Type::Decimal { precision, scale } => {
                syntax.decimal(text, precision, scale).map(|digits| Value::Decimal(digits, scale))
            }
            _ => syntax.float(text).map(Value::Float),
        }
    }

    fn overpunched_number(&self, overpunch: Overpunch, text: &str) -> Result<Value<'static>, Invalid> {
        let plain = overpunch.plain(text).ok_or(Invalid::Spelling)?;
        let syntax = NumberSyntax { implied: true, ..NumberSyntax::PLAIN };
        let Type::Decimal { precision, scale } = self.kind else {
            return syntax.integer(&plain).map(Value::Integer);
        };
        syntax.decimal(&plain, precision, scale).map(|digits| Value::Decimal(digits, scale))
    }

    /// The value of a text that is `invalid` as it stands, but may have a mark for its sign.
    fn marked_number(&self, syntax: &NumberSyntax, text: &str, invalid: Invalid) -> Result<Value<'static>, Invalid> {
        let Some(marks) = &self.trim.marks else { return Err(invalid) };
        let Some((negative, rest)) = marks.split(text) else { return Err(marks.explain(text, invalid)) };
        // A currency may stand between the mark and the digits.
        let size = self.trim.apply(rest).trim_matches(' ');
        if size.starts_with(['+', '-', '(']) || size.ends_with(['+', '-', ')']) || marks.split(size).is_some() {
            return Err(Invalid::TwoSigns);
        }
        self.number(syntax, &format!("{}{size}", if negative { '-' } else { '+' }))
    }

    /// Whether `part`, which is cut from a trimmed text, lacks a sign that the text has as a number.
    pub fn loses_sign(&self, text: &str, part: &str) -> bool {
        match (&self.syntax, &self.trim.marks) {
            (Syntax::Number(_), Some(marks)) => marks.count(part) < marks.count(text),
            (Syntax::Overpunch(overpunch), _) => {
                let is_negative = |text| overpunch.plain(text).is_some_and(|plain| plain.starts_with('-'));
                is_negative(text) && !is_negative(part)
            }
            _ => false,
        }
    }

    /// What `read_possible` makes of an invalid text.
    pub fn possible(&self, text: &str) -> Value<'static> {
        match &self.syntax {
            Syntax::Temporal(reader) => reader.read_possible(text).map_or(Value::Null, |number| self.temporal(number)),
            _ => Value::Null,
        }
    }

    fn temporal(&self, number: i64) -> Value<'static> {
        match self.kind {
            Type::Date => Value::Date(number as i32),
            Type::Time => Value::Time(number),
            _ => Value::DateTime(number),
        }
    }

    /// What a message says that the text should have been.
    pub fn expected(&self) -> String {
        match (&self.syntax, self.kind) {
            (Syntax::Text, _) => "a text".into(),
            (Syntax::Number(_), Type::Integer) => "an integer".into(),
            (Syntax::Number(_), Type::Decimal { scale, .. }) => format!("a decimal of scale {scale}"),
            (Syntax::Number(_), _) => "a number".into(),
            (Syntax::Overpunch(Overpunch { leading, .. }), _) => {
                format!("a number with its sign overpunched on the {} digit", if *leading { "first" } else { "last" })
            }
            (Syntax::Stored(stored), _) => stored.expected().into(),
            (Syntax::Boolean(words), _) => {
                format!("a boolean ({})", words.iter().map(|(word, _)| word.as_str()).collect::<Vec<_>>().join(", "))
            }
            (Syntax::Temporal(reader), _) => reader.expected(),
        }
    }
}

/// Looks a text up among `words`, in any letter case.
fn boolean(words: &[(String, bool)], text: &str) -> Result<Value<'static>, Invalid> {
    let is_text = |word: &str| word.eq_ignore_ascii_case(text) || (!text.is_ascii() && word == text.to_lowercase());
    let &(_, value) = words.iter().find(|(word, _)| is_text(word)).ok_or(Invalid::Spelling)?;
    Ok(Value::Boolean(value))
}
