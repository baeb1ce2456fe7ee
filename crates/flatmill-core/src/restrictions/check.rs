//! Checks a field's restrictions and repairs.

use std::sync::Arc;

use super::apply::{Observer, Restrictions};
use crate::job::{Action, At, Checked, Field, Job, KeyCheck, Literal, Pad, Side, Stage, UseDefault};
use crate::layout::{LayoutField, MAX_DIGITS, compile_pattern, plain_reader, stored_default};
use crate::lookup::ListIndex;
use crate::problem::show::{Bare, Quoted, first_chars};
use crate::problem::{Cause, Kind};
use crate::value::{CellReader, Pattern, Reach, Type, Value};

/// The most characters that a repair may write, since it may do so in every record.
const REPAIR_LIMIT: usize = 10_000;
/// A message lists this many of the allowed values.
const LISTED: usize = 12;

pub fn restrictions_of(laid_out: &LayoutField<'_>, reader: &CellReader, job: &Job) -> Checked<Restrictions> {
    let field = &*job.keys_in_force(laid_out.keys);
    let at = &laid_out.at;
    if !field.is_restricted() && laid_out.greatest_count.is_none() {
        return Ok(Restrictions::default());
    }
    KeyCheck::of_type(reader.kind.name()).table(field, Stage::Restrictions, at)?;
    check_can_be_met(field, at)?;
    let mut strict = without_repairs(field, reader, at)?;
    if let Some(name) = &field.lookup {
        let index = list_index(job, name, reader.kind).map_err(|why| at.key("lookup").refusal(why))?;
        // A default can be held to the list only once that has been read, and nothing runs before.
        strict.lookup =
            job.check_lists_are_read().is_ok().then(|| (index, format!("is not in the list of {name}").into()));
    }
    if let Some(most) = laid_out.greatest_count {
        hold_to_repeat(&mut strict, reader.kind, most);
    }
    let default = |key, repair: &Option<UseDefault>| {
        repair.as_ref().map(|repair| default(&repair.default, key, reader, &strict, at)).transpose()
    };
    Ok(Restrictions {
        if_empty: default("if_empty", &field.if_empty)?,
        if_short: field.if_short.as_ref().map(|pad| filler(pad, reader.kind, &at.key("if_short"))).transpose()?,
        if_long: field.if_long.map(|shorten| shorten.trim),
        if_invalid: default("if_invalid", &field.if_invalid)?,
        if_not_allowed: default("if_not_allowed", &field.if_not_allowed)?,
        ..strict
    })
}

/// The keys of a job's list as values of a type. They are spelled as outputs spell it.
pub fn list_index(job: &Job, name: &str, kind: Type) -> Result<Arc<ListIndex>, String> {
    job.list_named(name)?.index(&widest_reader(kind))
}

/// Reads a value as outputs spell it. It may have more digits than a field of this type can hold.
fn widest_reader(kind: Type) -> CellReader {
    plain_reader(match kind {
        Type::Decimal { scale, .. } => Type::Decimal { precision: MAX_DIGITS as u8, scale },
        kind => kind,
    })
}

fn without_repairs(field: &Field, reader: &CellReader, at: &At) -> Checked<Restrictions> {
    let values = AllowedValues::new(reader);
    let bound = |key, text: &Option<Literal>, side| text.as_ref().map(|text| values.bound(key, text, side, at));
    let restrictions = Restrictions {
        required: field.required,
        min_length: field.min_length,
        max_length: field.max_length,
        one_of: field.one_of.as_ref().map(|texts| values.one_of(texts, &at.key("one_of"))).transpose()?,
        pattern: field.pattern.as_ref().map(|text| pattern(text, at)).transpose()?,
        min: bound("min", &field.min, "below the minimum").transpose()?,
        max: bound("max", &field.max, "above the maximum").transpose()?,
        checksum: field.checksum,
        ..Restrictions::default()
    };
    if let (Some((least, _)), Some((most, _))) = (&restrictions.min, &restrictions.max)
        && least.order(most).is_gt()
    {
        return at.key("min").refuse(format!("`min`, {least}, is above `max`, {most}"));
    }
    Ok(restrictions)
}

/// The compiled pattern, and what a problem says of a value that fails it.
fn pattern(text: &str, at: &At) -> Checked<(Pattern, Arc<str>)> {
    let compiled = compile_pattern(text, Reach::Whole, "pattern", at)?;
    Ok((compiled, format!("does not have the form {}", first_chars(text, 80)).into()))
}

/// Reads the values of `one_of`, `min` and `max`. A job spells them as the output does, or else as the input does.
struct AllowedValues<'a> {
    as_output: CellReader,
    as_input: &'a CellReader,
}

impl AllowedValues<'_> {
    fn new(reader: &CellReader) -> AllowedValues<'_> {
        AllowedValues { as_output: widest_reader(reader.kind), as_input: reader }
    }

    fn value(&self, text: &str, at: &At) -> Checked<Value<'static>> {
        let value = self.as_output.value(text).or_else(|_| self.as_input.value(text)).map(Value::into_owned);
        value.map_err(|_| at.refusal(format!("{} is not {}", Quoted(text), self.as_output.expected())))
    }

    /// The bound, and what a problem says of a value on its wrong `side`.
    fn bound(&self, key: &'static str, text: &str, side: &str, at: &At) -> Checked<(Value<'static>, Arc<str>)> {
        Ok((self.value(text, &at.key(key))?, format!("is {side}, {text}").into()))
    }

    /// The values in order, and what a problem says of any other.
    fn one_of(&self, texts: &[Literal], at: &At) -> Checked<(Vec<Value<'static>>, Arc<str>)> {
        let values = texts.iter().enumerate().map(|(index, text)| self.value(text, &at.item(index)));
        let mut values = values.collect::<Checked<Vec<_>>>()?;
        values.sort_by(Value::order);
        let listed: Vec<_> = texts.iter().take(LISTED).map(|text| Bare(text).to_string()).collect();
        let more = if texts.len() > LISTED { ", …" } else { "" };
        Ok((values, format!("is not one of {}{more}", listed.join(", ")).into()))
    }
}

/// Narrows the bounds of a field that counts up to `most` repetitions.
fn hold_to_repeat(restrictions: &mut Restrictions, kind: Type, most: u32) {
    let whole = |n: u32| if kind == Type::Integer { Value::Integer(n.into()) } else { Value::Decimal(n.into(), 0) };
    let words: Arc<str> = format!("is not a count from 0 to {most}").into();
    if restrictions.min.as_ref().is_none_or(|(own, _)| own.order(&whole(0)).is_lt()) {
        restrictions.min = Some((whole(0), words.clone()));
    }
    if restrictions.max.as_ref().is_none_or(|(own, _)| own.order(&whole(most)).is_gt()) {
        restrictions.max = Some((whole(most), words));
    }
}

/// Keeps the cause of the first problem in a cell.
#[derive(Default)]
pub struct FirstProblem(pub Option<Cause>);

impl Observer for FirstProblem {
    fn problem(&mut self, _: &str, cause: Cause) -> Action {
        self.0.get_or_insert(cause);
        Action::Discard
    }

    fn repair(&mut self, _: Kind, _: Option<&str>, _: &str) {}
}

/// Refuses restrictions that no value can meet, and padding past the limit.
fn check_can_be_met(field: &Field, at: &At) -> Checked<()> {
    match (field.min_length, field.max_length) {
        _ if field.one_of.as_ref().is_some_and(Vec::is_empty) => at.key("one_of").refuse("`one_of` is empty"),
        (_, Some(0)) => at.key("max_length").refuse("`max_length` cannot be 0"),
        (Some(least), Some(most)) if least > most => {
            at.key("min_length").refuse(format!("`min_length`, {least}, is above `max_length`, {most}"))
        }
        (Some(least), _) if field.if_short.is_some() && least as usize > REPAIR_LIMIT => at
            .key("min_length")
            .refuse(format!("`if_short` pads to at most {REPAIR_LIMIT} characters, which is the limit")),
        _ => Ok(()),
    }
}

fn filler(pad: &Pad, kind: Type, at: &At) -> Checked<(Side, String)> {
    let (side, text) = match (&pad.prepend, &pad.append) {
        (Some(text), None) => (Side::Start, text),
        (None, Some(text)) => (Side::End, text),
        _ => return at.refuse("`if_short` takes one of `prepend` and `append`"),
    };
    if text.is_empty() || (kind.is_number() && !text.chars().all(|c| c.is_ascii_digit() || c == ' ')) {
        return at.refuse(format!("`if_short` cannot pad a field of type {} with {}", kind.name(), Quoted(text)));
    }
    Ok((side, text.clone()))
}

/// A default, trimmed as its cell would be, if it passes its own field's restrictions.
fn default(text: &str, key: &'static str, reader: &CellReader, strict: &Restrictions, at: &At) -> Checked<String> {
    if text.chars().count() > REPAIR_LIMIT {
        return at.key(key).refuse(format!("a default has at most {REPAIR_LIMIT} characters, which is the limit"));
    }
    let hex = reader.stored().map(|stored| stored_default(text, stored, reader, &at.key(key))).transpose()?;
    let text = hex.as_deref().unwrap_or(text);
    let mut first = FirstProblem::default();
    match reader.text(text) {
        Some(text) => _ = strict.value(reader, text, &mut first),
        None if key == "if_empty" => {
            return at.key(key).refuse(format!("the default of `if_empty`, {}, is null itself", Quoted(text)));
        }
        None => _ = strict.empty(reader, text, &mut first),
    }
    match first.0 {
        Some(cause) => {
            let expected = reader.expected();
            let why = std::fmt::from_fn(|f| cause.word(f, text, &expected));
            at.key(key).refuse(format!("the default of `{key}` breaks its own field's rules: {why}"))
        }
        None => Ok(reader.trim.apply(text).into()),
    }
}
