//! How long a column's values can be, for an output whose columns have sizes.

use super::shape::Shape;
use crate::cleanse::Source;
use crate::job::Literal;
use crate::value::stored::Stored;
use crate::value::{Reader, Type};

/// The most characters of a text, or whole digits of a number, where the job sets a bound.
pub fn longest(shapes: &[Shape<'_>], table: usize, source: &Source, kind: Type) -> Option<u32> {
    let shape = &shapes[table];
    let flat = match source {
        &Source::Field(field) => &shape.flats[field],
        &Source::Member(member) => {
            let each = shape.members[member].iter().map(|&field| longest(shapes, table, &Source::Field(field), kind));
            return each.collect::<Option<Vec<_>>>()?.into_iter().max();
        }
        Source::Merged(other, source) | Source::Ancestor(other, source) => {
            return longest(shapes, (*other).into(), source, kind);
        }
        _ => return None,
    };
    let (field, width) = (flat.field, flat.slot.and_then(|slot| slot.width));
    let width = flat.reader.as_ref().and_then(Reader::stored).map_or(width, Stored::digits);
    let digits = |bound: &Option<Literal>| {
        let whole = bound.as_deref()?.split('.').next()?.parse::<i128>().ok()?;
        Some(whole.unsigned_abs().checked_ilog10().map_or(0, |log| log + 1))
    };
    let stated = match kind {
        Type::Text => field.max_length,
        _ => digits(&field.min).zip(digits(&field.max)).map(|(min, max)| min.max(max)),
    };
    let padded = width.map(|width| width.max(field.min_length.unwrap_or(0)));
    padded.into_iter().chain(stated).min()
}
