//! Adds and removes keys, and keeps tables in their order.

use toml_edit::{ArrayOfTables, Item, Table};

use super::spell::{self, Nesting};
use crate::work::tree::{SECTIONS, Tree};

/// The usual order of a job's tables. A new table goes above the first one that follows it in this list.
const ORDER: [&str; 12] = [
    "input",
    "preprocess",
    "defaults",
    "params",
    "lookup",
    "header",
    "record",
    "total",
    "errors",
    "cleanse",
    "rejects",
    "output",
];

/// The value that marks a key as removed.
const REMOVED: &str = r#""\u0000 removed \u0000""#;

pub(super) fn add(item: &mut Item, nesting: Nesting, key: &str, value: &Tree) -> Result<(), String> {
    let inner = nesting.key(key);
    let headed = match value {
        _ if nesting.depth > 0 => None,
        Tree::List(items) if SECTIONS.contains(&key) => {
            let tables = items.iter().map(|item| spell::table(item, inner.item()));
            tables.collect::<Option<ArrayOfTables>>().map(Item::ArrayOfTables)
        }
        _ => spell::table(value, inner).map(Item::Table),
    };
    let table = item.as_table_like_mut().ok_or_else(|| format!("`{key}` cannot be set in what is no table"))?;
    table.insert(key, headed.unwrap_or_else(|| Item::Value(spell::value(value, inner))));
    if let Some(table) = item.as_table_mut() {
        table.set_implicit(false);
    }
    close_up(item);
    Ok(())
}

/// A key that has a line of its own is only marked here, so that [`without_removed_keys`] can keep its comments.
pub(super) fn remove(item: &mut Item, key: &str) {
    if let Some(value) = item.as_table_mut().and_then(|table| table.get_mut(key)?.as_value_mut()) {
        let decor = value.decor().clone();
        *value = REMOVED.parse().expect("the mark is a TOML string");
        *value.decor_mut() = decor;
        return;
    }
    item.as_table_like_mut().and_then(|table| table.remove(key));
    close_up(item);
}

pub(super) fn without_removed_keys(text: &str) -> String {
    let lines = text.split_inclusive('\n').map(|line| match line.split_once(REMOVED) {
        Some((_, remark)) if remark.trim().is_empty() => "",
        Some((_, remark)) => remark.trim_start(),
        None => line,
    });
    lines.collect()
}

/// In an inline table, only the last value has a space behind it.
fn close_up(item: &mut Item) {
    let Some(table) = item.as_inline_table_mut() else { return };
    let is_space = |text: Option<&str>| text.is_none_or(|text| text.bytes().all(|byte| byte == b' '));
    if is_space(table.trailing().as_str()) {
        table.set_trailing("");
        table.set_trailing_comma(false);
    }
    let count = table.len();
    for (index, (_, value)) in table.iter_mut().enumerate() {
        if is_space(value.decor().suffix().and_then(|suffix| suffix.as_str())) {
            value.decor_mut().set_suffix(if index + 1 == count { " " } else { "" });
        }
    }
}

/// Visits the tables under headings, each before those inside it.
fn each_table(item: &mut Item, visit: &mut dyn FnMut(&mut Table)) {
    let tables: Vec<&mut Table> = match item {
        Item::Table(table) => vec![table],
        Item::ArrayOfTables(list) => list.iter_mut().collect(),
        _ => Vec::new(),
    };
    for table in tables {
        visit(table);
        table.iter_mut().for_each(|(_, inner)| each_table(inner, visit));
    }
}

fn positions(item: &mut Item) -> Vec<isize> {
    let mut found = Vec::new();
    each_table(item, &mut |table| found.extend(table.position()));
    found.sort_unstable();
    found
}

/// Gives a list's tables, in their new order, the positions in the text that they had. A new table shares the last one.
pub(super) fn reorder(list: &mut Item) {
    let mut unused = positions(list).into_iter();
    let mut position = None;
    each_table(list, &mut |table| {
        position = unused.next().or(position);
        table.set_position(position);
    });
}

/// Gives a position in the text to each new table at the job's top.
pub(super) fn position_new_tables(top: &mut Item) {
    for (rank, key) in ORDER.iter().enumerate() {
        let mut positions_of = |key: &str| top.as_table_mut().and_then(|table| table.get_mut(key)).map(positions);
        if positions_of(key).is_none_or(|own| !own.is_empty()) {
            continue;
        }
        let next = ORDER[rank + 1..].iter().filter_map(|key| positions_of(key)?.first().copied()).min();
        let position = next.unwrap_or_else(|| positions(top).last().map_or(1, |last| last + 1));
        each_table(top, &mut |table| {
            table.set_position(table.position().map(|own| own + isize::from(own >= position)))
        });
        each_table(&mut top[key], &mut |table| table.set_position(Some(position)));
    }
}
