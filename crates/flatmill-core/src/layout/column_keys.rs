//! Finds the column of a field or of a `when`.

use std::collections::HashSet;
use std::rc::Rc;

use super::address::folded;
use super::field::Group;
use crate::job::{At, Checked, Column, Field};

/// One repetition of a field that has a cell.
pub(super) struct FieldInRow<'s, 'a> {
    pub keys: &'a Field,
    pub groups: &'s [Rc<Group<'a>>],
    /// The number of the repetition from 1, if the field has `repeat`.
    pub number: Option<u32>,
}

/// `next_column` is the number that the field gets where there are no headings and it has no `column`.
pub(super) fn column_of(field: &FieldInRow<'_, '_>, has_headings: bool, next_column: u32, at: &At) -> Checked<Column> {
    let is_in_repeated_group = field.groups.iter().any(|group| group.number.is_some());
    let stated = field.keys.column.clone().map(|column| checked(column, has_headings, at)).transpose()?;
    let headings = match stated {
        Some(Column::Number(_)) if is_in_repeated_group => {
            return at.key("column").refuse("in a group with `repeat`, `column` cannot be a number");
        }
        Some(Column::Number(first)) => return Ok(Column::Number(first.saturating_add(field.number.unwrap_or(1) - 1))),
        Some(column) => column.headings().to_vec(),
        None if has_headings => vec![field.keys.name.clone().unwrap_or_default()],
        None => return Ok(Column::Number(next_column)),
    };
    let mut words = Vec::new();
    // A heading that the job states stands alone, unless it must be told from that of another repetition of its group.
    if field.keys.column.is_none() || is_in_repeated_group {
        words.extend(field.groups.iter().filter_map(|group| Some(numbered(group.keys?.name.as_ref()?, group.number))));
    }
    let prefix: String = words.iter().flat_map(|word| [word, "_"]).collect();
    Ok(with_headings(headings.iter().map(|heading| format!("{prefix}{}", numbered(heading, field.number))).collect()))
}

/// A column that may have any of these headings. Of those that match each other, only the first is kept.
fn with_headings(mut headings: Vec<String>) -> Column {
    let mut seen = HashSet::new();
    headings.retain(|heading| seen.insert(folded(heading)));
    if headings.len() == 1 { Column::Heading(headings.remove(0)) } else { Column::Headings(headings) }
}

/// A name with the number of its repetition, if it has one.
pub(super) fn numbered(name: &str, number: Option<u32>) -> String {
    number.map_or_else(|| name.to_owned(), |number| format!("{name}_{number}"))
}

pub(super) fn checked(column: Column, has_headings: bool, at: &At) -> Checked<Column> {
    match &column {
        Column::Number(0) => at.key("column").refuse("`column` counts from 1, so it cannot be 0"),
        Column::Number(_) => Ok(column),
        _ if column.headings().is_empty() || column.headings().iter().any(|heading| heading.trim().is_empty()) => {
            at.key("column").refuse("`column` is empty; for a column with no heading, give its number")
        }
        _ if !has_headings => {
            at.key("column").refuse(format!("with `header = false`, `column` is a number, not {column}"))
        }
        _ => Ok(with_headings(column.headings().to_vec())),
    }
}
