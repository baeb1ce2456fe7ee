//! The tests of a `when`, which mark a record as one of its type.

use super::address::Address;
use super::conventions::{Addressing, Conventions};
use super::key_values::compile_pattern;
use super::slot::Slot;
use super::{column_keys, element_keys};
use crate::encoding::Encoding;
use crate::job::{At, Checked, When};
use crate::problem::show::Quoted;
use crate::value::{Pattern, Reach};

#[derive(Clone)]
pub struct WhenTest {
    /// Where to look. A slot has no width, since the texts have their own lengths.
    pub address: Address,
    pub text: TextTest,
}

#[derive(Clone)]
pub enum TextTest {
    OneOf(Vec<String>),
    /// It is anchored at its start.
    Matches(Pattern),
}

impl TextTest {
    /// Whether a whole cell passes, once its padding is taken off.
    pub fn passes(&self, cell: &str) -> bool {
        let cell = cell.trim_matches([' ', '\0']);
        match self {
            TextTest::OneOf(texts) => texts.iter().any(|text| text.trim_matches(' ') == cell),
            TextTest::Matches(pattern) => pattern.is_match(cell),
        }
    }
}

pub(super) fn when_test(when: &When, conventions: &Conventions<'_>, at: &At) -> Checked<WhenTest> {
    Ok(WhenTest {
        address: address(when, conventions.addressing, at)?,
        text: text_test(when, conventions.encoding, at)?,
    })
}

fn address(when: &When, addressing: Addressing, at: &At) -> Checked<Address> {
    match addressing {
        Addressing::Positions => match when.start {
            Some(start @ 1..) => Ok(Address::Slot(Slot { offset: start - 1, width: None })),
            _ => at.key("start").refuse("a `when` needs `start`, which counts from 1"),
        },
        Addressing::Columns { has_headings } => {
            let column = when.column.clone().ok_or_else(|| at.refusal("a `when` needs `column`"))?;
            column_keys::checked(column, has_headings, at).map(Address::Column)
        }
        Addressing::Elements => {
            element_keys::checked(when.element, when.component(), "a `when`", at).map(Address::Element)
        }
        Addressing::Paths => at.refuse("a `when` needs a position, a column or an element, and this format has none"),
    }
}

fn text_test(when: &When, encoding: Encoding, at: &At) -> Checked<TextTest> {
    match (&when.equals, &when.matches) {
        (Some(texts), None) if !texts.is_empty() => {
            match texts.iter().find(|text| text.is_empty() || encoding.encode(text).is_err()) {
                Some(text) => at.key("equals").refuse(format!(
                    "`equals` is empty or not in {}: {}",
                    encoding.name(),
                    Quoted(text)
                )),
                None => Ok(TextTest::OneOf(texts.to_vec())),
            }
        }
        (None, Some(pattern)) => compile_pattern(pattern, Reach::Start, "matches", at).map(TextTest::Matches),
        _ => at.refuse("a `when` takes one of `equals` and `matches`"),
    }
}
