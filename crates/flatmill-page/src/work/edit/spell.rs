//! How new values and tables are written.

use flatmill_import::draft::{TALL, quoted};
use toml_edit::{Array, InlineTable, Table, Value};

use crate::work::tree::{Entries, PathSegment, Tree};

/// How deep a value lies, which decides how it is written. A list is *tall* if each item has a line of its own.
#[derive(Clone, Copy, Default)]
pub(super) struct Nesting {
    /// How many segments its path has.
    pub depth: usize,
    /// How many of those are tall lists.
    levels: usize,
    /// Whether it is a tall list itself.
    pub is_tall: bool,
}

impl Nesting {
    pub(super) fn inner(self, segment: &PathSegment) -> Nesting {
        let is_tall = matches!(segment, PathSegment::Key(key) if TALL.contains(&key.as_str()));
        Nesting { depth: self.depth + 1, levels: self.levels + usize::from(is_tall), is_tall }
    }

    pub(super) fn key(self, key: &str) -> Nesting {
        self.inner(&PathSegment::Key(key.into()))
    }

    pub(super) fn item(self) -> Nesting {
        self.inner(&PathSegment::Index(0))
    }

    /// What stands before each item of a tall list here.
    pub(super) fn item_break(self) -> String {
        line_break(self.levels.max(1))
    }

    /// What stands before the closing bracket of a tall list here.
    pub(super) fn closing_break(self) -> String {
        line_break(self.levels.saturating_sub(1))
    }
}

fn line_break(indents: usize) -> String {
    format!("\n{}", "  ".repeat(indents))
}

pub(super) fn value(tree: &Tree, nesting: Nesting) -> Value {
    match tree {
        Tree::Flag(flag) => (*flag).into(),
        Tree::Whole(whole) => (*whole).into(),
        Tree::Float(float) => (*float).into(),
        Tree::Text(text) => {
            let mut value = quoted(text).parse::<Value>().ok().filter(|value| value.as_str() == Some(text));
            value.iter_mut().for_each(|value| value.decor_mut().clear());
            value.unwrap_or_else(|| text.into())
        }
        Tree::Parameter(parameter) => {
            parameter.unquoted().unwrap_or_else(|| value(&Tree::Text(parameter.text.clone()), nesting))
        }
        Tree::Table(Entries(entries)) => {
            InlineTable::from_iter(entries.iter().map(|(key, inner)| (key, value(inner, nesting.key(key))))).into()
        }
        Tree::List(items) => {
            let mut list = Array::from_iter(items.iter().map(|item| value(item, nesting.item())));
            if nesting.is_tall && !items.is_empty() {
                list.iter_mut().for_each(|item| item.decor_mut().set_prefix(nesting.item_break()));
                list.set_trailing_comma(true);
                list.set_trailing(nesting.closing_break());
            }
            list.into()
        }
    }
}

/// A table under a heading of its own.
pub(super) fn table(tree: &Tree, nesting: Nesting) -> Option<Table> {
    let Tree::Table(Entries(entries)) = tree else { return None };
    let mut table = Table::from_iter(entries.iter().map(|(key, inner)| (key, value(inner, nesting.key(key)))));
    table.decor_mut().set_prefix("\n");
    Some(table)
}
