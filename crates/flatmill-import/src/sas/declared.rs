//! What a SAS program says of its variables outside INPUT.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use super::informat::Informat;
use super::syntax::is_assignment;
use crate::layout::LayoutText;
use crate::tokens::{Cursor, Token};

/// The program's declarations. Every name here is in lower case.
#[derive(Default)]
pub(super) struct Declared {
    pub labels: HashMap<String, String>,
    /// The variables that a length or a format makes text, and ranges of such by their stems.
    texts: HashSet<String>,
    text_ranges: HashMap<String, Vec<RangeInclusive<usize>>>,
    /// The lengths that are given to texts.
    lengths: HashMap<String, u32>,
    pub files: HashMap<String, String>,
    /// The program's own informats: the values that are missing, and how the others are read.
    pub informats: HashMap<String, (Vec<String>, Informat)>,
    pub first_year: Option<u32>,
    /// The texts that a MISSING statement lets stand for a missing number.
    pub missing_letters: Vec<String>,
    pub has_truncover: bool,
}

impl Declared {
    pub(super) fn of(layout: &LayoutText, statements: &[Vec<Token<'_>>]) -> Declared {
        let mut declared = Declared::default();
        for statement in statements {
            let cursor = Cursor::new(layout, &statement[1..]);
            match statement[0].text.to_lowercase().as_str() {
                "label" => declared.label(cursor),
                "length" | "attrib" | "format" | "informat" => declared.attributes(cursor),
                "missing" if !is_assignment(statement) => declared.missing(&statement[1..]),
                "infile" => declared.has_truncover |= statement.iter().any(|word| word.is("truncover")),
                "invalue" => declared.informats.extend(informat(cursor)),
                "filename" if statement.len() > 2 => {
                    declared.files.extend(statement[2].string().map(|path| (statement[1].text.to_lowercase(), path)));
                }
                "options" | "option" => {
                    let cutoff = statement.windows(3).find(|words| words[0].is("yearcutoff"));
                    declared.first_year = cutoff.and_then(|words| words[2].number()).or(declared.first_year);
                }
                _ => {}
            }
        }
        declared
    }

    pub(super) fn is_text(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        let in_range = |NumberedName { stem, number, .. }| {
            self.text_ranges.get(stem)?.iter().find(|range| range.contains(&number))
        };
        self.texts.contains(&name) || numbered(&name).and_then(in_range).is_some()
    }

    /// Whether a text's declared length is less than the width that is read into it.
    pub(super) fn cuts(&self, name: &str, width: u32) -> bool {
        self.lengths.get(&name.to_lowercase()).is_some_and(|&length| length < width)
    }

    /// SAS takes each letter in either case, and with a point before it.
    fn missing(&mut self, words: &[Token<'_>]) {
        let letters = words.iter().flat_map(|word| word.text.chars()).filter(|c| c.is_ascii_alphabetic() || *c == '_');
        for letter in letters.flat_map(|letter| [letter.to_ascii_uppercase(), letter.to_ascii_lowercase()]) {
            if !self.missing_letters.contains(&letter.to_string()) {
                self.missing_letters.extend([letter.to_string(), format!(".{letter}")]);
            }
        }
    }

    fn label(&mut self, cursor: Cursor<'_>) {
        for words in cursor.rest.windows(3).filter(|words| words[1].is("=")) {
            self.labels.extend(words[2].string().map(|label| (words[0].text.to_lowercase(), label)));
        }
    }

    /// Lists of names, each followed by a length, a format or `key = value` pairs.
    fn attributes(&mut self, mut cursor: Cursor<'_>) {
        let mut names = Vec::new();
        let mut ranges = Vec::new();
        let mut is_closed = false;
        while let Some(token) = cursor.take(Some) {
            if cursor.eat("=") {
                is_closed = true;
                if let Some(label) = cursor.take(|value| value.string().filter(|_| token.is("label"))) {
                    self.labels.extend(names.iter().cloned().map(|name| (name, label.clone())));
                }
            } else if let Some(name) = token.name() {
                if std::mem::take(&mut is_closed) {
                    names.clear();
                    ranges.clear();
                }
                names.push(name.to_lowercase());
                if cursor.eat("-") {
                    let ends = numbered(name).zip(cursor.rest.first().and_then(|last| numbered(last.text)));
                    ranges.extend(ends.map(|(first, last)| (first.stem.to_lowercase(), first.number..=last.number)));
                }
            } else if !token.is("-") {
                is_closed = true;
                if token.text.starts_with('$') {
                    self.texts.extend(names.iter().cloned());
                    if let Some(length) = cursor.rest.first().filter(|_| token.is("$")).and_then(|next| next.number()) {
                        self.lengths.extend(names.iter().map(|name| (name.clone(), length)));
                    }
                    ranges.drain(..).for_each(|(stem, range)| self.text_ranges.entry(stem).or_default().push(range));
                }
            }
        }
    }
}

/// A name that ends in a number, such as `q07`.
pub(super) struct NumberedName<'a> {
    pub stem: &'a str,
    pub number: usize,
    /// How many digits the number is written with.
    pub digits: usize,
}

pub(super) fn numbered(name: &str) -> Option<NumberedName<'_>> {
    let [stem, digits] = pattern!(r"^(.*?)([0-9]{1,9})$").captures(name)?.extract().1;
    Some(NumberedName { stem, number: digits.parse().ok()?, digits: digits.len() })
}

/// An INVALUE that only makes some texts missing, as in `'-9' = . OTHER = (|2.|)`.
fn informat(mut cursor: Cursor<'_>) -> Option<(String, (Vec<String>, Informat))> {
    let name = cursor.take(Token::name)?;
    let mut nulls = vec![".".to_owned()];
    while !cursor.eat("other") {
        nulls.push(cursor.take(Token::string)?);
        if !cursor.eat(",") {
            (cursor.eat("=") && cursor.eat(".")).then_some(())?;
            cursor.take(|special| (special.text.len() == 1).then_some(special.name()?));
        }
    }
    while cursor.eat("= ( | [") {}
    Some((name.to_lowercase(), (nulls, cursor.take(Informat::of)?)))
}
