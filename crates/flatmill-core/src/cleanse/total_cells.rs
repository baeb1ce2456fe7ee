//! Finds the cells that change when a total does.

use super::binding::{BoundExpr, ColumnSource};
use super::cleanser::Cleanser;
use super::rules::FieldRules;
use super::total::Stated;
use crate::layout::{at_scale, exact_number};
use crate::value::Value;

impl Cleanser {
    pub(super) fn is_stated(&self, record_type: usize, field: usize) -> bool {
        let stated = Stated::Field { record_type: record_type as u16, field };
        self.totals.iter().any(|total| total.stated == stated && !total.is_strict)
    }

    /// The fields whose `write` uses a total, or a trailer's place in the file. Only a trailer, or a record that states
    /// a total, has any.
    pub(super) fn followers_of_totals(&self, record_type: usize) -> Vec<usize> {
        let fields = &self.rules[record_type].fields;
        let is_trailer = self.tree.types[record_type].trailer;
        let mut moves: Vec<bool> = (0..fields.len()).map(|field| self.is_stated(record_type, field)).collect();
        if !is_trailer && !moves.contains(&true) {
            return Vec::new();
        }
        let uses_moving = |bound: &BoundExpr, moves: &[bool]| {
            let is_moving = |input: &ColumnSource| match input {
                &ColumnSource::Field(field) => moves[field],
                ColumnSource::Line | ColumnSource::Index => is_trailer,
                ColumnSource::Ancestor(above, source) => {
                    matches!(**source, ColumnSource::Field(field) if self.is_stated(usize::from(*above), field))
                }
                _ => false,
            };
            bound.inputs.iter().any(is_moving) && !bound.inputs.iter().any(needs_writer)
        };
        let mut followers = Vec::new();
        while let Some(next) = (0..fields.len()).find(|&field| {
            !moves[field] && fields[field].value.iter().chain(&fields[field].write).any(|it| uses_moving(it, &moves))
        }) {
            moves[next] = true;
            followers.extend(fields[next].write.is_some().then_some(next));
        }
        followers
    }
}

/// Whether only a writer knows it.
fn needs_writer(source: &ColumnSource) -> bool {
    match source {
        ColumnSource::Ancestor(_, inner) | ColumnSource::Merged(_, inner) => needs_writer(inner),
        source => matches!(source, ColumnSource::Counter(_)),
    }
}

/// The field whose cell holds what `field` states. For a computed field, that is the only one among those it is computed
/// from that `is_free` and has the same value.
pub(super) fn cell_behind(
    fields: &[FieldRules],
    field: usize,
    value_of: &dyn Fn(usize) -> Value<'static>,
    is_free: &dyn Fn(usize) -> bool,
) -> Option<usize> {
    if fields[field].value.is_none() {
        return Some(field);
    }
    let (digits, scale) = exact_number(&value_of(field))?;
    let mut used = vec![field];
    let mut next = 0;
    while let Some(&user) = used.get(next) {
        for input in fields[user].value.iter().flat_map(|bound| &bound.inputs) {
            match *input {
                ColumnSource::Field(input) if !used.contains(&input) => used.push(input),
                _ => {}
            }
        }
        next += 1;
    }
    used.retain(|&other| {
        let is_equal = || exact_number(&value_of(other)).and_then(|number| at_scale(number, scale)) == Some(digits);
        fields[other].value.is_none() && is_free(other) && is_equal()
    });
    if let [only] = used[..] { Some(only) } else { None }
}
