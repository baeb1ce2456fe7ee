//! A job's text as JSON, in the order in which it is written.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use toml_edit::{DocumentMut, Item, TableLike, Value};

use super::parameter::Parameter;

/// JavaScript holds no larger whole number exactly.
const LARGEST: u64 = (1 << 53) - 1;
/// The keys at a job's top that are lists of tables.
pub(crate) const SECTIONS: [&str; 4] = ["lookup", "header", "record", "total"];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a value is a text, a number, true, false, a list or a table")]
pub(crate) enum Tree {
    Flag(bool),
    Whole(i64),
    Float(f64),
    Text(String),
    List(Vec<Tree>),
    /// Only [`Tree::parse`] and the page give one.
    Parameter(Parameter),
    Table(Entries),
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Entries(pub Vec<(String, Tree)>);

/// One segment of the path to a value: the index of a list's item, or a table's key.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged, expecting = "a step of a path is a key or an index")]
pub(crate) enum PathSegment {
    Index(usize),
    Key(String),
}

impl Tree {
    pub(crate) fn parse(text: &str) -> Option<Tree> {
        let document: DocumentMut = text.parse().ok()?;
        let Entries(mut entries) = Entries::of(document.as_table());
        for (key, value) in &mut entries {
            if SECTIONS.contains(&key.as_str()) {
                *value = Tree::List(value.items().to_vec());
            } else if let ("params", Tree::Table(Entries(parameters))) = (key.as_str(), value) {
                for (name, value) in parameters {
                    if let Some(parameter) = document["params"][name.as_str()].as_value().and_then(Parameter::of) {
                        *value = Tree::Parameter(parameter);
                    }
                }
            }
        }
        Some(Tree::Table(Entries(entries)))
    }

    pub(crate) fn of(item: &Item) -> Tree {
        match item {
            Item::Value(value) => Tree::of_value(value),
            Item::Table(table) => Tree::Table(Entries::of(table)),
            Item::ArrayOfTables(list) => Tree::List(list.iter().map(|table| Tree::Table(Entries::of(table))).collect()),
            Item::None => Tree::Table(Entries::default()),
        }
    }

    fn of_value(value: &Value) -> Tree {
        match value {
            Value::String(text) => Tree::Text(text.value().clone()),
            Value::Integer(whole) if whole.value().unsigned_abs() <= LARGEST => Tree::Whole(*whole.value()),
            Value::Integer(whole) => Tree::Text(whole.value().to_string()),
            Value::Float(float) if float.value().is_finite() => Tree::Float(*float.value()),
            Value::Float(float) => Tree::Text(float.value().to_string()),
            Value::Boolean(flag) => Tree::Flag(*flag.value()),
            Value::Datetime(moment) => Tree::Text(moment.value().to_string()),
            Value::Array(list) => Tree::List(list.iter().map(Tree::of_value).collect()),
            Value::InlineTable(table) => Tree::Table(Entries::of(table)),
        }
    }

    pub(crate) fn entries(&self) -> &[(String, Tree)] {
        if let Tree::Table(entries) = self { &entries.0 } else { &[] }
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Tree> {
        self.entries().iter().find(|(own, _)| own == key).map(|(_, value)| value)
    }

    /// One value stands for a list of it.
    pub(crate) fn items(&self) -> &[Tree] {
        if let Tree::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    /// The items under a key, if there is such a key.
    pub(crate) fn list(&self, key: &str) -> &[Tree] {
        self.get(key).map_or(&[], Tree::items)
    }
}

impl Entries {
    fn of(table: &dyn TableLike) -> Entries {
        Entries(table.iter().map(|(key, item)| (key.into(), Tree::of(item))).collect())
    }
}

impl Serialize for Entries {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Entries, D::Error> {
        deserializer.deserialize_map(Entries::default())
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Entries;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Entries, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
