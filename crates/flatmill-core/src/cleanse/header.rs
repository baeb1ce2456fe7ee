//! Reads the header values in the lines picked from an input.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch};

use super::field::Found;
use super::frame::On;
use super::{Cleanser, Source};
use crate::error::Error;
use crate::format::fixed::Fixed;
use crate::format::{Block, Cell, Cutter, Fault, Grid, Slot};
use crate::problem::{Cause, Excerpt, Repair};
use crate::sink::{Headers, Settled};
use crate::value::column::value_at;

/// All of a job's headers, as the fields of one table with one row.
pub struct Picker {
    pub cleanser: Cleanser,
    /// The lines that are needed. The layout of each has the fields on it.
    pub lines: Vec<i64>,
    pub fixed: Arc<Fixed>,
    pub picks: Vec<Picks>,
    /// Whether the last lines need their true numbers even if they read well, as one that states a total does.
    pub numbers_lines: bool,
}

/// Where a header's field is.
pub struct Picks {
    pub header: Arc<str>,
    pub hidden: bool,
    /// Under `--resubmit`: whether it needs a line that a reject file lacks, and so is not checked.
    pub lost: bool,
    /// Its line among the picker's, and its slot in that line's layout. `None` for a computed field.
    pub cell: Option<(usize, usize)>,
}

pub struct Picked {
    /// One row for each field.
    pub columns: Vec<ArrayRef>,
    /// The line of each.
    pub lines: Vec<u64>,
    /// The values for the report and, in a job with no records, the file's row.
    pub settled: Settled,
    /// Whether the input's records are to be read.
    pub wanted: bool,
}

impl Picker {
    /// Each record of `block` is a picked line, whose `table` is its place among the picker's lines. The first record
    /// stands for the input as a whole.
    pub fn read(&self, mut block: Block, excerpts: bool) -> Picked {
        let (table, mut found) = (&self.cleanser.tables[0], Found::default());
        let mut records = vec![None; self.lines.len()];
        for (record, index) in block.records.iter().zip(0..).skip(1) {
            records[usize::from(record.table)] = Some(index);
        }
        let grid = self.cut(&mut block, &records);
        let frame = self.cleanser.read(&mut block, vec![(vec![0], grid)], &[], &mut found);
        let passes =
            frame.passing(On::table(0, false), &table.filter, &mut found.faults).is_none_or(|rows| rows.value(0));
        let columns: Vec<_> =
            (0..self.picks.len()).map(|field| frame.column(0, &Source::Field(field), false)).collect();
        let block = frame.block;
        let line_of = |picks: &Picks| match picks.cell.map(|(line, _)| (records[line], self.lines[line])) {
            Some((Some(record), _)) => block.records[record as usize].line,
            Some((None, number)) => number.max(1) as u64,
            None => 1,
        };
        let lines = self.picks.iter().map(line_of).collect();
        let settled = Settled { headers: Some(self.headers(&columns)), ..Settled::new(block.origin.clone()) };
        let mut picked = Picked { columns, lines, settled, wanted: false };
        let is_read = |field: u32| !self.picks[field as usize].lost;
        if let Some(fault) = found.faults.into_iter().find(|fault| fault.field.is_none_or(is_read)) {
            self.fail(block, &records, fault, excerpts, &mut picked);
            return picked;
        }
        if let Some(output) = &table.output {
            let counts = &mut picked.settled.counts;
            (counts.read, counts.clean, counts.filtered) = (1, passes.into(), (!passes).into());
            let row = output.columns.iter().map(|source| frame.column(0, source, false)).collect();
            let row = RecordBatch::try_new(output.schema.clone(), row).expect("columns have their fields' types");
            picked.settled.batches.push(row.slice(0, passes.into()));
        }
        found.mends.retain(|mend| passes && is_read(mend.field));
        picked.settled.counts.repaired = found.mends.chunk_by(|a, b| a.field == b.field).count() as u64;
        picked.settled.repairs.extend(found.mends.into_iter().map(|mend| Repair {
            file: block.origin.name.clone(),
            line: picked.lines[mend.field as usize],
            record: self.picks[mend.field as usize].header.clone(),
            field: table.fields[mend.field as usize].label.clone(),
            error: mend.kind,
            value: mend.old,
            repaired: mend.new,
        }));
        picked.settled.unwanted = !passes;
        Picked { wanted: passes && table.output.is_none(), ..picked }
    }

    /// One row with a cell for each field. `records` has the record of each line that the input has.
    fn cut(&self, block: &mut Block, records: &[Option<u32>]) -> Grid {
        let cut =
            |(line, record): (usize, &Option<u32>)| Some(self.fixed.cut(block, line, &[(*record)?], &mut Vec::new()));
        let lines: Vec<_> = records.iter().enumerate().map(cut).collect();
        let mut grid = Grid::new(vec![Slot::EMPTY; self.picks.len()].into(), 1);
        let mut one = Vec::new();
        grid.push_cells(self.picks.iter().map(|picks| {
            let Some((Some(line), slot)) = picks.cell.map(|(line, slot)| (&lines[line], slot)) else {
                return Cell::default();
            };
            line.column(slot, &mut one);
            // What a short line lacks is empty, and no error's doing.
            if one[0] == Cell::VOID { Cell::default() } else { one[0] }
        }));
        grid
    }

    /// Stops a job that has records, and discards the file's row in one that has none.
    fn fail(&self, block: &Block, records: &[Option<u32>], fault: Fault, excerpts: bool, picked: &mut Picked) {
        let (field, settled) = (fault.field.map(|field| field as usize), &mut picked.settled);
        let cell = field.and_then(|field| self.picks[field].cell).and_then(|(line, slot)| Some((records[line]?, slot)));
        let mut problem = self.cleanser.finding(block, fault, false).problem;
        problem.line = field.map_or(1, |field| picked.lines[field]);
        problem.offset = cell.and_then(|(record, _)| self.fixed.offset(block, &block.records[record as usize]));
        problem.record = field.map(|field| self.picks[field].header.clone());
        problem.excerpt = cell.filter(|_| excerpts).map(|(record, slot)| {
            let fault = Fault { record, field: Some(slot as u32), value: None, cause: Cause::Required };
            Box::new(Excerpt {
                text: block.text(&block.records[record as usize]),
                mark: self.fixed.mark(block, &fault),
            })
        });
        if self.cleanser.tables[0].output.is_none() {
            let header = problem.record().map_or("the headers".into(), |name| format!("the header `{name}`"));
            (problem.logged, settled.stop) = (false, Some(Error::stopped(format!("stopped by {header}: {problem}"))));
        } else {
            (settled.counts.read, settled.counts.discarded) = (1, 1);
            if let Some((record, _)) = cell {
                settled.rejects.push(block, &block.records[record as usize]);
                settled.reasons = serde_json::to_vec(&problem).expect("a reason is plain data");
                settled.reasons.push(b'\n');
                settled.counts.rejected = 1;
            }
        }
        settled.problems.push(problem);
    }

    fn headers(&self, columns: &[ArrayRef]) -> Headers {
        let mut headers = Headers::default();
        for ((picks, field), column) in self.picks.iter().zip(&self.cleanser.tables[0].fields).zip(columns) {
            if headers.0.last().is_none_or(|(name, _)| **name != *picks.header) {
                headers.0.push((picks.header.to_string(), Vec::new()));
            }
            let (_, values) = headers.0.last_mut().expect("just pushed");
            values.extend((!picks.hidden).then(|| (field.label.name.clone(), value_at(column, 0).into_owned())));
        }
        headers
    }
}
