//! Checks a record type: every way of giving positions becomes one layout, and its fields a table.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_schema::Schema;

use super::reader::reader;
use crate::cleanse::{self, Table};
use crate::format::Slot;
use crate::format::fixed::{Fit, Layout};
use crate::format::lines::LINE_LIMIT;
use crate::job::{Align, At, Checked, Field, Job, Record, Width};
use crate::problem::show::Quoted;

const COLUMN_LIMIT: usize = 20_000;

pub fn table(job: &Job, record: &Record, at: &At) -> Checked<(Table, Layout)> {
    let name = record.name();
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '_') {
        return at.key("name").refuse(format!("a record's `name` is letters, digits and _, not {}", Quoted(name)));
    }
    if record.fields.len() > COLUMN_LIMIT {
        return at.key("fields").refuse(format!("the record has more than {COLUMN_LIMIT} columns, which is the limit"));
    }
    let (mut fields, mut slots, mut fits) = (Vec::new(), Vec::new(), Vec::new());
    let (mut names, mut cursor, mut furthest, mut open_ended) = (HashSet::new(), 0, 0, false);
    for (index, field) in record.fields.iter().enumerate() {
        let at = at.key("fields").item(index);
        let mut slot = slot(field, cursor, &at)?;
        if slot.width.is_none() {
            if index + 1 < record.fields.len() {
                return at.key("width").refuse("only the last field may have `width = \"rest\"`");
            }
            slot.width = record.length.map(|length| length.saturating_sub(slot.offset).max(1));
            open_ended = slot.width.is_none();
        }
        cursor = slot.offset + slot.width.unwrap_or(0);
        furthest = furthest.max(cursor);
        for (key, length) in [("length", record.length), ("record_length", job.input.record_length)] {
            if let Some(length) = length.filter(|&length| cursor > length) {
                return at.refuse(format!("the field ends at column {cursor}, past `{key}`, {length}"));
            }
        }
        let reader = reader(field, &job.defaults, slot.width, &at)?;
        if field.ignore {
            continue;
        }
        let Some(name) = field.name.as_ref().filter(|name| !name.is_empty()) else {
            return at.refuse("a field needs a `name`");
        };
        if !names.insert(name) {
            return at.key("name").refuse(format!("duplicate field name {}", Quoted(name)));
        }
        fits.push(match reader.kind {
            kind if (kind.is_number() || kind.is_temporal()) && field.align != Some(Align::Left) => Fit::Digits,
            _ if reader.trim.keep_spaces => Fit::Spaces,
            _ => Fit::Left,
        });
        fields.push(cleanse::Field::new(name.clone(), place(slot), reader, slot.width));
        slots.push(slot);
    }
    if fields.is_empty() {
        return at.key("fields").refuse(format!("the record {} has no `fields` to output", Quoted(name)));
    }
    let length = record.length.unwrap_or(furthest);
    if let Some(most) = Some(job.input.record_length.unwrap_or(LINE_LIMIT)).filter(|&most| length > most) {
        return at.key("length").refuse(format!("`length` is {length}, but no record is longer than {most}"));
    }
    let columns =
        fields.iter().map(|field| arrow_schema::Field::new(&field.label.name, field.reader.kind.arrow(), true));
    let schema = Arc::new(Schema::new(columns.collect::<Vec<_>>()));
    Ok((Table { name: name.into(), fields, schema }, Layout { slots: slots.into(), fits, length, open_ended }))
}

/// A field's place, where the one before it ended at `cursor`.
fn slot(field: &Field, cursor: u32, at: &At) -> Checked<Slot> {
    let offset = match field.start {
        Some(0) => return at.key("start").refuse("`start` counts from 1, so it cannot be 0"),
        Some(start) => {
            at.forbid(&[("skip", field.skip.is_some())], "a field with `start`")?;
            u64::from(start) - 1
        }
        None => u64::from(cursor) + u64::from(field.skip.unwrap_or(0)),
    };
    let width = match (field.width, field.end.map(u64::from)) {
        (Some(Width::Of(0)), _) => return at.key("width").refuse("a `width` cannot be 0"),
        (Some(Width::Of(width)), None) => Some(u64::from(width)),
        (Some(Width::Rest(_)), None) => None,
        (Some(_), Some(_)) => return at.key("end").refuse("give `width` or `end`, not both"),
        (None, Some(_)) if field.start.is_none() => return at.key("end").refuse("`end` needs `start`"),
        (None, Some(end)) if end > offset => Some(end - offset),
        (None, Some(end)) => return at.key("end").refuse(format!("`end`, {end}, is before `start`, {}", offset + 1)),
        (None, None) => return at.refuse("a field needs a `width`, or `start` and `end`"),
    };
    if offset + width.unwrap_or(0) > LINE_LIMIT.into() {
        return at.refuse("the field ends past 64 MiB, the limit for a line");
    }
    Ok(Slot { offset: offset as u32, width: width.map(|width| width as u32) })
}

fn place(slot: Slot) -> String {
    match slot.width {
        Some(1) => format!("column {}", slot.offset + 1),
        Some(width) => format!("columns {}-{}", slot.offset + 1, slot.offset + width),
        None => format!("columns {} on", slot.offset + 1),
    }
}
