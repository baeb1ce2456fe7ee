//! How long a column's values can be, for an output whose columns have sizes.

use crate::cleanse::ColumnSource;
use crate::job::Literal;
use crate::layout::{Layout, LayoutField};
use crate::value::stored::StoredNumber;
use crate::value::{CellReader, Type};

/// The most characters of a text, or whole digits of a number, where the job sets a bound.
pub(super) fn longest(layouts: &[Layout<'_>], record_type: usize, source: &ColumnSource, kind: Type) -> Option<u32> {
    let layout = &layouts[record_type];
    match source {
        &ColumnSource::Field(field) => of_field(&layout.fields[field], kind),
        &ColumnSource::RowColumn(column) => {
            let each = layout.row_columns[column].iter().map(|&field| of_field(&layout.fields[field], kind));
            each.collect::<Option<Vec<_>>>()?.into_iter().max()
        }
        ColumnSource::Merged(other, source) | ColumnSource::Ancestor(other, source) => {
            longest(layouts, usize::from(*other), source, kind)
        }
        _ => None,
    }
}

fn of_field(field: &LayoutField<'_>, kind: Type) -> Option<u32> {
    let keys = field.keys;
    let width = field.reader.as_ref().and_then(CellReader::stored).map_or(field.width(), StoredNumber::digits);
    // A repair may pad a value past its field's width.
    let by_width = width.map(|width| width.max(keys.min_length.unwrap_or(0)));
    let by_restrictions = match kind {
        Type::Text => keys.max_length,
        _ => whole_digits(&keys.min).zip(whole_digits(&keys.max)).map(|(min, max)| min.max(max)),
    };
    by_width.into_iter().chain(by_restrictions).min()
}

fn whole_digits(bound: &Option<Literal>) -> Option<u32> {
    let whole = bound.as_deref()?.split('.').next()?.parse::<i128>().ok()?;
    Some(whole.unsigned_abs().checked_ilog10().map_or(0, |log| log + 1))
}
