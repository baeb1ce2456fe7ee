//! Reads the header values in the lines picked from an input.

use std::sync::Arc;

use arrow_array::ArrayRef;

use super::binding::ColumnSource;
use super::cleanser::Cleanser;
use super::columns::{BlockColumns, Rows};
use super::correct::refuse_for_headers;
use super::log::{BlockLog, BlockRepair, count_repaired_values};
use super::mask::masked_whole;
use super::offsets::answer_at;
use super::output_rows::output_batch;
use super::read::pad_for_kernels;
use super::rejects::{copied_record, write_reason};
use super::rules::RecordRules;
use super::settings::Settings;
use super::unfit::unfit_problem;
use crate::blocks::{Block, BlockProblem, Cell, CutRecords, Grid, Selection};
use crate::error::Error;
use crate::layout::Slot;
use crate::problem::{Problem, Repair, Secrecy};
use crate::sink::{Headers, Settled, SheetRow};
use crate::value::Value;
use crate::value::column::value_at;

/// Reads all of a job's headers as the fields of one record, which stands for the input as a whole.
pub struct HeaderPicker {
    pub cleanser: Cleanser,
    /// The numbers of the lines that are needed, in rising order. A negative one counts from the end.
    pub lines: Vec<i64>,
    pub fields: Vec<PickedField>,
    /// Whether the last lines need their true numbers even if they read well, as one that states a total does.
    pub numbers_last_lines: bool,
}

pub struct PickedField {
    /// The name of its header.
    pub header: Arc<str>,
    pub hidden: bool,
    /// Under `--resubmit`: whether it needs a line that a reject file lacks, and so is not checked.
    pub is_lost: bool,
    /// `None` for a computed field.
    pub cell: Option<LineSlot>,
}

#[derive(Clone, Copy)]
pub struct LineSlot {
    /// An index among the picker's lines.
    pub line: usize,
    /// An index among the fields on that line.
    pub slot: usize,
}

pub struct PickedHeaders {
    /// A column of one row for each field.
    pub columns: Vec<ArrayRef>,
    /// See [`Settings::header_offsets`].
    pub offsets: Vec<Option<bool>>,
    /// The line of each field.
    pub lines: Vec<u64>,
    /// The values for the report and, in a job with no records, the file's row.
    pub settled: Settled,
    /// Whether the input's records are to be read.
    pub is_wanted: bool,
}

/// The picked lines of one input.
struct PickedLines<'a> {
    block: &'a Block,
    /// For each of the picker's lines, the index of its record in the block, if the input has that line.
    records: Vec<Option<u32>>,
}

impl HeaderPicker {
    /// The first record of `block` stands for the input as a whole. Each other one is a picked line, whose
    /// `record_type` is its index among the picker's lines.
    pub fn read(&self, mut block: Block, settings: &Settings) -> PickedHeaders {
        refuse_for_headers(&block, &settings.corrections);
        let mut records = vec![None; self.lines.len()];
        for (record, index) in block.records.iter().zip(0..).skip(1) {
            records[usize::from(record.record_type)] = Some(index);
        }
        let cut = [self.cut(&mut block, &records)];
        let lines = PickedLines { block: &block, records };
        let mut log = BlockLog::default();
        let columns = self.cleanser.read(&block, &cut, &[], &mut log);
        let passing = columns.passing(Rows::of_records(0), &self.rules().filter, &mut log.problems);
        let passes_filter = passing.is_none_or(|rows| rows.value(0));

        let mut picked = self.values(&columns, &lines);
        let is_checked = |field: u32| !self.fields[field as usize].is_lost;
        if let Some(problem) = log.problems.into_iter().find(|problem| problem.field.is_none_or(is_checked)) {
            self.fail(&lines, problem, settings, &mut picked);
            return picked;
        }
        if let Err(problem) = self.give_row(&columns, passes_filter, settings, &mut picked.settled) {
            self.fail(&lines, problem, settings, &mut picked);
            return picked;
        }
        log.repairs.retain(|repair| passes_filter && is_checked(repair.field));
        picked.settled.counts.repaired = count_repaired_values(&log.repairs);
        picked.settled.repairs =
            log.repairs.into_iter().map(|it| self.describe_repair(&block, it, &picked.lines)).collect();
        picked.settled.unwanted = !passes_filter;
        PickedHeaders { is_wanted: passes_filter && self.rules().output.is_none(), ..picked }
    }

    fn rules(&self) -> &RecordRules {
        &self.cleanser.rules[0]
    }

    /// Cuts each line, and makes one row of the cells of all fields.
    fn cut(&self, block: &mut Block, records: &[Option<u32>]) -> CutRecords {
        let cut_line = |(line, record): (usize, &Option<u32>)| Some(block.cut(line, &[(*record)?], &mut Vec::new()));
        let lines: Vec<Option<Grid>> = records.iter().enumerate().map(cut_line).collect();
        let mut cells = Vec::new();
        let mut cell_of = |field: &PickedField| {
            let LineSlot { line, slot } = field.cell?;
            lines[line].as_ref()?.column(slot, &mut cells);
            // A cell that a short header line lacks is simply empty.
            Some(cells[0]).filter(|&cell| cell != Cell::VOID)
        };
        let mut grid = Grid::new(vec![Slot::EMPTY; self.fields.len()].into(), 1);
        grid.push_cells(self.fields.iter().map(|field| cell_of(field).unwrap_or_default()));
        pad_for_kernels(&mut block.bytes);
        CutRecords { record_type: 0, records: vec![0], grid }
    }

    /// Each field's value and line.
    fn values(&self, columns: &BlockColumns<'_>, lines: &PickedLines<'_>) -> PickedHeaders {
        let line_of = |field: &PickedField| match field.cell {
            Some(LineSlot { line, .. }) => match lines.records[line] {
                Some(record) => lines.block.record(record).line,
                None => self.lines[line].max(1) as u64,
            },
            None => 1,
        };
        let values: Vec<_> = (0..self.fields.len()).map(|field| columns.field(0, field)).collect();
        let settled = Settled { headers: Some(self.for_report(&values)), ..Settled::new(lines.block.origin.clone()) };
        let states_offset =
            |field| answer_at(&columns.stated_offsets(Rows::of_records(0), &ColumnSource::Field(field)), 0);
        let offsets = (0..self.fields.len()).map(states_offset).collect();
        PickedHeaders {
            columns: values,
            offsets,
            lines: self.fields.iter().map(line_of).collect(),
            settled,
            is_wanted: false,
        }
    }

    fn for_report(&self, values: &[ArrayRef]) -> Headers {
        let mut headers = Headers::default();
        for ((picked, field), column) in self.fields.iter().zip(&self.rules().fields).zip(values) {
            if headers.0.last().is_none_or(|(name, _)| **name != *picked.header) {
                headers.0.push((picked.header.to_string(), Vec::new()));
            }
            let (_, values) = headers.0.last_mut().expect("the field's header was added");
            let shown = match (value_at(column, 0), field.label.secrecy) {
                (value @ Value::Null, _) | (value, Secrecy::Open) => value.into_owned(),
                (value, secrecy) => Value::Text(secrecy.mask(&value.to_string()).into_owned().into()),
            };
            values.extend((!picked.hidden).then(|| (field.label.name.clone(), shown)));
        }
        headers
    }

    /// In a job that has no records, each input gives one row of its header values, unless the output cannot hold one.
    fn give_row(
        &self,
        columns: &BlockColumns<'_>,
        passes_filter: bool,
        settings: &Settings,
        settled: &mut Settled,
    ) -> Result<(), BlockProblem> {
        let Some(output) = &self.rules().output else { return Ok(()) };
        let row = output_batch(columns, Rows::of_records(0), output, settings).slice(0, passes_filter.into());
        if let Some(unfit) = settings.renderer.iter().flat_map(|renderer| renderer.unfit_values(0, &row)).next() {
            return Err(unfit_problem(columns, 0, output, &row, unfit));
        }
        settled.counts.read = 1;
        settled.counts.clean = passes_filter.into();
        settled.counts.filtered = (!passes_filter).into();
        settled.lines.push(vec![1; row.num_rows()]);
        settled.batches.push(row);
        Ok(())
    }

    /// Stops a job that has records, and discards the file's row in one that has none.
    fn fail(&self, lines: &PickedLines<'_>, found: BlockProblem, settings: &Settings, picked: &mut PickedHeaders) {
        let on_line = self.on_its_line(lines, &found);
        let problem = self.describe(lines, found, settings, &picked.lines);
        let settled = &mut picked.settled;
        if self.rules().output.is_none() {
            let header = problem.record().map_or("the headers".into(), |name| format!("the header `{name}`"));
            return stop(&header, problem, settled);
        }
        settled.counts.read = 1;
        settled.counts.discarded = 1;
        if let Some(BlockProblem { record, .. }) = on_line {
            let block = lines.block;
            let chosen: Vec<bool> = (0..block.records.len() as u32).map(|index| index == record).collect();
            let listing = |record| Some(copied_record(block, record, None));
            let copy = block.copier().copy(block, &Selection { listing: &listing, ..Selection::only(&chosen) });
            settled.rejects = copy.expect("only a repair can fail to be written");
            write_reason(&mut settled.reasons, &problem, false);
            settled.counts.rejected = 1;
            let row =
                || SheetRow { index: Some(block.index_in_input(record)), ..SheetRow::of_problem(&problem, "line") };
            settled.sheet.rows.extend(settings.sheet_unit.is_some().then(row));
        }
        settled.problems.push(problem);
    }

    /// `field_lines` has the number of each field's line.
    fn describe(
        &self,
        lines: &PickedLines<'_>,
        found: BlockProblem,
        settings: &Settings,
        field_lines: &[u64],
    ) -> Problem {
        let block = lines.block;
        let on_line = self.on_its_line(lines, &found);
        let field = found.field.map(|field| field as usize);
        let secrecy = field.map_or(Secrecy::Open, |field| self.rules().fields[field].label.secrecy);
        // A picked line may be any record's too.
        let excerpt = |problem: &BlockProblem| {
            let excerpt = block.explainer().excerpt(block, problem);
            if self.cleanser.has_sensitive_fields { masked_whole(excerpt, Secrecy::Blank) } else { excerpt }
        };
        Problem {
            line: field.map_or(1, |field| field_lines[field]),
            offset: on_line.as_ref().and_then(|it| block.explainer().byte_offset(block, block.record(it.record))),
            record: field.map(|field| self.fields[field].header.clone()),
            excerpt: on_line.filter(|_| settings.excerpts).map(|it| excerpt(&it).into()),
            ..self.cleanser.describe(block, found, secrecy).problem
        }
    }

    /// The same problem as one of the line on which its field stands, if there is such a line.
    fn on_its_line(&self, lines: &PickedLines<'_>, problem: &BlockProblem) -> Option<BlockProblem> {
        let LineSlot { line, slot } = self.fields[problem.field? as usize].cell?;
        Some(BlockProblem::of_field(lines.records[line]?, slot as u32, problem.cause.clone()))
    }

    fn describe_repair(&self, block: &Block, repair: BlockRepair, lines: &[u64]) -> Repair {
        let field = repair.field as usize;
        Repair {
            file: block.origin.name.clone(),
            line: lines[field],
            record: self.fields[field].header.clone(),
            field: self.rules().fields[field].label.clone(),
            error: repair.kind,
            value: repair.old,
            repaired: repair.new,
            index: None,
            excerpt: None,
        }
        .masked(self.rules().fields[field].label.secrecy)
    }
}

fn stop(stopped_by: &str, mut problem: Problem, settled: &mut Settled) {
    // The run's error says it, so it is not printed as a problem too.
    problem.logged = false;
    settled.stop = Some(Error::stopped(format!("stopped by {stopped_by}: {problem}")));
    settled.problems.push(problem);
}
