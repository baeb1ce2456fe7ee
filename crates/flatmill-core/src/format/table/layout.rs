//! How a job's record types read the columns of a table.

use std::collections::HashSet;
use std::sync::Arc;

use crate::format::extra_columns::ExtraColumnStop;
use crate::format::json::NativeSpelling;
use crate::job::Column;
use crate::layout::TextTest;
use crate::value::{Type, Value};

/// Where a table comes from, which decides how its rejects are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TableKind {
    /// Its rejects are JSON Lines.
    Query,
    /// A file or a data frame. Its rejects are a table of the same kind.
    File,
}

pub struct TableLayout {
    pub kind: TableKind,
    /// Each column that the job reads or tests.
    pub columns: Vec<WantedColumn>,
    /// One for each record type.
    pub records: Vec<TableRecord>,
    pub extra_columns: Option<Arc<ExtraColumnStop>>,
}

pub struct WantedColumn {
    pub column: Column,
    /// Its key in a rejected row. That depends on the job alone, so that the same job can read its rejects.
    pub key: String,
}

pub struct TableRecord {
    /// One for each field. A computed field has `None`.
    pub fields: Vec<Option<TableField>>,
    /// The tests of its `when`, each with an index among [`TableLayout::columns`].
    pub when: Vec<(usize, TextTest)>,
}

pub struct TableField {
    /// An index among [`TableLayout::columns`].
    pub column: usize,
    /// The field's type, if a value of that type needs no reading. It does need it where the job has rules for its text.
    pub takes_values_of: Option<Type>,
    /// The dates or times that its `null` lists, in the field's own `format` or in the usual one.
    pub null_values: Vec<Value<'static>>,
    pub spelling: NativeSpelling,
    /// Whether a cell such as `#N/A` is left to the field's own rules, which may repair or ignore it. A float can
    /// also take a number that has lost its last digits.
    pub reads_faults: bool,
}

/// The name itself or, if that is taken, the name with the first free number behind it. It is taken from then on.
pub(super) fn free_key(name: &str, taken: &mut HashSet<String>) -> String {
    let mut keys = std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}_{number}")));
    keys.find(|key| taken.insert(key.clone())).expect("the numbers do not end")
}
