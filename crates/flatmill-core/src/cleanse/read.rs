//! Turns a block's records into columns: cuts them, reads or computes each field, and makes rows of repetitions.

use std::io::Write;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, Int64Array, new_null_array};
use arrow_buffer::BooleanBuffer;
use arrow_select::interleave::interleave;

use super::cleanser::Cleanser;
use super::column_reader::FieldCells;
use super::columns::{BlockColumns, GroupRows, Rows};
use super::kernel::PADDING;
use super::log::BlockLog;
use super::rules::{Computation, FieldRules};
use crate::blocks::{Block, BlockProblem, Cell, CutRecords};
use crate::job::Action;
use crate::problem::Kind;
use crate::value::column::value_at;

/// Adds the bytes that kernels may read past the last cell. Nothing may be cut after this.
pub(super) fn pad_for_kernels(bytes: &mut Vec<u8>) {
    bytes.extend([0; PADDING]);
}

impl Cleanser {
    /// Sorts a block's records by their type, and has their format cut them.
    pub(crate) fn cut(&self, block: &mut Block, problems: &mut Vec<BlockProblem>) -> Vec<CutRecords> {
        let mut by_type = vec![Vec::new(); self.rules.len()];
        let mut first = 0;
        for run in block.records.chunk_by(|a, b| a.record_type == b.record_type) {
            let indexes = first..first + run.len() as u32;
            first = indexes.end;
            if let Some(records) = by_type.get_mut(usize::from(run[0].record_type)) {
                records.extend(indexes);
            }
        }
        let mut cut = Vec::with_capacity(by_type.len());
        for (record_type, records) in by_type.into_iter().enumerate() {
            let grid = block.cut(record_type, &records, problems);
            cut.push(CutRecords { record_type, records, grid });
        }
        pad_for_kernels(&mut block.bytes);
        cut
    }

    /// Carries out every computation. On entry, `log` has the problems that framing and cutting found.
    pub(crate) fn read<'a>(
        &'a self,
        block: &'a Block,
        cut: &'a [CutRecords],
        headers: &'a [ArrayRef],
        log: &mut BlockLog,
    ) -> BlockColumns<'a> {
        let file = self.file.as_ref().unwrap_or(&block.origin.name).clone();
        let cutting_problems = std::mem::take(&mut log.problems);
        let mut reader = BlockReader {
            cleanser: self,
            cut,
            columns: BlockColumns::new(block, &self.rules, cut, file, headers),
            short_records: self.kept_short_records(&cutting_problems),
            cutting_problems,
            cells: Vec::new(),
            log,
        };
        for &computation in &self.computations {
            match computation {
                Computation::Field { record_type, field } => {
                    reader.columns.types[record_type].fields[field] = Some(reader.field(record_type, field));
                }
                Computation::Rows { record_type } => {
                    reader.columns.types[record_type].group_rows = Some(reader.group_rows(record_type));
                }
            }
        }
        if self.has_sensitive_fields {
            reader.columns.damaged_records =
                self.damaged_records(block, &reader.cutting_problems, &reader.log.problems);
        }
        // A record's own problems are told before those of its fields.
        reader.log.problems.splice(..0, reader.cutting_problems);
        reader.columns
    }

    /// A computed field's result as the field reads it. What it cannot read is null.
    pub(crate) fn read_computed(&self, field: &FieldRules, computed: ArrayRef) -> ArrayRef {
        let Some(reader) = &field.reader else { return computed };
        let mut cells = Vec::new();
        let bytes = spell(&computed, &mut cells);
        let records = vec![0; cells.len()];
        let from = FieldCells {
            field: 0,
            bytes: &bytes,
            cells: &cells,
            records: &records,
            active: None,
            encoding: "",
            short_records: &[],
        };
        reader.read(&from, &self.policies, &mut BlockLog::default())
    }

    /// The records whose lines are short, in rising order, if the job keeps such records.
    fn kept_short_records(&self, cutting_problems: &[BlockProblem]) -> Vec<u32> {
        if self.policies.of(Kind::ShortLine).action >= Action::Discard {
            return Vec::new();
        }
        let short = cutting_problems.iter().filter(|problem| problem.cause.kind() == Kind::ShortLine);
        let mut records: Vec<u32> = short.map(|problem| problem.record).collect();
        records.sort_unstable();
        records
    }
}

struct BlockReader<'a, 'log> {
    cleanser: &'a Cleanser,
    cut: &'a [CutRecords],
    columns: BlockColumns<'a>,
    cutting_problems: Vec<BlockProblem>,
    short_records: Vec<u32>,
    /// The cells of the field that is being read. All fields use the same memory.
    cells: Vec<Cell>,
    log: &'log mut BlockLog,
}

impl BlockReader<'_, '_> {
    fn field(&mut self, record_type: usize, index: usize) -> ArrayRef {
        let field = &self.cleanser.rules[record_type].fields[index];
        let rows = Rows { record_type, per_row: field.per_row, field: Some(index), active: None };
        let count = self.columns.records(rows).len();
        if count == 0 {
            return new_null_array(&field.kind.arrow(), 0);
        }
        let passed = self.columns.passing(rows, &field.only_if, &mut self.log.problems);
        let rows = Rows { active: passed.as_ref(), ..rows };
        if let (Some(active), None) = (rows.active, &field.value) {
            self.forget_problems_of_unread_cells(record_type, index, active);
        }
        if rows.active.is_some_and(|active| active.count_set_bits() == 0) {
            return new_null_array(&field.kind.arrow(), count);
        }
        let Some(expression) = &field.value else {
            self.load_cells(record_type, index, rows.active);
            let values = self.cut[record_type].grid.values(index);
            return self.read_cells(rows, index, &self.columns.block.bytes, values);
        };
        let computed = self.columns.evaluate(rows, expression, &mut self.log.problems);
        if field.reader.is_none() {
            return computed;
        }
        let text = spell(&computed, &mut self.cells);
        self.read_cells(rows, index, &text, None)
    }

    /// What cutting found wrong in a cell is no problem where `only_if` says that its field is not read.
    fn forget_problems_of_unread_cells(&mut self, record_type: usize, field: usize, active: &BooleanBuffer) {
        let columns = &self.columns;
        self.cutting_problems.retain(|problem| {
            let is_ours = problem.field == Some(field as u32)
                && usize::from(columns.block.record(problem.record).record_type) == record_type;
            !is_ours || active.value(columns.row(problem.record) as usize)
        });
    }

    /// Fetches a field's cells from its grid, and empties those of the rows that are not active.
    fn load_cells(&mut self, record_type: usize, field: usize, active: Option<&BooleanBuffer>) {
        self.cut[record_type].grid.column(field, &mut self.cells);
        if let Some(active) = active {
            let inactive = self.cells.iter_mut().zip(active).filter(|(_, is_active)| !is_active);
            inactive.for_each(|(cell, _)| *cell = Cell::default());
        }
    }

    /// Reads the cells that were last loaded or spelled, which lie in `bytes`.
    fn read_cells(&mut self, rows: Rows<'_>, field: usize, bytes: &[u8], values: Option<&ArrayRef>) -> ArrayRef {
        let reader = self.cleanser.rules[rows.record_type].fields[field].reader.as_ref();
        let reader = reader.expect("a field is read or computed");
        let cells = FieldCells {
            field,
            bytes,
            cells: &self.cells,
            records: self.columns.records(rows),
            active: rows.active,
            encoding: self.columns.block.origin.encoding.name(),
            short_records: &self.short_records,
        };
        match values {
            Some(values) => reader.read_with_values(values, &cells, &self.cleanser.policies, self.log),
            None => reader.read(&cells, &self.cleanser.policies, self.log),
        }
    }

    fn group_rows(&mut self, record_type: usize) -> GroupRows {
        let group = self.cleanser.rules[record_type].row_group.as_ref().expect("the type has such a group");
        let own = &self.columns.types[record_type];
        let present_in = |tests| self.columns.passing(Rows::of_records(record_type), tests, &mut self.log.problems);
        let presence: Vec<_> = group.presence.iter().map(present_in).collect();

        // Each new row takes its values from one repetition, and from one record's row.
        let mut picks: Vec<(usize, usize)> = Vec::new();
        let mut numbers = Vec::new();
        for row in 0..own.records.len() {
            let before = picks.len();
            let is_present = |&repetition: &usize| presence[repetition].as_ref().is_none_or(|rows| rows.value(row));
            for repetition in (0..presence.len()).filter(is_present) {
                picks.push((repetition, row));
                numbers.push(Some(repetition as i64 + 1));
            }
            // A record with no repetitions still gives a row. Its first repetition was not read, and so is all null.
            if picks.len() == before {
                picks.push((0, row));
                numbers.push(None);
            }
        }
        let column = |fields: &Vec<usize>| {
            let each: Vec<&dyn Array> = fields.iter().filter_map(|&field| own.fields[field].as_deref()).collect();
            interleave(&each, &picks).unwrap_or_else(|_| {
                self.columns.is_oversize.set(true);
                new_null_array(each[0].data_type(), picks.len())
            })
        };
        GroupRows {
            owners: picks.iter().map(|&(_, row)| row as u32).collect(),
            records: picks.iter().map(|&(_, row)| own.records[row]).collect(),
            numbers: Arc::new(Int64Array::from(numbers)),
            columns: group.columns.iter().map(column).collect(),
        }
    }
}

/// Fills `cells` with a computed column's values as text, and gives the bytes in which they lie.
fn spell(column: &ArrayRef, cells: &mut Vec<Cell>) -> Vec<u8> {
    let mut bytes = Vec::new();
    cells.clear();
    for row in 0..column.len() {
        let start = bytes.len();
        write!(bytes, "{}", value_at(column, row)).expect("a vector takes any text");
        cells.push(Cell::new(start..bytes.len()));
    }
    pad_for_kernels(&mut bytes);
    bytes
}
