//! A block's typed columns, and any source as a column for one record type.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::builder::UInt32Builder;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, Int64Array, StringArray, UInt32Array, new_null_array};
use arrow_buffer::BooleanBuffer;
use arrow_select::take::take;

use super::binding::{BoundExpr, ColumnSource, Counters};
use super::rules::RecordRules;
use crate::blocks::{self, Block, BlockProblem, CutRecords};
use crate::problem::Cause;
use crate::value::Value;
use crate::value::column::value_at;

pub(crate) struct BlockColumns<'a> {
    pub block: &'a Block,
    pub(super) rules: &'a [RecordRules],
    cut: &'a [CutRecords],
    /// In a job with sensitive fields: the records whose fields may be out of place, in rising order.
    pub damaged_records: Vec<u32>,
    /// What [`BlockColumns::cell`] has looked up, by the record type and the field.
    known_cells: RefCell<HashMap<(usize, usize), Vec<blocks::Cell>>>,
    /// What `_file` is.
    file: Arc<str>,
    /// A column of one row for each header field.
    pub headers: &'a [ArrayRef],
    /// See [`Settings::header_offsets`](super::Settings::header_offsets).
    pub header_offsets: &'a [Option<bool>],
    /// The [`stated_offsets`](Self::stated_offsets) found so far, by record type and field.
    pub(super) known_offsets: RefCell<HashMap<(usize, usize), ArrayRef>>,
    /// One for each record of a block that is being written. A block that is read has none.
    pub counters: &'a [Counters],
    /// One for each record type.
    pub types: Vec<TypeColumns<'a>>,
    /// Each record's row among those of its type. It is worked out when it is first needed.
    row_of_record: OnceCell<Vec<u32>>,
    /// What [`BlockColumns::ancestor_rows`] has given, by the record type and the ancestor's type.
    known_ancestor_rows: RefCell<HashMap<(usize, u16), UInt32Array>>,
    /// Set if a column could not be built, because its text passes Arrow's limit.
    pub is_oversize: Cell<bool>,
}

/// The records of one type, and their columns.
pub(crate) struct TypeColumns<'a> {
    /// Their indexes in the block.
    pub records: &'a [u32],
    /// One for each field, once that has been read.
    pub fields: Vec<Option<ArrayRef>>,
    pub group_rows: Option<GroupRows>,
}

/// The rows that a group with `rows = true` gives.
pub(crate) struct GroupRows {
    /// Each row's record, as an index among the records of its type.
    pub owners: UInt32Array,
    /// Each row's record, as an index in the block.
    pub records: Vec<u32>,
    /// Each row's number in its record.
    pub numbers: ArrayRef,
    pub columns: Vec<ArrayRef>,
}

/// The rows for which an expression is evaluated.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub record_type: usize,
    /// Whether there is a row for each repetition of the group with `rows = true`, and not one for each record.
    pub per_row: bool,
    /// The field that is blamed if the expression fails.
    pub field: Option<usize>,
    /// The rows that count, if not all do.
    pub active: Option<&'a BooleanBuffer>,
}

impl Rows<'_> {
    /// One row for each record of a type.
    pub(crate) fn of_records(record_type: usize) -> Self {
        Rows { record_type, per_row: false, field: None, active: None }
    }

    /// The rows of a type's output. A record has several of those if it has a group with `rows = true`.
    pub(crate) fn of_output(record_type: usize) -> Self {
        Rows { per_row: true, ..Rows::of_records(record_type) }
    }
}

impl<'a> BlockColumns<'a> {
    /// No field has been read yet.
    pub(crate) fn new(
        block: &'a Block,
        rules: &'a [RecordRules],
        cut: &'a [CutRecords],
        file: Arc<str>,
        headers: &'a [ArrayRef],
    ) -> BlockColumns<'a> {
        let types = cut.iter().zip(rules).map(|(cut, rules)| TypeColumns {
            records: &cut.records,
            fields: vec![None; rules.fields.len()],
            group_rows: None,
        });
        BlockColumns {
            block,
            rules,
            cut,
            damaged_records: Vec::new(),
            known_cells: RefCell::default(),
            file,
            headers,
            header_offsets: &[],
            known_offsets: RefCell::default(),
            counters: &[],
            types: types.collect(),
            row_of_record: OnceCell::new(),
            known_ancestor_rows: RefCell::default(),
            is_oversize: Cell::new(false),
        }
    }

    /// The columns of a block of which nothing has been cut.
    pub(crate) fn without_records(block: &'a Block, rules: &'a [RecordRules]) -> BlockColumns<'a> {
        let types = rules.iter().map(|rules| TypeColumns {
            records: &[],
            fields: vec![None; rules.fields.len()],
            group_rows: None,
        });
        BlockColumns { types: types.collect(), ..BlockColumns::new(block, rules, &[], "".into(), &[]) }
    }

    /// Gives a type records that were not cut, and whose columns the caller will fill in.
    pub(crate) fn set_records(&mut self, record_type: usize, records: &'a [u32]) {
        let fields = vec![None; self.rules[record_type].fields.len()];
        self.types[record_type] = TypeColumns { records, fields, group_rows: None };
        self.row_of_record.take();
        self.known_ancestor_rows.take();
    }

    /// The index in the block of each row's record.
    pub(crate) fn records(&self, rows: Rows<'_>) -> &[u32] {
        self.group_rows(rows).map_or(self.types[rows.record_type].records, |group| &group.records)
    }

    pub(super) fn group_rows(&self, rows: Rows<'_>) -> Option<&GroupRows> {
        self.types[rows.record_type].group_rows.as_ref().filter(|_| rows.per_row)
    }

    pub(crate) fn column(&self, rows: Rows<'_>, source: &ColumnSource) -> ArrayRef {
        let group = self.group_rows(rows);
        match (source, group) {
            (&ColumnSource::RowColumn(index), Some(group)) => group.columns[index].clone(),
            (ColumnSource::RowNumber, Some(group)) => group.numbers.clone(),
            (&ColumnSource::Field(field), _) if self.rules[rows.record_type].fields[field].per_row => {
                self.field(rows.record_type, field)
            }
            (_, Some(group)) => self.take(&self.column_of_records(rows.record_type, source), &group.owners),
            (_, None) => self.column_of_records(rows.record_type, source),
        }
    }

    /// The record, and the field if there is one, from which a row has its value of an output's column.
    pub(crate) fn origin_of(&self, rows: Rows<'_>, row: usize, source: &ColumnSource) -> (u32, Option<usize>) {
        let record = self.records(rows)[row];
        let field = match (source, self.group_rows(rows), &self.rules[rows.record_type].row_group) {
            (&ColumnSource::Field(field), ..) => Some(field),
            (&ColumnSource::RowColumn(column), Some(found), Some(group)) => {
                let numbers = found.numbers.as_primitive::<Int64Type>();
                numbers.is_valid(row).then(|| group.columns[column][numbers.value(row) as usize - 1])
            }
            (ColumnSource::Merged(below, source), ..) => {
                let children = self.types[usize::from(*below)].records;
                let first_later = children.partition_point(|&child| child < record);
                let Some(child) =
                    (first_later..children.len()).find(|&at| self.block.record(children[at]).parent == record)
                else {
                    return (record, None);
                };
                return self.origin_of(Rows::of_records(usize::from(*below)), child, source);
            }
            _ => None,
        };
        (record, field)
    }

    /// The column of a field that has been read.
    pub(crate) fn field(&self, record_type: usize, field: usize) -> ArrayRef {
        self.types[record_type].fields[field].clone().expect("a computation comes after what it uses")
    }

    /// The cell of a field that is not computed. It is empty where `only_if` is false, but not where that is unknown.
    pub(super) fn cell(&self, record: u32, field: u32) -> blocks::Cell {
        let (record_type, field) = (usize::from(self.block.record(record).record_type), field as usize);
        let find = || {
            let mut cells = Vec::new();
            self.cut[record_type].grid.column(field, &mut cells);
            for test in &self.rules[record_type].fields[field].only_if {
                let result = self.evaluate(Rows::of_records(record_type), test, &mut Vec::new());
                let is_false = cells.iter_mut().zip(result.as_boolean()).filter(|(_, result)| *result == Some(false));
                is_false.for_each(|(cell, _)| *cell = blocks::Cell::default());
            }
            cells
        };
        self.known_cells.borrow_mut().entry((record_type, field)).or_insert_with(find)[self.row(record) as usize]
    }

    /// Whether such a field has a cell that is not empty or, in a table, a value in its place.
    pub(super) fn has_content(&self, record: u32, field: u32) -> bool {
        self.cell(record, field).size() > 0 || self.typed_cell(record, field) != Value::Null
    }

    pub(super) fn typed_cell(&self, record: u32, field: u32) -> Value<'_> {
        let values = self.cut[usize::from(self.block.record(record).record_type)].grid.values(field as usize);
        values.map_or(Value::Null, |values| value_at(values, self.row(record) as usize))
    }

    /// A field's trimmed text as the input has it, with nothing masked. A computed field has none, nor has an empty one.
    pub(super) fn text(&self, record: u32, field: u32) -> Option<String> {
        let rules = &self.rules.get(usize::from(self.block.record(record).record_type))?.fields[field as usize];
        let reader = rules.reader.as_ref().filter(|_| rules.value.is_none())?.cell_reader();
        let text = match self.typed_cell(record, field) {
            Value::Null => {
                reader.trim.apply(&reader.spelling(&self.block.bytes[self.cell(record, field).range()])).into()
            }
            value => value.to_string(),
        };
        Some(text).filter(|text| !text.is_empty())
    }

    /// A source that has one value for each record of the type.
    fn column_of_records(&self, record_type: usize, source: &ColumnSource) -> ArrayRef {
        let records = self.types[record_type].records;
        let numbers = |number: &dyn Fn(u32) -> u64| -> ArrayRef {
            Arc::new(Int64Array::from_iter_values(records.iter().map(|&record| number(record) as i64)))
        };
        let in_every_row = |one: &ArrayRef| self.take(one, &vec![0; records.len()].into());
        match source {
            &ColumnSource::Field(field) => self.field(record_type, field),
            &ColumnSource::Constant(number) => numbers(&|_| number.into()),
            ColumnSource::RepetitionsFound => numbers(&|record| self.block.record(record).repetitions.into()),
            ColumnSource::Line => numbers(&|record| self.block.record(record).line),
            ColumnSource::Index => numbers(&|record| self.block.index_in_input(record)),
            &ColumnSource::Counter(counter) => numbers(&|record| self.counters[record as usize][counter as usize]),
            ColumnSource::Text => {
                let text = |&record: &u32| self.block.explainer().text(self.block, self.block.record(record));
                Arc::new(StringArray::from_iter_values(records.iter().map(text)))
            }
            ColumnSource::File => in_every_row(&(Arc::new(StringArray::from(vec![&*self.file])) as ArrayRef)),
            &ColumnSource::Header(field) => in_every_row(&self.headers[field]),
            ColumnSource::Ancestor(above, source) => {
                let rows = self.ancestor_rows(record_type, *above);
                self.take(&self.column_of_records(usize::from(*above), source), &rows)
            }
            ColumnSource::Merged(below, source) => {
                let rows = self.merged_rows(record_type, *below);
                self.take(&self.column_of_records(usize::from(*below), source), &rows)
            }
            ColumnSource::RowColumn(_) | ColumnSource::RowNumber => {
                unreachable!("the plan reads a group's columns only for each of its rows")
            }
        }
    }

    /// Evaluates an expression on the active rows. Where it fails, that is a problem of the row's record.
    pub(crate) fn evaluate(&self, rows: Rows<'_>, bound: &BoundExpr, problems: &mut Vec<BlockProblem>) -> ArrayRef {
        let records = self.records(rows);
        let inputs: Vec<_> = bound.inputs.iter().map(|source| self.column(rows, source)).collect();
        let (column, failures) = bound.expr.evaluate(&inputs, records.len(), rows.active);
        problems.extend(failures.into_iter().map(|(row, failure)| BlockProblem {
            record: records[row],
            field: rows.field.map(|field| field as u32),
            value: None,
            cause: Cause::Failed(bound.key, failure.to_string().into()),
        }));
        column
    }

    /// The rows on which all `tests` are true, or `None` if there are no tests.
    pub(crate) fn passing<'b>(
        &self,
        rows: Rows<'_>,
        tests: impl IntoIterator<Item = &'b BoundExpr>,
        problems: &mut Vec<BlockProblem>,
    ) -> Option<BooleanBuffer> {
        let mut passed: Option<BooleanBuffer> = None;
        for test in tests {
            let result = self.evaluate(Rows { active: passed.as_ref(), ..rows }, test, problems);
            let result = result.as_boolean();
            passed = Some(match result.nulls() {
                Some(nulls) => result.values() & nulls.inner(),
                None => result.values().clone(),
            });
        }
        passed
    }

    /// A record's row among those of its type.
    pub(crate) fn row(&self, record: u32) -> u32 {
        let rows = self.row_of_record.get_or_init(|| {
            let mut rows = vec![0; self.block.records.len()];
            for own in &self.types {
                own.records.iter().zip(0..).for_each(|(&record, row)| rows[record as usize] = row);
            }
            rows
        });
        rows[record as usize]
    }

    /// For each record of a type, the row of its ancestor of the type `above`.
    pub(super) fn ancestor_rows(&self, record_type: usize, above: u16) -> UInt32Array {
        let find = || {
            let records = self.types[record_type].records;
            let mut rows = UInt32Builder::with_capacity(records.len());
            for siblings in records.chunk_by(|&a, &b| self.block.record(a).parent == self.block.record(b).parent) {
                match self.block.ancestors(siblings[0]).find(|&index| self.block.record(index).record_type == above) {
                    Some(ancestor) => rows.append_value_n(self.row(ancestor), siblings.len()),
                    None => rows.append_nulls(siblings.len()),
                }
            }
            rows.finish()
        };
        self.known_ancestor_rows.borrow_mut().entry((record_type, above)).or_insert_with(find).clone()
    }

    /// For each record of a type, the row of its first child of the type `below`.
    pub(super) fn merged_rows(&self, record_type: usize, below: u16) -> UInt32Array {
        let mut rows = vec![None; self.types[record_type].records.len()];
        for (row, &child) in self.types[usize::from(below)].records.iter().enumerate().rev() {
            let parent = self.block.record(child).parent;
            let parent_type = self.block.records.get(parent as usize).map(|parent| usize::from(parent.record_type));
            if parent_type == Some(record_type) {
                rows[self.row(parent) as usize] = Some(row as u32);
            }
        }
        rows.into()
    }

    pub(super) fn take(&self, column: &ArrayRef, rows: &UInt32Array) -> ArrayRef {
        let nulls = || new_null_array(column.data_type(), rows.len());
        if column.is_empty() {
            return nulls();
        }
        take(column, rows, None).unwrap_or_else(|_| {
            self.is_oversize.set(true);
            nulls()
        })
    }
}
