//! Builds one field: read or computed, with its conditions and restrictions.

use std::sync::Arc;

use super::bind::{Binder, Site};
use super::reader::{plain_reader, reader};
use super::repeats::check_count;
use super::restrictions::restrictions;
use super::shape::Flat;
use crate::cleanse::{Bound, Field, Typist};
use crate::job::{Checked, Defaults};
use crate::problem::Label;
use crate::value::{Reader, Type};

pub fn build<'a>(binder: &mut Binder<'a>, table: usize, flat: &Flat<'a>) -> Checked<Field> {
    let (field, at) = (flat.field, &flat.at);
    let site = Site { table, levels: &flat.levels, at };
    let mut only_if = binder.conditions(table, &flat.levels)?;
    only_if.extend(flat.presence.map(|presence| binder.presence(table, presence, at)).transpose()?);
    only_if.extend(field.only_if.as_ref().map(|text| binder.test(site, "only_if", text)).transpose()?);
    let (value, reader) = match &field.value {
        Some(text) => computed(binder.bind(site, "value", text)?, flat, &binder.job.defaults)
            .map(|(value, reader)| (Some(value), reader))?,
        None => (None, flat.reader.clone()),
    };
    let per_row = value.iter().chain(&only_if).any(|bound| bound.per_row);
    if per_row && value.is_none() {
        return at
            .key("only_if")
            .refuse("the field is read once for its record, so `only_if` cannot use a row's values");
    }
    let kind = reader
        .as_ref()
        .map(|reader| reader.kind)
        .or(value.as_ref().map(|value| value.expr.kind()))
        .unwrap_or(Type::Text);
    check_count(flat, kind)?;
    let expected = reader.as_ref().map(Reader::expected).unwrap_or_default();
    let width = flat.slot.and_then(|slot| slot.width);
    let typist = reader.map(|reader| restrictions(flat, &reader).map(|checked| Typist::new(reader, checked, width)));
    let label = Arc::new(Label { name: flat.name.clone(), place: flat.place.clone(), expected });
    Ok(Field { label, kind, value, only_if, per_row, typist: typist.transpose()? })
}

/// A computed field's expression, and the reader of its result where that is to be read as a cell would be.
fn computed(value: Bound, flat: &Flat<'_>, defaults: &Defaults) -> Checked<(Bound, Option<Reader>)> {
    let (field, at) = (flat.field, &flat.at);
    let is_set = |keys: &[(&str, bool)]| keys.iter().any(|(_, set)| *set);
    if value.expr.kind() == Type::Text && (is_set(&field.spelling_keys()) || field.if_invalid.is_some()) {
        return Ok((value, Some(reader(field, defaults, None, at)?)));
    }
    let what = format!("a computed field whose `value` is of type {}", value.expr.kind().name());
    at.forbid(&[&field.spelling_keys()[..], &[("if_invalid", field.if_invalid.is_some())]].concat(), &what)?;
    if field.kind.is_none() {
        at.forbid(&field.type_keys(), "a computed field with no `type`")?;
    }
    let kind =
        if field.kind.is_some() { reader(field, &Defaults::default(), None, at)?.kind } else { value.expr.kind() };
    let value = value.with(at, |expr| expr.cast(kind))?;
    Ok((value, (is_set(&field.restriction_keys()) || flat.most.is_some()).then(|| plain_reader(kind))))
}
