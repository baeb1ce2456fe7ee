//! What a SAS program says of its variables outside INPUT.

use std::collections::{HashMap, HashSet};

use super::informat::Informat;
use crate::layout::Layout;
use crate::tokens::{Cursor, Token};

/// All by lower-case name.
#[derive(Default)]
pub struct Declared {
    pub labels: HashMap<String, String>,
    /// The variables that LENGTH or ATTRIB make text.
    pub texts: HashSet<String>,
    pub files: HashMap<String, String>,
    /// The program's own informats: the values that are missing, and how the others are read.
    pub informats: HashMap<String, (Vec<String>, Informat)>,
    pub first_year: Option<u32>,
}

impl Declared {
    pub fn of(layout: &Layout, statements: &[Vec<Token<'_>>]) -> Declared {
        let mut declared = Declared::default();
        for statement in statements {
            let cursor = Cursor::new(layout, &statement[1..]);
            match statement[0].text.to_lowercase().as_str() {
                "label" => declared.label(cursor),
                "length" | "attrib" => declared.attributes(cursor),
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

    fn label(&mut self, cursor: Cursor<'_>) {
        for words in cursor.rest.windows(3).filter(|words| words[1].is("=")) {
            self.labels.extend(words[2].string().map(|label| (words[0].text.to_lowercase(), label)));
        }
    }

    /// Lists of names, each followed by a length or by `key = value` pairs.
    fn attributes(&mut self, mut cursor: Cursor<'_>) {
        let (mut names, mut is_closed) = (Vec::new(), false);
        while let Some(token) = cursor.take(Some) {
            if cursor.eat("=") {
                is_closed = true;
                if let Some(label) = cursor.take(|value| value.string().filter(|_| token.is("label"))) {
                    self.labels.extend(names.iter().cloned().map(|name| (name, label.clone())));
                }
            } else if let Some(name) = token.name() {
                if std::mem::take(&mut is_closed) {
                    names.clear();
                }
                names.push(name.to_lowercase());
            } else if !token.is("-") {
                is_closed = true;
                if token.text.starts_with('$') {
                    self.texts.extend(names.iter().cloned());
                }
            }
        }
    }
}

/// An INVALUE that only makes some texts missing, as in `'-9' = . OTHER = (|2.|)`.
fn informat(mut cursor: Cursor<'_>) -> Option<(String, (Vec<String>, Informat))> {
    let (name, mut nulls) = (cursor.take(Token::name)?, vec![".".to_owned()]);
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
