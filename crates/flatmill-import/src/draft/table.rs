//! A table of a draft, and its values.

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Text(String),
    Number(i64),
    Flag(bool),
    List(Vec<Value>),
    Table(Table),
}

/// A `[table]`, a field, or another inline table. Keys keep the order in which they were first set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub(super) entries: Vec<KeyValue>,
    pub(super) comments: Vec<String>,
    pub(super) remarks: Vec<String>,
    pub(super) line: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct KeyValue {
    pub key: &'static str,
    pub value: Value,
    pub remark: Option<String>,
}

impl Table {
    /// A table that starts with `name`: a field or a record.
    pub fn named(name: impl Into<String>) -> Table {
        Table::default().with("name", name.into())
    }

    pub fn with(mut self, key: &'static str, value: impl Into<Value>) -> Table {
        self.set(key, value);
        self
    }

    /// This table with the keys of `other` too.
    pub fn and(mut self, other: Table) -> Table {
        other.entries.into_iter().for_each(|entry| _ = self.put(entry));
        self
    }

    /// This table with those keys of `other` that it lacks.
    pub fn or(mut self, mut other: Table) -> Table {
        other.entries.retain(|entry| self.get(entry.key).is_none());
        self.entries.extend(other.entries);
        self
    }

    /// The line of the layout that this came from, for a refusal.
    pub fn at(self, line: usize) -> Table {
        Table { line: Some(line), ..self }
    }

    /// Sets or replaces a key.
    pub fn set(&mut self, key: &'static str, value: impl Into<Value>) -> &mut Table {
        self.put(KeyValue { key, value: value.into(), remark: None })
    }

    /// Sets or replaces a key, with a comment at the end of its line.
    pub fn set_because(&mut self, key: &'static str, value: impl Into<Value>, why: impl Into<String>) -> &mut Table {
        self.put(KeyValue { key, value: value.into(), remark: Some(why.into()) })
    }

    fn put(&mut self, entry: KeyValue) -> &mut Table {
        match self.entries.iter_mut().find(|old| old.key == entry.key) {
            Some(old) => *old = entry,
            None => self.entries.push(entry),
        }
        self
    }

    pub fn remove(&mut self, key: &str) {
        self.entries.retain(|entry| entry.key != key);
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    /// Adds a comment line above the table.
    pub fn comment(&mut self, text: impl Into<String>) -> &mut Table {
        self.comments.push(text.into());
        self
    }

    /// Adds a comment at the end of the table's first line.
    pub fn remark(&mut self, text: impl Into<String>) -> &mut Table {
        self.remarks.push(text.into());
        self
    }
}

macro_rules! values {
    ($($from:ty => $make:expr),*) => {$(
        impl From<$from> for Value {
            fn from(value: $from) -> Value {
                $make(value)
            }
        }
    )*};
}

values! {
    String => Value::Text,
    &str => |text: &str| Value::Text(text.into()),
    bool => Value::Flag,
    Table => Value::Table,
    i64 => Value::Number,
    i32 => |number: i32| Value::Number(number.into()),
    u32 => |number: u32| Value::Number(number.into()),
    u64 => |number: u64| Value::Number(number.try_into().unwrap_or(i64::MAX)),
    usize => |number: usize| Value::from(number as u64)
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Value {
        Value::List(items.into_iter().map(Into::into).collect())
    }
}
