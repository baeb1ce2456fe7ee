//! Every way of giving a position becomes an offset and a width.

use crate::format::Slot;
use crate::format::lines::LINE_LIMIT;
use crate::job::{At, Checked, Field, Width};

/// Where a field or group starts, if the one before it ended at `cursor`.
pub fn offset(field: &Field, cursor: u64, at: &At) -> Checked<u64> {
    match field.start {
        Some(0) => at.key("start").refuse("`start` counts from 1, so it cannot be 0"),
        Some(start) => {
            at.forbid(&[("skip", field.skip.is_some())], "a field with `start`").map(|()| u64::from(start) - 1)
        }
        None => Ok(cursor + u64::from(field.skip.unwrap_or(0))),
    }
}

/// Its width, if it gives a number.
pub fn width(field: &Field, offset: u64, at: &At) -> Checked<Option<u64>> {
    match (field.width, field.end.map(u64::from)) {
        (Some(Width::Of(0)), _) => at.key("width").refuse("a `width` cannot be 0"),
        (Some(Width::Of(width)), None) => Ok(Some(width.into())),
        (Some(_), Some(_)) => at.key("end").refuse("give `width` or `end`, not both"),
        (None, Some(_)) if field.start.is_none() => at.key("end").refuse("`end` needs `start`"),
        (None, Some(end)) if end > offset => Ok(Some(end - offset)),
        (None, Some(end)) => at.key("end").refuse(format!("`end`, {end}, is before `start`, {}", offset + 1)),
        (None, None) if field.fields.is_none() => at.refuse("a field needs a `width`, or `start` and `end`"),
        (Some(Width::Rest(_)) | None, None) => Ok(None),
    }
}

pub fn slot(offset: u64, width: Option<u64>, at: &At) -> Checked<Slot> {
    if offset + width.unwrap_or(0) > LINE_LIMIT.into() {
        return at.refuse("the field ends past 64 MiB, the limit for a line");
    }
    Ok(Slot { offset: offset as u32, width: width.map(|width| width as u32) })
}
