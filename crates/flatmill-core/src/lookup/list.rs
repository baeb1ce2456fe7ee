//! One reference list: its rows as text, and what a job has asked of it.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, RecordBatch, StringArray};

use super::index::ListIndex;
use crate::problem::Secrecy;
use crate::problem::show::{Escaped, Quoted};
use crate::value::column::Column;
use crate::value::{CellReader, Type};

/// A job is checked with lists that have no rows. Each notes which of its columns the job uses, so that only those are read.
#[derive(Default)]
pub struct ReferenceList {
    rows: Option<ListRows>,
    used_columns: Mutex<BTreeSet<String>>,
    /// A job's plan is built several times in a run, and each index only once.
    indexes: Mutex<Vec<(Type, Arc<ListIndex>)>>,
}

#[derive(Clone)]
pub struct ListRows {
    /// What messages call the table.
    pub file: String,
    /// Each row's line as an integer, and then as texts its key and each used column, under the job's name for it.
    pub table: RecordBatch,
    /// How a message shows a key.
    pub secrecy: Secrecy,
}

impl ListRows {
    /// The most rows of a list.
    pub const LIMIT: usize = 20_000_000;
    /// How many columns come before those that the job uses.
    const LEADING_COLUMNS: usize = 2;

    fn line(&self, row: usize) -> i64 {
        self.table.column(0).as_primitive::<Int64Type>().value(row)
    }

    fn keys(&self) -> &StringArray {
        self.table.column(1).as_string()
    }

    fn shown_key(&self, row: usize) -> String {
        Quoted(&self.secrecy.mask(self.keys().value(row))).to_string()
    }

    fn typed_keys(&self, reader: &CellReader) -> Result<ArrayRef, String> {
        if reader.kind == Type::Text {
            return Ok(self.table.column(1).clone());
        }
        let mut unreadable = None;
        let mut column = Column::nulls(reader.kind, self.keys().len());
        column.patch(self.keys().iter().enumerate().filter_map(|(row, text)| match reader.value(text?) {
            Ok(value) => Some((row, value)),
            Err(_) => {
                unreadable.get_or_insert(row);
                None
            }
        }));
        let Some(row) = unreadable else { return Ok(column.finish()) };
        let (file, line, key) = (Escaped(&self.file), self.line(row), self.shown_key(row));
        Err(format!("{file}, line {line}: the key {key} is not {}", reader.expected()))
    }

    fn index(&self, reader: &CellReader) -> Result<ListIndex, String> {
        ListIndex::new(self.typed_keys(reader)?).map_err(|(first, second)| {
            let (key, first, second) = (self.shown_key(second), self.line(first), self.line(second));
            format!("the key {key} stands twice in {}, on line {first} and on line {second}", Escaped(&self.file))
        })
    }
}

impl ReferenceList {
    /// The same list with these rows in place of any that it has.
    pub fn with_rows(&self, rows: ListRows) -> ReferenceList {
        let used_columns = Mutex::new(lock(&self.used_columns).clone());
        ReferenceList { rows: Some(rows), used_columns, indexes: Mutex::default() }
    }

    pub fn rows(&self) -> Option<&ListRows> {
        self.rows.as_ref()
    }

    pub fn used_columns(&self) -> Vec<String> {
        lock(&self.used_columns).iter().cloned().collect()
    }

    /// The values under a heading.
    pub(crate) fn column(&self, heading: &str) -> Result<StringArray, String> {
        lock(&self.used_columns).insert(heading.into());
        let Some(ListRows { table, .. }) = &self.rows else { return Ok(StringArray::new_null(0)) };
        let mut columns = table.schema_ref().fields().iter().zip(table.columns()).skip(ListRows::LEADING_COLUMNS);
        let found = columns.find(|(field, _)| field.name() == heading).map(|(_, column)| column.as_string().clone());
        found.ok_or_else(|| format!("the column {} of the list has not been read", Quoted(heading)))
    }

    /// The keys as `reader` reads them. It fails if one cannot be read, or if two are equal.
    pub(crate) fn index(&self, reader: &CellReader) -> Result<Arc<ListIndex>, String> {
        let Some(rows) = &self.rows else { return Ok(Arc::new(ListIndex::empty(reader.kind))) };
        let mut indexes = lock(&self.indexes);
        if let Some((_, known)) = indexes.iter().find(|(kind, _)| *kind == reader.kind) {
            return Ok(known.clone());
        }
        let index = Arc::new(rows.index(reader)?);
        indexes.push((reader.kind, index.clone()));
        Ok(index)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl fmt::Debug for ReferenceList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ReferenceList").field(&self.rows.as_ref().map(|rows| &rows.file)).finish()
    }
}
