//! What the job asks of the records of one type, in the form in which a worker carries it out.

use std::sync::Arc;

use arrow_schema::SchemaRef;

use super::binding::{BoundExpr, ColumnSource};
use super::column_reader::ColumnReader;
use crate::layout::CellStyle;
use crate::problem::{Cause, Label};
use crate::value::{CellReader, Type};

pub struct RecordRules {
    pub name: Arc<str>,
    pub fields: Vec<FieldRules>,
    pub row_group: Option<RowGroup>,
    pub checks: Vec<Check>,
    pub unique: Vec<UniqueKey>,
    pub filter: Option<BoundExpr>,
    /// `None` if the type is not asked for, or has no table of its own.
    pub output: Option<Output>,
    pub writing: WritingRules,
}

/// What holds for a record type only when it is written.
#[derive(Default)]
pub struct WritingRules {
    pub length: Option<BoundExpr>,
    pub balance: Option<Balance>,
}

/// A record of this type follows each run of records of another, and has their sum.
pub struct Balance {
    /// The type of those records, and the field of theirs that is added up.
    pub of: u16,
    pub summed: usize,
    /// Their fields that are equal throughout a run.
    pub by: Vec<usize>,
    /// The field of its own that has the sum.
    pub field: usize,
}

pub struct FieldRules {
    pub label: Arc<Label>,
    /// See [`LayoutField::source`](crate::layout::LayoutField::source).
    pub source: Box<str>,
    pub kind: Type,
    pub hidden: bool,
    /// The expression of a computed field.
    pub value: Option<BoundExpr>,
    /// The field's `write`.
    pub write: Option<BoundExpr>,
    /// The field is read only where all of these are true.
    pub only_if: Vec<BoundExpr>,
    /// Whether it has a value for each repetition of a group with `rows = true`, and not one for each record.
    pub per_row: bool,
    /// A computed field has a reader only if its result must be read as a cell would be.
    pub reader: Option<ColumnReader>,
    /// How another number is spelled in place of its cell.
    pub style: CellStyle,
}

impl FieldRules {
    /// Its reader, if it is a stored number.
    pub(super) fn stored_reader(&self) -> Option<&CellReader> {
        self.reader.as_ref().map(ColumnReader::cell_reader).filter(|reader| reader.stored().is_some())
    }
}

/// A group with `rows = true`.
pub struct RowGroup {
    /// For each repetition, the tests that say whether it is there.
    pub presence: Vec<Vec<BoundExpr>>,
    /// For each of the group's columns, the index of its field in each repetition.
    pub columns: Vec<Vec<usize>>,
}

/// One of a record's `checks`.
pub struct Check {
    pub test: BoundExpr,
    /// The problem of a record for which the test is false.
    pub cause: Cause,
}

/// A record type's `unique`.
pub struct UniqueKey {
    /// Its index among the keys of all record types.
    pub id: u16,
    /// Values, and then places such as `_file`.
    pub sources: Vec<ColumnSource>,
    /// The indexes of those that are the record's own fields.
    pub fields: Arc<[usize]>,
    /// How a message names them, such as "account and amount".
    pub words: Arc<str>,
}

impl UniqueKey {
    /// Every `id` is below this. It is added to those of a written layout, to keep them apart from the reading job's.
    pub const FIRST_WRITTEN_ID: u16 = 1 << 15;
}

/// The table that a record type gives.
pub struct Output {
    /// Its index among the plan's outputs.
    pub index: u16,
    pub schema: SchemaRef,
    pub columns: Vec<ColumnSource>,
    /// Whether a column comes from `_file`, `_line` or `_index`. The same record then gives another row when it is read
    /// from a reject file.
    pub shows_position: bool,
    /// Whether the rows of a type under it show that position too, and so refer to its row by it.
    pub is_referred_to_by_position: bool,
    /// See [`crate::sink::OutputTable::key`].
    pub key: Vec<usize>,
}

/// One unit of the work that turns a block's cells into columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Computation {
    /// Reads or computes one field.
    Field { record_type: usize, field: usize },
    /// Turns the repetitions of a group with `rows = true` into rows.
    Rows { record_type: usize },
}
