//! Reads one field's column: a kernel takes the common spellings, and one general path settles the rows it marks.

use std::sync::Arc;

use arrow_array::ArrayRef;

use super::Policies;
use super::kernel::Kernel;
use crate::format::{Block, Cell, Fault};
use crate::job::Action;
use crate::problem::show::first_chars;
use crate::problem::{Cause, Label};
use crate::value::{Reader, Value};
use crate::vector::ones;

pub struct Field {
    pub label: Arc<Label>,
    pub reader: Reader,
    kernel: Kernel,
}

/// The rows of one record type in a block, and where their faults go.
pub struct Rows<'a> {
    pub block: &'a Block,
    pub records: &'a [u32],
    pub policies: &'a Policies,
    pub faults: &'a mut Vec<Fault>,
}

impl Field {
    /// `width` is the usual length of its cells, if they have one.
    pub fn new(name: String, place: String, reader: Reader, width: Option<u32>) -> Field {
        let label = Arc::new(Label { name, place, expected: reader.expected() });
        Field { label, kernel: Kernel::new(&reader, width), reader }
    }

    pub(super) fn read(&self, index: usize, cells: &[Cell], rows: &mut Rows<'_>) -> ArrayRef {
        let (block, policies) = (rows.block, rows.policies);
        let (mut column, marks) = self.kernel.read(&self.reader, &block.bytes, cells);
        column.patch(ones(&marks).map(|row| {
            let mut report = |text: &str, cause: Cause| {
                let action = policies.of(cause.kind()).action;
                let value = Some(first_chars(text, 1000).into());
                rows.faults.push(Fault { record: rows.records[row], field: Some(index as u32), value, cause });
                action
            };
            (row, self.settle(cells[row], block, &mut report))
        }));
        column.finish()
    }

    /// The general path. `report` notes a fault, and says what the job does about it.
    fn settle<'a>(&self, cell: Cell, block: &'a Block, report: &mut impl FnMut(&str, Cause) -> Action) -> Value<'a> {
        let Some(text) = self.reader.text(cell.text(&block.bytes)) else { return Value::Null };
        if cell.is_damaged() {
            let action = report(text, Cause::BadBytes { encoding: block.origin.encoding.name() });
            let possible = self.reader.value(text).ok().filter(|_| action == Action::ReadPossible);
            return possible.unwrap_or(Value::Null);
        }
        self.reader.value(text).unwrap_or_else(|invalid| match report(text, Cause::Invalid(invalid)) {
            Action::ReadPossible => self.reader.possible(text),
            _ => Value::Null,
        })
    }
}
