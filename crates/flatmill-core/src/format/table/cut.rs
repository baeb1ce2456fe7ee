//! Cuts and explains the rows of one table.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch};

use super::columns::FoundColumns;
use super::layout::{TableField, TableLayout};
use super::notes::{RowSlice, TableNotes, slice_with};
use super::row_text::{ROW_TOO_LARGE, RowText};
use super::values::{TableValue, ValueReader, is_plain};
use super::whole_column::{as_column_of, copy_texts};
use crate::blocks::{Block, BlockProblem, Cell, Cutter, Explainer, Grid, Record, WhenTester};
use crate::problem::{Cause, Kind};
use crate::value::civil::MICROS_PER_DAY;
use crate::value::column::Column;
use crate::value::number::TENS;
use crate::value::{Type, Value};

const NO_VALUE: &str = "the cell holds an error in place of a value";
const NO_VALUE_ADVICE: &str = "correct the cell, or list its text in `null`";
const LOST_DIGITS: &str = "may have lost digits, since a workbook keeps only 15; put it in the cell as text";

pub(super) struct TableHandler {
    pub layout: Arc<TableLayout>,
    pub columns: FoundColumns,
}

/// Reads one column of a block, for records that mostly come in order.
struct ColumnCursor<'a> {
    slices: &'a [RowSlice],
    column: usize,
    current: Option<(&'a RowSlice, ValueReader<'a>)>,
}

impl<'a> ColumnCursor<'a> {
    fn new(slices: &'a [RowSlice], column: usize) -> ColumnCursor<'a> {
        ColumnCursor { slices, column, current: None }
    }

    fn value(&mut self, line: u64) -> TableValue<'a> {
        self.current.take_if(|(slice, _)| !(slice.first_line..slice.end_line()).contains(&line));
        let (slice, read) = self.current.get_or_insert_with(|| {
            let slice = &self.slices[slice_with(self.slices, line)];
            (slice, slice.values(self.column))
        });
        read(slice.row(line))
    }
}

impl Cutter for TableHandler {
    fn cut(&self, block: &mut Block, record_type: usize, rows: &[u32], problems: &mut Vec<BlockProblem>) -> Grid {
        let too_large = rows.iter().filter(|&&row| block.record(row).long);
        problems.extend(
            too_large.map(|&row| BlockProblem::of_record(row, Cause::Said(Kind::LongLine, ROW_TOO_LARGE.into()))),
        );

        let fields = &self.layout.records[record_type].fields;
        let stride = Grid::stride(rows.len());
        let mut cells = vec![Cell::default(); stride * fields.len()];
        let mut values = vec![None; fields.len()];
        let (bytes, records, notes) = block.open_for_cutting::<TableNotes>();
        let slices = notes.map_or(&[][..], |notes| &notes.slices);
        let records: Vec<&Record> = rows.iter().map(|&row| &records[row as usize]).collect();
        let consecutive = consecutive_rows(slices, &records);
        for (index, field) in fields.iter().enumerate() {
            let Some(field) = field else { continue };
            let (column, cells) = (self.columns.wanted[field.column], &mut cells[index * stride..]);
            if let Some(rows) = consecutive.as_ref().filter(|rows| is_plain(rows.schema_ref().field(column))) {
                let kind = field.takes_values_of.filter(|_| field.null_values.is_empty());
                values[index] = kind.and_then(|kind| as_column_of(rows.column(column), kind));
                if values[index].is_some() {
                    continue;
                }
                if let Some(texts) = rows.column(column).as_string_opt() {
                    copy_texts(texts, cells, bytes);
                    continue;
                }
            }
            let on_fault = |row: usize, fault: &str| {
                let cause = match fault.parse::<f64>() {
                    Ok(_) => Cause::Value(Kind::UnparsableField, LOST_DIGITS.into()),
                    Err(_) => Cause::Advised(Kind::UnparsableField, NO_VALUE.into(), NO_VALUE_ADVICE.into()),
                };
                problems.push(BlockProblem::of_field(rows[row], index as u32, cause).with_value(fault));
            };
            values[index] = cut_field(field, ColumnCursor::new(slices, column), &records, cells, bytes, on_fault);
        }
        Grid::of_columns(cells, stride, rows.len()).with_values(values)
    }

    fn when_tester<'a>(&'a self, block: &'a Block) -> WhenTester<'a> {
        let cursor = |&column: &usize| ColumnCursor::new(TableNotes::slices(block), column);
        let mut cursors: Vec<_> = self.columns.wanted.iter().map(cursor).collect();
        let mut text = Vec::new();
        Box::new(move |record: &Record, record_type: usize| {
            self.layout.records[record_type].when.iter().all(|(column, test)| {
                text.clear();
                cursors[*column].value(record.line).spell(&mut text);
                test.passes(&String::from_utf8_lossy(&text))
            })
        })
    }
}

/// The rows of these records, if they follow each other in one batch and none is too large.
fn consecutive_rows(slices: &[RowSlice], records: &[&Record]) -> Option<RecordBatch> {
    let (first, last) = (records.first()?.line, records.last()?.line);
    let slice = &slices[slice_with(slices, first)];
    let is_run = last - first + 1 == records.len() as u64 && last < slice.end_line();
    (is_run && records.iter().all(|record| !record.long)).then(|| slice.rows.slice(slice.row(first), records.len()))
}

/// Gives the values that the field takes as they are, if there are any. Every other value is appended to `bytes` as text,
/// and gets a cell.
fn cut_field(
    field: &TableField,
    mut column: ColumnCursor<'_>,
    records: &[&Record],
    cells: &mut [Cell],
    bytes: &mut Vec<u8>,
    mut on_fault: impl FnMut(usize, &str),
) -> Option<ArrayRef> {
    let mut taken = Vec::new();
    for (row, record) in records.iter().enumerate() {
        if record.long {
            cells[row] = Cell::VOID;
            continue;
        }
        let value = column.value(record.line);
        if let TableValue::Fault(fault) = value
            && !field.reads_faults
            && !field.spelling.is_null(fault)
        {
            cells[row] = Cell::VOID;
            on_fault(row, fault);
            continue;
        }
        match field.takes_values_of.and_then(|kind| as_type(&value, kind)) {
            Some(value) if field.null_values.contains(&value) => {}
            Some(value) => taken.push((row, value)),
            None => cells[row] = spell_cell(field, &value, bytes),
        }
    }
    let mut values = Column::nulls(field.takes_values_of.filter(|_| !taken.is_empty())?, records.len());
    values.patch(taken.into_iter());
    Some(values.finish())
}

/// The value, if it is of this type already. A day and the midnight that starts it count as the same.
fn as_type(value: &TableValue<'_>, kind: Type) -> Option<Value<'static>> {
    let value = match value {
        &TableValue::Typed(Value::DateTime(micros)) if kind == Type::Date && micros % MICROS_PER_DAY == 0 => {
            Value::Date((micros / MICROS_PER_DAY) as i32)
        }
        &TableValue::Typed(Value::Date(days)) if kind == Type::DateTime => {
            Value::DateTime(i64::from(days) * MICROS_PER_DAY)
        }
        TableValue::Typed(value) => value.clone(),
        &TableValue::Utc(micros) => Value::DateTime(micros),
        _ => return None,
    };
    let fits = match (&value, kind) {
        (&Value::Decimal(digits, own_scale), Type::Decimal { precision, scale }) => {
            own_scale == scale && digits.unsigned_abs() < TENS[usize::from(precision)] as u128
        }
        (Value::Integer(_), Type::Integer)
        | (Value::Float(_), Type::Float)
        | (Value::Boolean(_), Type::Boolean)
        | (Value::Date(_), Type::Date)
        | (Value::Time(_), Type::Time)
        | (Value::DateTime(_), Type::DateTime) => true,
        _ => false,
    };
    fits.then_some(value)
}

/// Appends a value to the block's bytes, in the spelling that its field reads.
fn spell_cell(field: &TableField, value: &TableValue<'_>, bytes: &mut Vec<u8>) -> Cell {
    let start = bytes.len();
    value.spell(bytes);
    if value.is_number_or_boolean()
        && let Some(respelled) = field.spelling.respell(&bytes[start..])
    {
        bytes.truncate(start);
        bytes.extend_from_slice(respelled.as_bytes());
    }
    Cell::new(start..bytes.len())
}

impl Explainer for TableHandler {
    fn heading(&self, _: &Block, record_type: usize, field: usize) -> Option<String> {
        let field = self.layout.records.get(record_type)?.fields.get(field)?.as_ref()?;
        Some(self.columns.headings[field.column].clone())
    }

    fn has_zone(&self, block: &Block, record: u32, field: usize) -> bool {
        let record = block.record(record);
        self.layout.records[usize::from(record.record_type)].fields[field].as_ref().is_some_and(|field| {
            let mut column = ColumnCursor::new(TableNotes::slices(block), self.columns.wanted[field.column]);
            matches!(column.value(record.line), TableValue::Utc(_))
        })
    }

    fn text(&self, block: &Block, record: &Record) -> String {
        RowText::of_record(&self.columns.members, block, record).json
    }

    fn mark(&self, block: &Block, problem: &BlockProblem) -> Range<usize> {
        let record = block.record(problem.record);
        let text = RowText::of_record(&self.columns.members, block, record);
        let value = || {
            let field =
                self.layout.records.get(usize::from(record.record_type))?.fields[problem.field? as usize].as_ref()?;
            let key = &self.layout.columns[field.column].key;
            self.columns.members.iter().position(|member| member.key == *key)
        };
        value().map_or(0..text.json.len(), |member| text.values[member].clone())
    }
}
