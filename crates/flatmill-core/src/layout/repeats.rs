//! Checks `repeat_from`, and the room of the repetitions that it counts.

use std::ops::Range;
use std::rc::Rc;

use super::field::Group;
use super::record::Layout;
use crate::job::{At, Checked, Field};
use crate::problem::show::{Quoted, suggestion};

/// The index of the field that a `repeat_from` names. That field may from now on count no further than the `repeat`.
///
/// `can_move_up` says whether later fields could take the room of absent repetitions.
pub(super) fn count_field(
    layout: &mut Layout<'_>,
    field: &Field,
    groups: &[Rc<Group<'_>>],
    can_move_up: bool,
    at: &At,
) -> Checked<Option<usize>> {
    let (Some(name), Some(repeat)) = (&field.repeat_from, field.repeat) else { return Ok(None) };
    let at = at.key("repeat_from");
    let mut scopes = groups.iter().rev().map(|group| group.scope.as_str()).chain([""]);
    let nearest = scopes.find(|scope| layout.names.contains_key(&format!("{scope}{name}")));
    let Some(index) = nearest.and_then(|scope| layout.field_named(&format!("{scope}{name}"))) else {
        let advice = suggestion(name, layout.fields.iter().filter_map(|field| field.keys.name.as_deref()));
        return at.refuse(format!("`repeat_from` names {}, which is no earlier field{advice}", Quoted(name)));
    };
    let count = &mut layout.fields[index];
    count.greatest_count = Some(count.greatest_count.map_or(repeat, |most| most.min(repeat)));
    if field.keep_room {
        return Ok(Some(index));
    }
    let is_conditional = count.group_keys().chain([count.keys]).any(|keys| keys.only_if.is_some() || keys.keep_room);
    let why = if !can_move_up {
        "only the fields of a fixed-width record can move up"
    } else if count.reader.is_none() || is_conditional {
        "fields move up only by a count that is always read from the record"
    } else {
        return Ok(Some(index));
    };
    at.refuse(format!("this `repeat_from` needs `keep_room = true`, since {why}"))
}

/// The stretches of one list of fields whose length varies from record to record, in order.
#[derive(Default)]
pub(super) struct VaryingRoom(Vec<Range<u64>>);

impl VaryingRoom {
    /// Takes the next field, which lies at `room`. The fields before it reach as far as `furthest`.
    pub(super) fn add(&mut self, room: Range<u64>, varies: bool, furthest: u64, at: &At) -> Checked<()> {
        let next = self.0.get(self.0.partition_point(|other| other.end <= room.start));
        let overlaps_varying = next.is_some_and(|other| other.start < room.end);
        if overlaps_varying || (varies && room.start < furthest) {
            return at.refuse(
                "repetitions that may take no room lie past all earlier fields, and share their columns with no \
                 other; change the position, or set `keep_room = true`",
            );
        }
        self.0.extend(varies.then_some(room));
        Ok(())
    }
}
