//! Checks what can be told of a field's keys before its position and type are known.

use crate::job::{At, Checked, Field, KeyCheck, Stage};

pub const COLUMN_LIMIT: usize = 20_000;
const NESTING_LIMIT: usize = 128;

pub fn too_wide() -> String {
    "the record has more than 20,000 columns after repeats, which is the limit".into()
}

/// `depth` is the number of groups around the field.
pub(super) fn check_keys(field: &Field, check: KeyCheck<'_>, depth: usize, at: &At) -> Checked<()> {
    check.stages(field, &[Stage::Format, Stage::FieldKind, Stage::OtherKeys], at)?;
    if let Some(fields) = &field.fields {
        if fields.is_empty() {
            return at.key("fields").refuse("a group needs `fields`");
        }
        if depth >= NESTING_LIMIT {
            return at.refuse(format!("groups nest deeper than {NESTING_LIMIT}, which is the limit"));
        }
    }
    match (field.repeat, field.line) {
        (Some(0), _) => at.key("repeat").refuse("`repeat` cannot be 0"),
        (Some(count), _) if count as usize > COLUMN_LIMIT && !field.ignore => at.key("repeat").refuse(too_wide()),
        (_, Some(0)) => at.key("line").refuse("`line` counts from 1, or back from -1, so it cannot be 0"),
        _ => Ok(()),
    }
}

pub(super) fn name_of<'a>(field: &'a Field, at: &At) -> Checked<&'a str> {
    field.name.as_deref().filter(|name| !name.is_empty()).ok_or_else(|| at.refusal("a field needs a `name`"))
}
