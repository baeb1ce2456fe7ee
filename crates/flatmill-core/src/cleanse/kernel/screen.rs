//! Marks the cells that may break their field's restrictions. The general path says whether they do.

use std::collections::HashSet;

use super::Taken;
use super::automaton::Automaton;
use crate::blocks::Cell;
use crate::restrictions::Restrictions;
use crate::value::column::Values;
use crate::value::{Type, Value};
use crate::vector::{bits, tuned, window};

pub(super) struct Screen {
    null_matters: bool,
    min_length: u32,
    max_length: u32,
    /// `Some(None)` for a pattern that has no table.
    pattern: Option<Option<Automaton>>,
    one_of: Option<Choices>,
    min: Option<Value<'static>>,
    max: Option<Value<'static>>,
}

enum Choices {
    /// A few texts of up to seven bytes, each in a word behind its length.
    Short(Vec<u64>),
    Texts(HashSet<Vec<u8>>),
    /// The digits of integers or decimals, in rising order. Values of other types are left to the general path.
    Numbers(Vec<i128>),
}

impl Screen {
    /// `None` if every value that a kernel takes will do.
    pub(super) fn new(restrictions: &Restrictions, kind: Type) -> Option<Screen> {
        let one_of = restrictions.one_of.as_ref().map(|(values, _)| {
            let texts = || values.iter().map(|value| value.to_string().into_bytes());
            match kind {
                Type::Text if values.len() <= 16 && texts().all(|text| text.len() < 8) => Choices::Short(
                    texts().map(|text| short(window(&[&text[..], &[0; 8]].concat(), 0), text.len() as u32)).collect(),
                ),
                Type::Text => Choices::Texts(texts().collect()),
                _ => Choices::Numbers(values.iter().filter_map(|value| Some(value.digits()?.0)).collect()),
            }
        });
        let screen = Screen {
            null_matters: restrictions.required || restrictions.if_empty.is_some(),
            min_length: restrictions.min_length.unwrap_or(0),
            max_length: restrictions.max_length.unwrap_or(u32::MAX),
            pattern: restrictions.pattern.as_ref().map(|(pattern, _)| Automaton::new(pattern)),
            one_of,
            min: restrictions.min.as_ref().map(|(least, _)| least.clone()),
            max: restrictions.max.as_ref().map(|(most, _)| most.clone()),
        };
        let lengths = screen.min_length > 0 || screen.max_length < u32::MAX;
        let values =
            screen.pattern.is_some() || screen.one_of.is_some() || screen.min.is_some() || screen.max.is_some();
        (screen.null_matters || lengths || values).then_some(screen)
    }

    /// `cells` are trimmed.
    pub(super) fn mark(&self, bytes: &[u8], cells: &[Cell], taken: &mut Taken) {
        let mut doubts = vec![0; taken.valid.len()];
        let mut doubt = |more: Vec<u64>| doubts.iter_mut().zip(more).for_each(|(doubts, more)| *doubts |= more);
        let (least, most) = (self.min_length, self.max_length);
        tuned(
            #[inline(always)]
            || {
                if least > 1 || most < u32::MAX {
                    doubt(bits(cells, |cell| (cell.len < least) | (cell.len > most)));
                }
                // Only here can a text have fewer characters than bytes.
                if least > 1 && matches!(&taken.values, Values::Text { bytes, .. } if !bytes.is_ascii()) {
                    doubt(bits(cells, |cell| {
                        bytes[cell.range()].iter().filter(|&&byte| byte & 0xC0 != 0x80).count() < least as usize
                    }));
                }
                match &self.pattern {
                    Some(Some(automaton)) => doubt(bits(cells, |cell| !automaton.accepts(&bytes[cell.range()]))),
                    Some(None) => doubt(bits(cells, |_| true)),
                    None => {}
                }
                match &self.one_of {
                    Some(Choices::Short(words)) => {
                        let own: Vec<u64> =
                            cells.iter().map(|cell| short(window(bytes, cell.start as usize), cell.len)).collect();
                        let mut unlisted = vec![true; own.len()];
                        for word in words {
                            unlisted.iter_mut().zip(&own).for_each(|(unlisted, own)| *unlisted &= own != word);
                        }
                        doubt(bits(&unlisted, |&unlisted| unlisted));
                    }
                    Some(Choices::Texts(texts)) => doubt(bits(cells, |cell| !texts.contains(&bytes[cell.range()]))),
                    Some(Choices::Numbers(numbers)) => doubt(match &taken.values {
                        Values::Whole(all) => bits(all, |&own| numbers.binary_search(&own.into()).is_err()),
                        Values::Decimal(all) => bits(all, |own| numbers.binary_search(own).is_err()),
                        _ => bits(cells, |_| true),
                    }),
                    None => {}
                }
                if let Some(least) = &self.min {
                    doubt(beyond::<false>(&taken.values, bytes, cells, least));
                }
                if let Some(most) = &self.max {
                    doubt(beyond::<true>(&taken.values, bytes, cells, most));
                }
            },
        );
        let nulls = if self.null_matters { bits(cells, |cell| cell.len == 0) } else { vec![0; doubts.len()] };
        taken.marks.resize(doubts.len(), 0);
        for (((marks, doubts), valid), nulls) in taken.marks.iter_mut().zip(doubts).zip(&taken.valid).zip(nulls) {
            *marks |= doubts & valid | nulls;
        }
    }
}

/// A text of up to seven bytes as one word. Any longer text is a word that equals none of those.
#[inline(always)]
fn short(bytes: &[u8; 8], len: u32) -> u64 {
    u64::from_le_bytes(*bytes) & ((1 << (8 * len.min(7))) - 1) | u64::from(len.min(8)) << 56
}

/// A bit for each value that is `ABOVE` the bound, or else below it.
#[inline(always)]
fn beyond<const ABOVE: bool>(values: &Values, bytes: &[u8], cells: &[Cell], bound: &Value<'_>) -> Vec<u64> {
    #[inline(always)]
    fn past<const ABOVE: bool, T: PartialOrd + Copy>(own: T, bound: T) -> bool {
        if ABOVE { own > bound } else { own < bound }
    }
    match (values, bound) {
        (Values::Whole(all), &(Value::Integer(n) | Value::Time(n) | Value::DateTime(n))) => {
            bits(all, |&own| past::<ABOVE, _>(own, n))
        }
        (Values::Decimal(all), &Value::Decimal(n, _)) => bits(all, |&own| past::<ABOVE, _>(own, n)),
        (Values::Days(all), &Value::Date(n)) => bits(all, |&own| past::<ABOVE, _>(own, n)),
        (Values::Float(all), &Value::Float(x)) => bits(all, |&own| past::<ABOVE, _>(own, x)),
        (_, Value::Text(text)) => bits(cells, |cell| past::<ABOVE, _>(&bytes[cell.range()], text.as_bytes())),
        _ => bits(cells, |_| true),
    }
}
