//! Marks the cells that may break their field's restrictions. The general path says whether they do.

use std::collections::HashSet;
use std::sync::Arc;

use super::automaton::Automaton;
use super::marked::MarkedColumn;
use crate::blocks::Cell;
use crate::job::Checksum;
use crate::lookup::ListIndex;
use crate::restrictions::{Restrictions, is_plain_and_valid};
use crate::value::column::Values;
use crate::value::{KeyBytes, Type, Value};
use crate::vector::{bits, tuned, window};

/// The longest text that fits a word together with its length.
const MAX_SHORT_LENGTH: u32 = 7;
/// Up to this many short texts, comparing a column with each is quicker than hashing its cells.
const MAX_SHORT_CHOICES: usize = 16;

/// A field's restrictions, in forms that can be tested on a whole column.
pub(super) struct Screen {
    /// Whether a null is a problem or is to be replaced.
    marks_nulls: bool,
    min_length: u32,
    max_length: u32,
    pattern: Option<PatternTest>,
    one_of: Option<Choices>,
    min: Option<Value<'static>>,
    max: Option<Value<'static>>,
    checksum: Option<Checksum>,
    lookup: Option<Arc<ListIndex>>,
}

#[expect(clippy::large_enum_variant, reason = "there is one for each field, and a box would cost a load for each cell")]
enum PatternTest {
    Table(Automaton),
    /// The pattern has no table, so every cell is marked.
    GeneralPath,
}

/// The values of `one_of`.
enum Choices {
    /// A few short texts, each as [`short_text_word`] gives it.
    ShortTexts(Vec<u64>),
    Texts(HashSet<Vec<u8>>),
    /// The digits of integers or decimals, in rising order. Values of other types are left to the general path.
    Numbers(Vec<i128>),
}

impl Screen {
    /// `None` if the field has no restriction that a value from a kernel could break.
    pub(super) fn new(restrictions: &Restrictions, kind: Type) -> Option<Screen> {
        let pattern = restrictions.pattern.as_ref().map(|(pattern, _)| match Automaton::new(pattern) {
            Some(automaton) => PatternTest::Table(automaton),
            None => PatternTest::GeneralPath,
        });
        let screen = Screen {
            marks_nulls: restrictions.required || restrictions.if_empty.is_some(),
            min_length: restrictions.min_length.unwrap_or(0),
            max_length: restrictions.max_length.unwrap_or(u32::MAX),
            pattern,
            one_of: restrictions.one_of.as_ref().map(|(values, _)| Choices::new(values, kind)),
            min: restrictions.min.as_ref().map(|(min, _)| min.clone()),
            max: restrictions.max.as_ref().map(|(max, _)| max.clone()),
            checksum: restrictions.checksum,
            lookup: restrictions.lookup.as_ref().map(|(list, _)| list.clone()),
        };
        let tests_lengths = screen.min_length > 0 || screen.max_length < u32::MAX;
        (screen.marks_nulls || tests_lengths || restrictions.limits_values()).then_some(screen)
    }

    /// Adds marks to a column that was read from these trimmed cells.
    pub(super) fn mark(&self, bytes: &[u8], cells: &[Cell], column: &mut MarkedColumn) {
        let mut suspects = vec![0; column.valid.len()];
        tuned(
            #[inline(always)]
            || self.find_suspects(bytes, cells, &column.values, &mut suspects),
        );
        let nulls = if self.marks_nulls { bits(cells, |cell| cell.len == 0) } else { vec![0; suspects.len()] };
        column.marks.resize(suspects.len(), 0);
        for (((marks, suspects), valid), nulls) in column.marks.iter_mut().zip(suspects).zip(&column.valid).zip(nulls) {
            *marks |= suspects & valid | nulls;
        }
    }

    /// Sets a bit for each row that may break a restriction. The bits of null rows mean nothing.
    #[inline(always)]
    fn find_suspects(&self, bytes: &[u8], cells: &[Cell], values: &Values, suspects: &mut [u64]) {
        let mut add = |more: Vec<u64>| suspects.iter_mut().zip(more).for_each(|(suspects, more)| *suspects |= more);
        let Screen { min_length, max_length, .. } = *self;
        if min_length > 1 || max_length < u32::MAX {
            add(bits(cells, |cell| (cell.len < min_length) | (cell.len > max_length)));
        }
        // A text that is not ASCII may have enough bytes and still too few characters.
        if min_length > 1 && matches!(values, Values::Text { bytes, .. } if !bytes.is_ascii()) {
            add(bits(cells, |cell| count_chars(&bytes[cell.range()]) < min_length as usize));
        }
        match &self.pattern {
            Some(PatternTest::Table(automaton)) => add(bits(cells, |cell| !automaton.accepts(&bytes[cell.range()]))),
            Some(PatternTest::GeneralPath) => add(bits(cells, |_| true)),
            None => {}
        }
        if let Some(choices) = &self.one_of {
            add(choices.unlisted(bytes, cells, values));
        }
        if let Some(min) = &self.min {
            add(beyond::<Minimum>(values, bytes, cells, min));
        }
        if let Some(max) = &self.max {
            add(beyond::<Maximum>(values, bytes, cells, max));
        }
        if let Some(checksum) = self.checksum {
            add(bits(cells, |cell| !is_plain_and_valid(checksum, &bytes[cell.range()])));
        }
        if let Some(list) = &self.lookup {
            add(bits(&list.rows_of(&KeyBytes::of_values(values), cells.len()), Option::is_none));
        }
    }
}

/// Counts the bytes of UTF-8 that start a character.
#[inline(always)]
fn count_chars(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte & 0b1100_0000 != 0b1000_0000).count()
}

impl Choices {
    fn new(values: &[Value<'_>], kind: Type) -> Choices {
        if kind != Type::Text {
            return Choices::Numbers(values.iter().filter_map(|value| Some(value.digits()?.0)).collect());
        }
        let texts = || values.iter().map(|value| value.to_string().into_bytes());
        if values.len() > MAX_SHORT_CHOICES || texts().any(|text| text.len() > MAX_SHORT_LENGTH as usize) {
            return Choices::Texts(texts().collect());
        }
        let word_of = |text: Vec<u8>| {
            let mut padded = [0; 8];
            padded[..text.len()].copy_from_slice(&text);
            short_text_word(&padded, text.len() as u32)
        };
        Choices::ShortTexts(texts().map(word_of).collect())
    }

    /// A bit for each row whose value may be none of the choices.
    #[inline(always)]
    fn unlisted(&self, bytes: &[u8], cells: &[Cell], values: &Values) -> Vec<u64> {
        match self {
            Choices::ShortTexts(choices) => {
                let words: Vec<u64> =
                    cells.iter().map(|cell| short_text_word(window(bytes, cell.start as usize), cell.len)).collect();
                let mut unlisted = vec![true; words.len()];
                for choice in choices {
                    unlisted.iter_mut().zip(&words).for_each(|(unlisted, word)| *unlisted &= word != choice);
                }
                bits(&unlisted, |&unlisted| unlisted)
            }
            Choices::Texts(choices) => bits(cells, |cell| !choices.contains(&bytes[cell.range()])),
            Choices::Numbers(choices) => match values {
                Values::Whole(all) => bits(all, |&value| choices.binary_search(&value.into()).is_err()),
                Values::Decimal(all) => bits(all, |value| choices.binary_search(value).is_err()),
                _ => bits(cells, |_| true),
            },
        }
    }
}

/// A short text as one word, with its length in the last byte. The word of a longer text equals that of no short one.
#[inline(always)]
fn short_text_word(bytes: &[u8; 8], len: u32) -> u64 {
    let text = u64::from_le_bytes(*bytes) & ((1 << (8 * len.min(MAX_SHORT_LENGTH))) - 1);
    text | u64::from(len.min(MAX_SHORT_LENGTH + 1)) << 56
}

/// Which side a bound is on. It is a type, so that no loop has to test it.
trait Bound {
    fn is_broken<T: PartialOrd>(value: T, bound: T) -> bool;
}

struct Minimum;
struct Maximum;

impl Bound for Minimum {
    #[inline(always)]
    fn is_broken<T: PartialOrd>(value: T, bound: T) -> bool {
        value < bound
    }
}

impl Bound for Maximum {
    #[inline(always)]
    fn is_broken<T: PartialOrd>(value: T, bound: T) -> bool {
        value > bound
    }
}

/// A bit for each row whose value may lie beyond the bound.
#[inline(always)]
fn beyond<B: Bound>(values: &Values, bytes: &[u8], cells: &[Cell], bound: &Value<'_>) -> Vec<u64> {
    match (values, bound) {
        (Values::Whole(all), &(Value::Integer(bound) | Value::Time(bound) | Value::DateTime(bound))) => {
            bits(all, |&value| B::is_broken(value, bound))
        }
        (Values::Decimal(all), &Value::Decimal(bound, _)) => bits(all, |&value| B::is_broken(value, bound)),
        (Values::Days(all), &Value::Date(bound)) => bits(all, |&value| B::is_broken(value, bound)),
        (Values::Float(all), &Value::Float(bound)) => bits(all, |&value| B::is_broken(value, bound)),
        (_, Value::Text(bound)) => bits(cells, |cell| B::is_broken(&bytes[cell.range()], bound.as_bytes())),
        _ => bits(cells, |_| true),
    }
}
