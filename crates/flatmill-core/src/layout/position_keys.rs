//! Turns every way of giving a position into an offset and a width.

use super::slot::{LINE_LIMIT, Slot};
use crate::job::{At, Checked, Field, Width};

/// Where a field or group starts, if the one before it ended at `cursor`.
pub(super) fn offset(field: &Field, cursor: u64, at: &At) -> Checked<u64> {
    match field.start {
        Some(0) => at.key("start").refuse("`start` counts from 1, so it cannot be 0"),
        Some(start) => Ok(u64::from(start) - 1),
        None => Ok(cursor + u64::from(field.skip())),
    }
}

/// The width of a field or group. It has none if it takes the rest of the line, or is as wide as the fields in it.
pub(super) fn width(field: &Field, offset: u64, at: &At) -> Checked<Option<u64>> {
    match (field.width, field.end.map(u64::from)) {
        (Some(Width::Of(0)), _) => at.key("width").refuse("a `width` cannot be 0"),
        (Some(Width::Of(width)), _) => Ok(Some(width.into())),
        (None, Some(end)) if end > offset => Ok(Some(end - offset)),
        (None, Some(end)) => at.key("end").refuse(format!("`end`, {end}, is before `start`, {}", offset + 1)),
        (None, None) if field.fields.is_none() => at.refuse("a field needs a `width`, or `start` and `end`"),
        (Some(Width::Rest(_)), _) | (None, None) => Ok(None),
    }
}

pub(super) fn slot(offset: u64, width: Option<u64>, at: &At) -> Checked<Slot> {
    if offset + width.unwrap_or(0) > LINE_LIMIT.into() {
        return at.refuse("the field ends past 64 MiB, the limit for a line");
    }
    Ok(Slot { offset: offset as u32, width: width.map(|width| width as u32) })
}

/// The room that each field takes in a line, with all its repetitions, in a job that need not be valid yet.
///
/// A computed field takes none, and nor does one whose position is wrong.
pub fn sketch_slots(fields: &[Field]) -> Vec<Option<Slot>> {
    let at = At::default();
    let mut cursor = 0;
    let mut line = None;
    let sketch = |field: &Field| {
        if field.line.is_some() && std::mem::replace(&mut line, field.line) != field.line {
            cursor = 0;
        }
        let has_rival_keys = match field.start {
            Some(_) => field.skip.is_some() || (field.end.is_some() && field.width.is_some()),
            None => field.end.is_some(),
        };
        if field.value.is_some() || has_rival_keys {
            return None;
        }
        let offset = offset(field, cursor, &at).ok()?;
        let one_width = width(field, offset, &at).ok()?.or_else(|| reach(field.fields.as_deref()?));
        let all_width = one_width.map(|width| width * u64::from(field.repeat.unwrap_or(1)));
        let slot = slot(offset, all_width, &at).ok()?;
        cursor = offset + all_width.unwrap_or(0);
        Some(slot)
    };
    fields.iter().map(sketch).collect()
}

/// Where the furthest of a group's fields ends.
fn reach(fields: &[Field]) -> Option<u64> {
    sketch_slots(fields).iter().flatten().map(|slot| u64::from(slot.offset + slot.width.unwrap_or(0))).max()
}
