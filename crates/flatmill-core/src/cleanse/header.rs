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
        let record_of = |block: &Block, line: usize| {
            (1..block.records.len()).find(|&at| usize::from(block.records[at].table) == line)
        };
        let grids: Vec<_> = (0..self.lines.len())
            .map(|line| {
                record_of(&block, line)
                    .map(|record| self.fixed.cut(&mut block, line, &[record as u32], &mut Vec::new()))
            })
            .collect();
        let mut grid = Grid::new(vec![Slot { offset: 0, width: Some(0) }; self.picks.len()].into(), 1);
        let mut one = Vec::new();
        grid.push_cells(self.picks.iter().map(|picks| {
            let Some((Some(line), slot)) = picks.cell.map(|(line, slot)| (&grids[line], slot)) else {
                return Cell::default();
            };
            line.column(slot, &mut one);
            // What a short line lacks is empty, and no error's doing.
            if one[0] == Cell::VOID { Cell::default() } else { one[0] }
        }));
        let frame = self.cleanser.read(&mut block, vec![(vec![0], grid)], &[], &mut found);
        let passes =
            frame.passing(On::table(0, false), &table.filter, &mut found.faults).is_none_or(|rows| rows.value(0));
        let columns: Vec<_> =
            (0..self.picks.len()).map(|field| frame.column(0, &Source::Field(field), false)).collect();
        let block = frame.block;
        let mut settled = Settled { headers: Some(self.headers(&columns)), ..Settled::new(block.origin.clone()) };
        let place = |field: Option<u32>| {
            let (line, slot) = self.picks[field? as usize].cell?;
            Some((record_of(block, line), line, slot))
        };
        let line_of = |field: Option<u32>| match place(field) {
            Some((Some(record), ..)) => block.records[record].line,
            Some((None, line, _)) => self.lines[line].max(1) as u64,
            None => 1,
        };
        let lines = (0..self.picks.len() as u32).map(Some).map(line_of).collect();
        if let Some(fault) = found.faults.into_iter().next() {
            let (field, at) = (fault.field, place(fault.field).and_then(|(record, _, slot)| Some((record?, slot))));
            let mut problem = self.cleanser.finding(block, fault, false).problem;
            (problem.line, problem.record) =
                (line_of(field), field.map(|field| self.picks[field as usize].header.clone()));
            problem.excerpt = at.filter(|_| excerpts).map(|(record, slot)| {
                let fault =
                    Fault { record: record as u32, field: Some(slot as u32), value: None, cause: Cause::Required };
                Box::new(Excerpt { text: block.text(&block.records[record]), mark: self.fixed.mark(block, &fault) })
            });
            if table.output.is_none() {
                let header = problem.record().map_or("the headers".into(), |name| format!("the header `{name}`"));
                (problem.logged, settled.stop) =
                    (false, Some(Error::stopped(format!("stopped by {header}: {problem}"))));
            } else {
                (settled.counts.read, settled.counts.discarded) = (1, 1);
                if let Some((record, _)) = at {
                    settled.rejects.push(block, &block.records[record]);
                    settled.reasons = serde_json::to_vec(&problem).expect("a reason is plain data");
                    settled.reasons.push(b'\n');
                    settled.counts.rejected = 1;
                }
            }
            settled.problems.push(problem);
            return Picked { columns, lines, settled, wanted: false };
        }
        if let Some(output) = &table.output {
            (settled.counts.read, settled.counts.clean, settled.counts.filtered) = (1, passes.into(), (!passes).into());
            let row = output.columns.iter().map(|source| frame.column(0, source, false)).collect();
            let row = RecordBatch::try_new(output.schema.clone(), row).expect("columns have their fields' types");
            settled.batches.push(row.slice(0, passes.into()));
        }
        if passes {
            settled.counts.repaired = found.mends.chunk_by(|a, b| a.field == b.field).count() as u64;
            settled.repairs.extend(found.mends.into_iter().map(|mend| Repair {
                file: block.origin.name.clone(),
                line: line_of(Some(mend.field)),
                record: self.picks[mend.field as usize].header.clone(),
                field: table.fields[mend.field as usize].label.clone(),
                error: mend.kind,
                value: mend.old,
                repaired: mend.new,
            }));
        }
        Picked { columns, lines, settled, wanted: passes && table.output.is_none() }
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
