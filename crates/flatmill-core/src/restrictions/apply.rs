//! The general path for one cell: its restrictions, its type and their repairs, in their order.

use std::borrow::Cow;
use std::sync::Arc;

use super::checksum;
use crate::job::{Action, Checksum, Side};
use crate::lookup::ListIndex;
use crate::problem::show::{first_chars, last_chars};
use crate::problem::{Cause, Kind};
use crate::value::{CellReader, Pattern, Value};

/// A restriction, and the words that follow a value which breaks it.
pub(super) type Worded<T> = Option<(T, Arc<str>)>;

/// A field's restrictions and their repairs. Each default is a trimmed text that passes all the restrictions.
#[derive(Clone, Default)]
pub struct Restrictions {
    pub required: bool,
    pub if_empty: Option<String>,
    pub min_length: Option<u32>,
    pub if_short: Option<(Side, String)>,
    pub max_length: Option<u32>,
    pub if_long: Option<Side>,
    pub if_invalid: Option<String>,
    /// In rising order.
    pub one_of: Worded<Vec<Value<'static>>>,
    pub pattern: Worded<Pattern>,
    pub min: Worded<Value<'static>>,
    pub max: Worded<Value<'static>>,
    pub checksum: Option<Checksum>,
    pub lookup: Worded<Arc<ListIndex>>,
    pub if_not_allowed: Option<String>,
}

/// Is told what is found in a cell.
pub trait Observer {
    /// Notes a problem, and says what the job does about it.
    fn problem(&mut self, text: &str, cause: Cause) -> Action;

    fn repair(&mut self, kind: Kind, old: Option<&str>, new: &str);
}

impl Restrictions {
    /// Whether every value of the field's type passes as it is, and null too.
    pub fn is_empty(&self) -> bool {
        !self.required && self.if_empty.is_none() && self.is_only_about_null()
    }

    /// Whether every value of the field's type passes as it is, though null may not.
    pub fn is_only_about_null(&self) -> bool {
        let is_about_length = self.min_length.is_some() || self.max_length.is_some();
        !(is_about_length || self.limits_values())
    }

    /// Whether some values of an allowed length are refused.
    pub fn limits_values(&self) -> bool {
        let has_bounds = self.min.is_some() || self.max.is_some();
        let has_list = self.one_of.is_some() || self.lookup.is_some();
        has_bounds || has_list || self.pattern.is_some() || self.checksum.is_some()
    }

    /// The value of a cell that is empty, or in the null list.
    pub fn empty(&self, reader: &CellReader, cell: &str, observer: &mut impl Observer) -> Value<'static> {
        let text = Some(reader.trim.apply(cell)).filter(|text| !text.is_empty());
        if self.if_empty.is_none() && self.required {
            observer.problem(text.unwrap_or_default(), Cause::Required);
        }
        self.if_empty
            .as_ref()
            .map_or(Value::Null, |default| use_default(reader, Kind::Required, text, default, observer))
    }

    /// The value of a cell that an error's action turns to null.
    pub fn nulled(&self, reader: &CellReader, cell: &str, observer: &mut impl Observer) -> Value<'static> {
        if self.required { self.empty(reader, cell, observer) } else { Value::Null }
    }

    /// The value of a trimmed text. After a violation it is still what can be read, since totals count it.
    pub fn value<'a>(&self, reader: &CellReader, text: &'a str, observer: &mut impl Observer) -> Value<'a> {
        match self.fitted(reader, text, observer) {
            None => reader.value(text).unwrap_or(Value::Null),
            Some(Cow::Borrowed(text)) => self.typed(reader, text, observer),
            Some(Cow::Owned(text)) => self.typed(reader, &text, observer).into_owned(),
        }
    }

    /// Holds a value that came with its type to the restrictions. Lengths and patterns apply to its usual spelling.
    pub fn typed_value<'a>(&self, reader: &CellReader, value: Value<'a>, observer: &mut impl Observer) -> Value<'a> {
        if self.is_empty() {
            return value;
        }
        let text = value.to_string();
        match self.fitted(reader, &text, observer) {
            None => value,
            Some(fitted) if fitted == text => self.allowed(reader, &text, value, observer),
            Some(repaired) => self.typed(reader, &repaired, observer).into_owned(),
        }
    }

    /// The text at an allowed length, if it can have one.
    fn fitted<'a>(&self, reader: &CellReader, text: &'a str, observer: &mut impl Observer) -> Option<Cow<'a, str>> {
        let Some(found) = self.min_length.or(self.max_length).map(|_| text.chars().count()) else {
            return Some(text.into());
        };
        let (least, most) = (self.min_length.unwrap_or(0) as usize, self.max_length.unwrap_or(u32::MAX) as usize);
        let (cause, fitted) = if found < least {
            let padded = self.if_short.as_ref().map(|(side, filler)| {
                let filler: String = filler.chars().cycle().take(least - found).collect();
                Cow::Owned(if *side == Side::Start { filler + text } else { text.to_owned() + &filler })
            });
            (Cause::TooShort { found, least }, padded)
        } else if found > most {
            let cut = self
                .if_long
                .map(|side| if side == Side::Start { last_chars(text, most) } else { first_chars(text, most) })
                .filter(|cut| !reader.loses_sign(text, cut));
            (Cause::TooLong { found, most }, cut.map(Cow::Borrowed))
        } else {
            return Some(text.into());
        };
        match &fitted {
            Some(new) => observer.repair(cause.kind(), Some(text), new),
            None => _ = observer.problem(text, cause),
        }
        fitted
    }

    fn typed<'a>(&self, reader: &CellReader, text: &'a str, observer: &mut impl Observer) -> Value<'a> {
        let value = match (reader.value(text).map_err(Cause::Invalid), &self.if_invalid) {
            (Ok(value), _) => value,
            (Err(cause), Some(default)) => return use_default(reader, cause.kind(), Some(text), default, observer),
            (Err(cause), None) => match (observer.problem(text, cause), reader.possible(text)) {
                (Action::Discard | Action::Stop, _) => return Value::Null,
                (Action::Null, _) | (_, Value::Null) => return self.nulled(reader, text, observer),
                (Action::ReadPossible, possible) => possible,
            },
        };
        self.allowed(reader, text, value, observer)
    }

    /// The value or, if it breaks a restriction on values, its repair.
    #[inline]
    fn allowed<'a>(
        &self,
        reader: &CellReader,
        text: &str,
        value: Value<'a>,
        observer: &mut impl Observer,
    ) -> Value<'a> {
        match (self.objection(text, &value), &self.if_not_allowed) {
            (Some(_), Some(default)) => return use_default(reader, Kind::NotAllowed, Some(text), default, observer),
            (Some(words), None) => _ = observer.problem(text, Cause::Value(Kind::NotAllowed, words)),
            (None, _) => {}
        }
        value
    }

    /// The words for the first restriction that the value breaks.
    fn objection(&self, text: &str, value: &Value<'_>) -> Option<Arc<str>> {
        fn broken<T>(restriction: &Worded<T>, breaks: impl FnOnce(&T) -> bool) -> Option<Arc<str>> {
            restriction.as_ref().filter(|(rule, _)| breaks(rule)).map(|(_, words)| words.clone())
        }
        broken(&self.one_of, |values| values.binary_search_by(|listed| listed.order(value)).is_err())
            .or_else(|| broken(&self.pattern, |pattern| !pattern.is_match(text)))
            .or_else(|| broken(&self.min, |least| value.order(least).is_lt()))
            .or_else(|| broken(&self.max, |most| value.order(most).is_gt()))
            .or_else(|| checksum::objection(self.checksum?, text).map(Arc::from))
            .or_else(|| broken(&self.lookup, |list| !list.has(value)))
    }
}

/// Repairs a value with a default. A default that is empty, or in the null list, gives null.
fn use_default(
    reader: &CellReader,
    kind: Kind,
    old: Option<&str>,
    default: &str,
    observer: &mut impl Observer,
) -> Value<'static> {
    observer.repair(kind, old, default);
    reader.text(default).and_then(|text| reader.value(text).ok()).map_or(Value::Null, Value::into_owned)
}
