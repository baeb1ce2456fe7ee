//! COBOL's names as a job's.

use std::collections::HashMap;

use super::item::DataItem;
use crate::field::{UniqueNames, snake};

const MOST_COLUMNS: usize = 20_000;

pub(super) fn of_records(records: &[DataItem]) -> Vec<String> {
    let mut unique = UniqueNames::default();
    records.iter().map(|record| unique.of_record(&snake(record.entry.name.as_deref().unwrap_or("record")))).collect()
}

/// A name for each item, which comes with its own name and then its groups', from the inside out.
/// Names of groups are put in front only as far as is needed to tell items apart.
pub(super) fn of_fields(items: &[(&DataItem, Vec<&str>)]) -> Vec<String> {
    let qualified =
        |path: &[&str], depth: usize| snake(&path.iter().take(depth).rev().copied().collect::<Vec<_>>().join("_"));
    let mut names: Vec<_> = items.iter().map(|(_, path)| qualified(path, 1)).collect();
    for depth in 2..=items.iter().map(|(_, path)| path.len()).max().unwrap_or(0) {
        let mut sharers = HashMap::<String, Vec<usize>>::new();
        names.iter().enumerate().for_each(|(index, name)| sharers.entry(name.clone()).or_default().push(index));
        for sharers in sharers.values() {
            if sharers.iter().any(|&other| items[other].1 != items[sharers[0]].1) {
                sharers.iter().for_each(|&index| names[index] = qualified(&items[index].1, depth));
            }
        }
    }
    // The columns of an item that repeats are numbered, so their names are taken first.
    let mut unique = UniqueNames::default();
    let tables = items.iter().zip(&names).filter(|((item, _), _)| item.items.is_empty());
    let columns =
        tables.flat_map(|((item, _), name)| (1..=item.entry.occurs.unwrap_or(0)).map(move |n| format!("{name}_{n}")));
    columns.take(MOST_COLUMNS).for_each(|column| _ = unique.free(&column));
    names.iter().map(|name| unique.free(if name.is_empty() { "field" } else { name })).collect()
}
