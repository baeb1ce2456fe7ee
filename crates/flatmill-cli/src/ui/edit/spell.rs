//! How new things are written.

use flatmill_import::draft::{TALL, quoted};
use toml_edit::{Array, InlineTable, Table, Value};

use crate::ui::tree::{Entries, Step, Tree};

/// What of a value's place decides how it is written.
#[derive(Clone, Copy, Default)]
pub struct Spot {
    /// How many steps lead to it, and how many of those are tall lists.
    pub depth: usize,
    levels: usize,
    pub is_tall: bool,
}

impl Spot {
    pub fn inner(self, step: &Step) -> Spot {
        let is_tall = matches!(step, Step::Key(key) if TALL.contains(&key.as_str()));
        Spot { depth: self.depth + 1, levels: self.levels + usize::from(is_tall), is_tall }
    }

    pub fn key(self, key: &str) -> Spot {
        self.inner(&Step::Key(key.into()))
    }

    pub fn item(self) -> Spot {
        self.inner(&Step::Item(0))
    }

    /// What stands before an item of a tall list here, and before its closing bracket.
    pub fn breaks(self) -> [String; 2] {
        [self.levels.max(1), self.levels.saturating_sub(1)].map(|levels| format!("\n{}", "  ".repeat(levels)))
    }
}

pub fn value(tree: &Tree, spot: Spot) -> Value {
    match tree {
        Tree::Flag(flag) => (*flag).into(),
        Tree::Whole(whole) => (*whole).into(),
        Tree::Float(float) => (*float).into(),
        Tree::Text(text) => {
            let mut value = quoted(text).parse::<Value>().ok().filter(|value| value.as_str() == Some(text));
            value.iter_mut().for_each(|value| value.decor_mut().clear());
            value.unwrap_or_else(|| text.into())
        }
        Tree::Table(Entries(entries)) => {
            InlineTable::from_iter(entries.iter().map(|(key, inner)| (key, value(inner, spot.key(key))))).into()
        }
        Tree::List(items) => {
            let mut list = Array::from_iter(items.iter().map(|item| value(item, spot.item())));
            if spot.is_tall && !items.is_empty() {
                let [lead, close] = spot.breaks();
                list.iter_mut().for_each(|item| item.decor_mut().set_prefix(&lead));
                list.set_trailing_comma(true);
                list.set_trailing(close);
            }
            list.into()
        }
    }
}

/// A table under a heading of its own.
pub fn table(tree: &Tree, spot: Spot) -> Option<Table> {
    let Tree::Table(Entries(entries)) = tree else { return None };
    let mut table = Table::from_iter(entries.iter().map(|(key, inner)| (key, value(inner, spot.key(key)))));
    table.decor_mut().set_prefix("\n");
    Some(table)
}
