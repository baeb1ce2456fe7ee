//! What can be told of a job that is not yet valid.

use super::{input, position, preprocess};
use crate::format::Slot;
use crate::format::lines::Lines;
use crate::job::{At, Field, Input, Job, Preprocess, Rule};
use crate::preprocess::Rules;

/// How an input falls into lines, by as much of `input` as is valid, and the rules above the first wrong one.
pub fn text(input: &Input, rules: &[Rule]) -> (Lines, Rules) {
    let tried = [input.clone(), Input { encoding: input.encoding.clone(), ..Input::default() }, Input::default()];
    let found = tried.into_iter().find_map(|input| {
        let preprocess = Preprocess { enabled: None, rules: rules.to_vec() };
        let mut job = Job { input, preprocess, ..Job::default() };
        let lines = input::lines(&job).ok()?;
        loop {
            match preprocess::rules(&job, &lines) {
                Ok(rules) => return Some((lines, rules)),
                Err(_) => job.preprocess.rules.pop()?,
            };
        }
    });
    found.expect("an input with no keys and no rules is valid")
}

/// The room that each field takes in a line, with all its repetitions. A field that lacks a width takes none.
pub fn slots(fields: &[Field]) -> Vec<Option<Slot>> {
    let (at, mut cursor, mut line) = (At::default(), 0, None);
    let slot = |field: &Field| {
        if field.line.is_some() && std::mem::replace(&mut line, field.line) != field.line {
            cursor = 0;
        }
        let offset = position::offset(field, cursor, &at).ok().filter(|_| field.value.is_none())?;
        let reach = |inner: &[Field]| {
            slots(inner).iter().flatten().map(|slot| u64::from(slot.offset + slot.width.unwrap_or(0))).max()
        };
        let width = position::width(field, offset, &at).ok()?.or_else(|| reach(field.fields.as_deref()?));
        let width = width.map(|width| width * u64::from(field.repeat.unwrap_or(1)));
        let slot = position::slot(offset, width, &at).ok()?;
        cursor = offset + width.unwrap_or(0);
        Some(slot)
    };
    fields.iter().map(slot).collect()
}
