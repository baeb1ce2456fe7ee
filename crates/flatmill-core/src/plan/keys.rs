//! Which keys a field may have, by its kind and its place.

use super::shape::{Around, COLUMN_LIMIT, too_wide};
use super::suit;
use crate::job::{At, Checked, Field};

const NESTING_LIMIT: usize = 128;

/// Refuses the keys that do not apply to this kind of field, or in this place.
pub fn check_keys(field: &Field, around: &Around<'_>, at: &At) -> Checked<()> {
    at.forbid(&[("line", field.line.is_some() && !around.in_header)], "a record's field; it is for headers")?;
    if around.in_header {
        at.forbid(&field.address_keys(), "a header's field, which has a position in its line")?;
    } else {
        suit::field(around.job.input.format, field, at)?;
    }
    if field.value.is_some() {
        let keys = [
            ("line", field.line.is_some()),
            ("repeat", field.repeat.is_some()),
            ("fields", field.fields.is_some()),
            ("ignore", field.ignore),
            ("storage", field.storage.is_some()),
        ];
        at.forbid(&[&field.position_keys()[..], &field.address_keys(), &keys].concat(), "a computed field")?;
    }
    if let Some(fields) = &field.fields {
        let keys = [
            &field.type_keys()[..],
            &field.spelling_keys(),
            &field.restriction_keys(),
            &[("align", field.align.is_some()), ("column", field.column.is_some())],
        ];
        at.forbid(&keys.concat(), "a group; give it to the group's fields")?;
        if fields.is_empty() {
            return at.key("fields").refuse("a group needs `fields`");
        }
        if around.levels.len() >= NESTING_LIMIT {
            return at.refuse(format!("groups nest deeper than {NESTING_LIMIT}, which is the limit"));
        }
    }
    if field.rows
        && (field.fields.is_none() || field.repeat.is_none() || field.ignore || around.in_group || around.in_header)
    {
        return at
            .key("rows")
            .refuse("`rows` needs a group of a record, with `repeat` and `fields`, that is in no other group");
    }
    match (field.repeat, field.line) {
        (Some(0), _) => at.key("repeat").refuse("`repeat` cannot be 0"),
        (Some(count), _) if count as usize > COLUMN_LIMIT && !field.ignore => at.key("repeat").refuse(too_wide()),
        (_, Some(0)) => at.key("line").refuse("`line` counts from 1, or back from -1, so it cannot be 0"),
        _ => Ok(()),
    }
}
