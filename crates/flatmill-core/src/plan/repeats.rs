//! Checks `repeat_from`, and builds what reads a count before its record is cut.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::bind::Binder;
use super::restrictions::{First, restrictions};
use super::shape::{Around, Flat, Shape};
use crate::cleanse::{Bound, Source, Step};
use crate::expr::Expr;
use crate::format::fixed::{Counter, Optional};
use crate::job::{At, Checked, Field};
use crate::problem::show::{Quoted, suggestion};
use crate::value::Type;

/// A repetition that is there only if the field `count` reaches its `number`.
#[derive(Clone, Copy)]
pub struct Presence {
    pub count: usize,
    pub number: u32,
}

impl Shape<'_> {
    /// The field that a `repeat_from` names, which is from now on held to the `repeat`.
    pub(super) fn count(&mut self, field: &Field, around: &Around<'_>, at: &At) -> Checked<Option<usize>> {
        at.forbid(&[("keep_room", field.keep_room && field.repeat_from.is_none())], "a field with no `repeat_from`")?;
        let (Some(name), at) = (&field.repeat_from, at.key("repeat_from")) else { return Ok(None) };
        let Some(repeat) = field.repeat else {
            return at.refuse("`repeat_from` needs `repeat`, the most there can be");
        };
        let mut keys = around.levels.iter().rev().map(|level| level.key.as_str()).chain([""]);
        let Some(&Source::Field(count)) = keys.find_map(|key| self.names.get(&format!("{key}{name}"))) else {
            let advice = suggestion(name, self.flats.iter().filter_map(|flat| flat.field.name.as_deref()));
            return at.refuse(format!("`repeat_from` names {}, which is no earlier field{advice}", Quoted(name)));
        };
        let flat = &mut self.flats[count];
        flat.most = Some(flat.most.map_or(repeat, |most| most.min(repeat)));
        let groups = flat.levels.iter().filter_map(|level| level.group);
        let is_plain = groups.chain([flat.field]).all(|field| field.only_if.is_none() && !field.keep_room);
        let why = match () {
            _ if field.keep_room => return Ok(Some(count)),
            _ if !around.positional || around.in_header => "only the fields of a fixed-width record can move up",
            _ if flat.reader.is_none() || !is_plain => {
                "fields move up only by a count that is always read from the record"
            }
            _ => return Ok(Some(count)),
        };
        at.refuse(format!("this `repeat_from` needs `keep_room = true`, since {why}"))
    }

    /// The repetitions that take no room when they are absent.
    pub(super) fn optionals(&self) -> Checked<Vec<Optional>> {
        let mut counters = HashMap::new();
        let optional = |(Presence { count, number }, room): &(Presence, Range<u32>)| {
            if !counters.contains_key(count) {
                counters.insert(*count, counter(&self.flats[*count])?);
            }
            Ok(Optional { field: *count, counter: counters[count].clone(), number: *number, room: room.clone() })
        };
        self.optional.iter().map(optional).collect()
    }
}

/// It gives what the field's column will hold, repairs and all.
fn counter(flat: &Flat<'_>) -> Checked<Counter> {
    let reader = flat.reader.clone().expect("a count that moves fields is read");
    let restrictions = restrictions(flat, &reader)?;
    Ok(Arc::new(move |cell: &[u8]| {
        let (whole, mut first) = (reader.spelling(cell), First::default());
        let value = match reader.text(&whole) {
            Some(text) => restrictions.value(&reader, text, &mut first),
            None => restrictions.empty(&reader, &whole, &mut first),
        };
        first.0.is_none().then(|| value.digits().map_or(0, |(count, _)| count as u32))
    }))
}

/// The stretches of a list of fields whose length varies, in order.
#[derive(Default)]
pub struct Varying(Vec<Range<u64>>);

impl Varying {
    /// Takes the next field, which lies at `room` behind fields that reach to `furthest`.
    pub fn add(&mut self, room: Range<u64>, varies: bool, furthest: u64, at: &At) -> Checked<()> {
        let next = self.0.get(self.0.partition_point(|other| other.end <= room.start));
        if next.is_some_and(|other| other.start < room.end) || (varies && room.start < furthest) {
            return at.refuse(
                "repetitions that may take no room lie past all earlier fields, and share their columns with no \
                 other; change the position, or set `keep_room = true`",
            );
        }
        self.0.extend(varies.then_some(room));
        Ok(())
    }
}

impl Binder<'_> {
    /// The test that a repetition is there.
    pub fn presence(&mut self, table: usize, Presence { count, number }: Presence, at: &At) -> Checked<Bound> {
        self.need(Step::Field(table, count), at)?;
        let expr = reaches(number, self.field(table, count).kind).map_err(|why| at.key("repeat_from").refusal(why))?;
        let per_row = self.field(table, count).per_row;
        Ok(Bound { expr, inputs: vec![Source::Field(count)], per_row, key: "repeat_from" })
    }
}

/// The test that the input has a repetition of the group with `rows = true`.
pub fn found(number: u32) -> Bound {
    let expr = reaches(number, Type::Integer).expect("integers compare");
    Bound { expr, inputs: vec![Source::Found], per_row: false, key: "rows" }
}

fn reaches(number: u32, count: Type) -> Result<Expr, String> {
    Expr::compile(&format!("n >= {number}"), &mut |_| Ok((0, count))).and_then(Expr::into_test)
}

/// Refuses a count that is no whole number.
pub fn check_count(flat: &Flat<'_>, kind: Type) -> Checked<()> {
    if flat.most.is_none() || matches!(kind, Type::Integer | Type::Decimal { scale: 0, .. }) {
        return Ok(());
    }
    flat.at.refuse(format!("a `repeat_from` names {}, so it needs `type = \"integer\"`", Quoted(&flat.name)))
}
