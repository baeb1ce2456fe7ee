//! Adds and removes keys, and keeps tables in their order.

use toml_edit::{ArrayOfTables, Item, Table};

use super::Done;
use super::spell::{self, Spot};
use crate::ui::tree::{SECTIONS, Tree};

/// A new table goes above those that come after it here.
const ORDER: [&str; 10] =
    ["input", "preprocess", "defaults", "header", "record", "total", "errors", "cleanse", "rejects", "output"];

pub fn add(item: &mut Item, spot: Spot, key: &str, value: &Tree) -> Done {
    let inner = spot.key(key);
    let headed = match value {
        _ if spot.depth > 0 => None,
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

pub fn remove(item: &mut Item, key: &str) {
    item.as_table_like_mut().and_then(|table| table.remove(key));
    close_up(item);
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

/// Shares out the places in the text that a list's tables had, in their new order. Any more come with the last.
pub fn reorder(list: &mut Item) {
    let (mut places, mut place) = (positions(list).into_iter(), None);
    each_table(list, &mut |table| {
        place = places.next().or(place);
        table.set_position(place);
    });
}

/// Gives a place in the text to each new table at the job's top.
pub fn place_new(top: &mut Item) {
    for (rank, key) in ORDER.iter().enumerate() {
        let mut places = |key: &str| top.as_table_mut().and_then(|table| table.get_mut(key)).map(positions);
        if places(key).is_none_or(|own| !own.is_empty()) {
            continue;
        }
        let next = ORDER[rank + 1..].iter().filter_map(|key| places(key)?.first().copied()).min();
        let place = next.unwrap_or_else(|| positions(top).last().map_or(1, |last| last + 1));
        each_table(top, &mut |table| table.set_position(table.position().map(|own| own + isize::from(own >= place))));
        each_table(&mut top[key], &mut |table| table.set_position(Some(place)));
    }
}
