//! A block's typed columns, and any source as a column for one record type.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::builder::UInt32Builder;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, Int64Array, StringArray, UInt32Array, new_null_array};
use arrow_buffer::BooleanBuffer;
use arrow_select::take::take;

use super::{Bound, Source, Table};
use crate::format::{Block, Fault};
use crate::problem::Cause;

pub struct Frame<'a> {
    pub tables: &'a [Table],
    pub block: &'a Block,
    pub file: Arc<str>,
    /// One row for each header field.
    pub headers: &'a [ArrayRef],
    pub typed: Vec<Typed>,
    /// Each record's row among those of its type.
    pub row_of: OnceCell<Vec<u32>>,
    /// What `ancestor_rows` has given, by the two types.
    pub ancestors: RefCell<HashMap<(usize, u16), UInt32Array>>,
    /// Set if a column could not be built, because its text passes Arrow's limit.
    pub oversize: Cell<bool>,
}

/// The records of one type.
pub struct Typed {
    pub records: Vec<u32>,
    /// One for each field that has been read.
    pub columns: Vec<Option<ArrayRef>>,
    pub rows: Option<Rows>,
}

/// The repetitions of a group with `rows = true`.
pub struct Rows {
    /// Each row's record: among those of its type, and in the block.
    pub owners: UInt32Array,
    pub records: Vec<u32>,
    pub numbers: ArrayRef,
    pub members: Vec<ArrayRef>,
}

impl Frame<'_> {
    /// The record of each row.
    pub fn records(&self, table: usize, per_row: bool) -> &[u32] {
        let typed = &self.typed[table];
        typed.rows.as_ref().filter(|_| per_row).map_or(&typed.records, |rows| &rows.records)
    }

    pub fn column(&self, table: usize, source: &Source, per_row: bool) -> ArrayRef {
        let typed = &self.typed[table];
        let (records, rows) = (&typed.records, typed.rows.as_ref().filter(|_| per_row));
        let numbers = |number: &dyn Fn(u32) -> u64| -> ArrayRef {
            Arc::new(Int64Array::from_iter_values(records.iter().map(|&record| number(record) as i64)))
        };
        let everywhere = |one: &ArrayRef| self.take(one, &vec![0; records.len()].into());
        let column = match source {
            &Source::Field(field) => {
                let column = typed.columns[field].clone().expect("a step comes after what it uses");
                if self.tables[table].fields[field].per_row {
                    return column;
                }
                column
            }
            &Source::Member(member) => return rows.expect("a member is read for each row").members[member].clone(),
            Source::Number => return rows.expect("a row's number is read for each row").numbers.clone(),
            &Source::Constant(number) => numbers(&|_| number.into()),
            Source::Found => numbers(&|record| self.block.records[record as usize].repetitions.into()),
            Source::Line => numbers(&|record| self.block.records[record as usize].line),
            Source::Index => numbers(&|record| self.block.index(record)),
            Source::File => everywhere(&(Arc::new(StringArray::from(vec![&*self.file])) as ArrayRef)),
            &Source::Header(field) => everywhere(&self.headers[field]),
            Source::Ancestor(above, source) => {
                let mut known = self.ancestors.borrow_mut();
                let rows = known.entry((table, *above)).or_insert_with(|| self.ancestor_rows(records, *above)).clone();
                drop(known);
                self.take(&self.column(usize::from(*above), source, false), &rows)
            }
            Source::Merged(below, source) => {
                let mut first = vec![None; records.len()];
                for (row, &child) in self.typed[usize::from(*below)].records.iter().enumerate().rev() {
                    let parent = self.block.records[child as usize].parent;
                    if self.block.records.get(parent as usize).is_some_and(|parent| usize::from(parent.table) == table)
                    {
                        first[self.row(parent) as usize] = Some(row as u32);
                    }
                }
                self.take(&self.column(usize::from(*below), source, false), &first.into())
            }
        };
        rows.map_or_else(|| column.clone(), |rows| self.take(&column, &rows.owners))
    }

    /// Evaluates an expression on the `active` rows. Where it fails, that is a fault of `field`.
    pub fn evaluate(&self, on: On<'_>, bound: &Bound, faults: &mut Vec<Fault>) -> ArrayRef {
        let records = self.records(on.table, on.per_row);
        let inputs: Vec<_> = bound.inputs.iter().map(|source| self.column(on.table, source, on.per_row)).collect();
        let (column, failures) = bound.expr.evaluate(&inputs, records.len(), on.active);
        faults.extend(failures.into_iter().map(|(row, failure)| Fault {
            record: records[row],
            field: on.field.map(|field| field as u32),
            value: None,
            cause: Cause::Failed(bound.key, failure.to_string().into()),
        }));
        column
    }

    /// The rows on which all `tests` are true; `None` if there are no tests.
    pub fn passing<'b>(
        &self,
        on: On<'_>,
        tests: impl IntoIterator<Item = &'b Bound>,
        faults: &mut Vec<Fault>,
    ) -> Option<BooleanBuffer> {
        tests.into_iter().fold(None, |active: Option<BooleanBuffer>, test| {
            let result = self.evaluate(On { active: active.as_ref(), ..on }, test, faults);
            let result = result.as_boolean();
            Some(result.nulls().map_or_else(|| result.values().clone(), |nulls| result.values() & nulls.inner()))
        })
    }

    /// A record's row among those of its type.
    pub fn row(&self, record: u32) -> u32 {
        let rows = self.row_of.get_or_init(|| {
            let mut rows = vec![0; self.block.records.len()];
            for typed in &self.typed {
                typed.records.iter().zip(0..).for_each(|(&record, row)| rows[record as usize] = row);
            }
            rows
        });
        rows[record as usize]
    }

    /// The row of each record's ancestor of that type.
    fn ancestor_rows(&self, records: &[u32], above: u16) -> UInt32Array {
        let (all, mut rows) = (&self.block.records, UInt32Builder::with_capacity(records.len()));
        for siblings in records.chunk_by(|&a, &b| all[a as usize].parent == all[b as usize].parent) {
            match self.block.ancestors(siblings[0]).find(|&record| all[record as usize].table == above) {
                Some(found) => rows.append_value_n(self.row(found), siblings.len()),
                None => rows.append_nulls(siblings.len()),
            }
        }
        rows.finish()
    }

    fn take(&self, column: &ArrayRef, rows: &UInt32Array) -> ArrayRef {
        let nulls = || new_null_array(column.data_type(), rows.len());
        if column.is_empty() {
            return nulls();
        }
        take(column, rows, None).unwrap_or_else(|_| {
            self.oversize.set(true);
            nulls()
        })
    }
}

/// The rows for which something is evaluated.
#[derive(Clone, Copy)]
pub struct On<'a> {
    pub table: usize,
    pub per_row: bool,
    pub field: Option<usize>,
    pub active: Option<&'a BooleanBuffer>,
}

impl On<'_> {
    pub fn table(table: usize, per_row: bool) -> Self {
        On { table, per_row, field: None, active: None }
    }
}
