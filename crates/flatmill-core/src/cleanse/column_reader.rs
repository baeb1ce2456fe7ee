//! Reads one field's column: a kernel takes the common spellings, and one general path settles the rows it marks.

use std::borrow::Cow;

use arrow_array::ArrayRef;
use arrow_buffer::BooleanBuffer;

use super::kernel::Kernel;
use super::log::{BlockLog, BlockRepair};
use super::policy::Policies;
use crate::blocks::{BlockProblem, Cell, shown_value};
use crate::job::Action;
use crate::problem::{Cause, Kind};
use crate::restrictions::{Observer, Restrictions};
use crate::value::column::{Column, value_at};
use crate::value::{CellReader, Value};
use crate::vector::ones;

pub struct ColumnReader {
    reader: CellReader,
    restrictions: Restrictions,
    kernel: Kernel,
}

/// One field's cells, and the record of each.
pub(super) struct FieldCells<'a> {
    pub field: usize,
    pub bytes: &'a [u8],
    pub cells: &'a [Cell],
    pub records: &'a [u32],
    /// The rows to check, if not all. The cells of the others are empty.
    pub active: Option<&'a BooleanBuffer>,
    /// The name of the input's encoding, for messages.
    pub encoding: &'static str,
    /// The records that are kept although their lines are short, in rising order.
    pub short_records: &'a [u32],
}

impl FieldCells<'_> {
    fn is_active(&self, row: usize) -> bool {
        self.active.is_none_or(|active| active.value(row))
    }
}

/// Writes what is found in one cell to its block's log.
struct CellObserver<'a> {
    record: u32,
    field: u32,
    policies: &'a Policies,
    log: &'a mut BlockLog,
}

impl Observer for CellObserver<'_> {
    fn problem(&mut self, text: &str, cause: Cause) -> Action {
        let action = self.policies.of(cause.kind()).action;
        let value = (!text.is_empty()).then(|| shown_value(text));
        self.log.problems.push(BlockProblem { record: self.record, field: Some(self.field), value, cause });
        action
    }

    fn repair(&mut self, kind: Kind, old: Option<&str>, new: &str) {
        self.log.repairs.push(BlockRepair {
            record: self.record,
            field: self.field,
            kind,
            old: old.map(Box::from),
            new: new.into(),
        });
    }
}

impl ColumnReader {
    pub(super) fn cell_reader(&self) -> &CellReader {
        &self.reader
    }

    /// The texts that the job puts in the place of a cell's own.
    pub(super) fn defaults(&self) -> impl Iterator<Item = &str> {
        let Restrictions { if_empty, if_invalid, if_not_allowed, .. } = &self.restrictions;
        [if_empty, if_invalid, if_not_allowed].into_iter().filter_map(Option::as_deref)
    }

    /// `width` is the usual length of the field's cells, if they have one.
    pub fn new(reader: CellReader, restrictions: Restrictions, width: Option<u32>) -> ColumnReader {
        ColumnReader { kernel: Kernel::new(&reader, &restrictions, width), reader, restrictions }
    }

    pub(super) fn read(&self, from: &FieldCells<'_>, policies: &Policies, log: &mut BlockLog) -> ArrayRef {
        let (mut column, marks) = self.kernel.read(&self.reader, from.bytes, from.cells);
        column.patch(ones(&marks).filter(|&row| from.is_active(row)).map(|row| {
            let mut observer = CellObserver { record: from.records[row], field: from.field as u32, policies, log };
            (row, self.read_cell(from.cells[row], from, &mut observer))
        }));
        column.finish()
    }

    /// Reads a column of which some rows came as `values` of the field's type. Those are only held to the restrictions.
    pub(super) fn read_with_values(
        &self,
        values: &ArrayRef,
        from: &FieldCells<'_>,
        policies: &Policies,
        log: &mut BlockLog,
    ) -> ArrayRef {
        let has_cells = from.cells.iter().any(|cell| cell.len > 0);
        if !has_cells && from.active.is_none() && self.restrictions.is_empty() {
            return values.clone();
        }
        let mut column = Column::nulls(self.reader.kind, values.len());
        column.patch((0..values.len()).filter(|&row| from.is_active(row)).map(|row| {
            let mut observer = CellObserver { record: from.records[row], field: from.field as u32, policies, log };
            match value_at(values, row) {
                Value::Null => (row, self.read_cell(from.cells[row], from, &mut observer)),
                value => (row, self.restrictions.typed_value(&self.reader, value, &mut observer)),
            }
        }));
        column.finish()
    }

    fn read_cell<'a>(&self, cell: Cell, from: &FieldCells<'a>, observer: &mut CellObserver<'_>) -> Value<'a> {
        match self.reader.spelling(&from.bytes[cell.range()]) {
            Cow::Borrowed(untrimmed) => self.read_text(cell, untrimmed, from, observer),
            Cow::Owned(untrimmed) => self.read_text(cell, &untrimmed, from, observer).into_owned(),
        }
    }

    fn read_text<'a>(
        &self,
        cell: Cell,
        untrimmed: &'a str,
        from: &FieldCells<'_>,
        observer: &mut CellObserver<'_>,
    ) -> Value<'a> {
        let ColumnReader { reader, restrictions, .. } = self;
        match reader.text(untrimmed) {
            // A cell that a short line lacks is simply empty. One that another error has voided may have had a value, so
            // no default may stand in for it.
            None if cell == Cell::VOID && from.short_records.binary_search(&observer.record).is_err() => {
                restrictions.nulled(reader, untrimmed, observer)
            }
            None => restrictions.empty(reader, untrimmed, observer),
            Some(text) if cell.is_damaged() => {
                match observer.problem(text, Cause::BadBytes { encoding: from.encoding }) {
                    Action::ReadPossible if reader.value(text).is_ok() => restrictions.value(reader, text, observer),
                    _ => restrictions.nulled(reader, text, observer),
                }
            }
            Some(text) => restrictions.value(reader, text, observer),
        }
    }
}

#[cfg(test)]
mod tests;
