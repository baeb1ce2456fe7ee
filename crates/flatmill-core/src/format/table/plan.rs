//! Works out which columns of a table a job reads, and which values its fields take as they are.

use std::collections::HashSet;

use super::layout::{TableField, TableKind, TableLayout, TableRecord, WantedColumn, free_key};
use crate::blocks::RecordTree;
use crate::format::extra_columns::ExtraColumnStop;
use crate::format::json::NativeSpelling;
use crate::job::{Column, Job};
use crate::layout::{Layout, LayoutField, plain_reader};
use crate::value::{Syntax, Type, Value};

impl TableLayout {
    /// `layouts` has one for each record type.
    pub fn new(job: &Job, layouts: &[Layout<'_>], tree: &RecordTree, kind: TableKind) -> TableLayout {
        let mut columns = WantedColumns::default();
        let records = layouts.iter().map(|layout| table_record(layout, &mut columns)).collect();
        TableLayout { kind, columns: columns.all, records, extra_columns: ExtraColumnStop::of(job, layouts, tree) }
    }
}

#[derive(Default)]
struct WantedColumns {
    all: Vec<WantedColumn>,
    keys: HashSet<String>,
}

impl WantedColumns {
    /// The index of a column, which is added if it is new. A column that is known by its number takes `name` for its
    /// key, and one with several headings the first of them.
    fn index_of(&mut self, column: &Column, name: &str) -> usize {
        self.all.iter().position(|known| known.column == *column).unwrap_or_else(|| {
            let key = free_key(column.headings().first().map_or(name, String::as_str), &mut self.keys);
            self.all.push(WantedColumn { column: column.clone(), key });
            self.all.len() - 1
        })
    }
}

fn table_record(layout: &Layout<'_>, columns: &mut WantedColumns) -> TableRecord {
    let fields = layout.fields.iter().map(|field| {
        let column = columns.index_of(field.address.as_ref()?.column()?, &field.name);
        Some(TableField {
            column,
            takes_values_of: takes_values_of(field),
            null_values: null_values(field),
            spelling: NativeSpelling::of(field),
            reads_faults: field.keys.if_invalid.is_some()
                || field.reader.as_ref().is_none_or(|it| it.kind == Type::Float),
        })
    });
    let fields = fields.collect();
    let when = layout
        .when
        .iter()
        .filter_map(|test| Some((columns.index_of(test.address.column()?, "when"), test.text.clone())));
    TableRecord { fields, when: when.collect() }
}

/// The field's type, if a value that has this type already would be read as itself.
fn takes_values_of(field: &LayoutField<'_>) -> Option<Type> {
    let reader = field.reader.as_ref()?;
    let is_trimmed = !reader.trim.start.is_empty() || !reader.trim.end.is_empty();
    // The keys of a document are compared as text, so a number must be spelled like the texts in its column.
    let has_rules_for_text = is_trimmed || !reader.nulls.is_empty() || NativeSpelling::of(field).is_own();
    let is_restricted = field.keys.is_restricted() || field.greatest_count.is_some();
    let takes_values = match &reader.syntax {
        // The usual spelling of a date need not fit the field's `format`, so a date is never read from that.
        Syntax::Temporal(_) => true,
        Syntax::Number(number) => !number.implied && !has_rules_for_text && !is_restricted,
        Syntax::Boolean(_) => !has_rules_for_text && !is_restricted,
        Syntax::Text => reader.trim.keep_spaces && !has_rules_for_text && !is_restricted,
        Syntax::Overpunch(_) | Syntax::Stored(_) => false,
    };
    takes_values.then_some(reader.kind)
}

fn null_values(field: &LayoutField<'_>) -> Vec<Value<'static>> {
    let Some(own) = field.reader.as_ref().filter(|reader| reader.kind.is_temporal() && !reader.nulls.is_empty()) else {
        return Vec::new();
    };
    let usual = plain_reader(own.kind);
    let value = |text: &String| own.value(text).or_else(|_| usual.value(text)).ok().map(Value::into_owned);
    own.nulls.iter().filter_map(value).collect()
}
