//! One round of making a `source` output's totals right: compares each with its records, and gives it a new text.
//!
//! A round changes what it can. A total that adds up other totals, or that stands in an earlier block than its last
//! record, waits for a later round.

use std::collections::HashMap;

use super::carryover::Carryover;
use super::cleanser::Cleanser;
use super::columns::{BlockColumns, Rows};
use super::describe::PendingProblem;
use super::log::BlockLog;
use super::rejoin::Shape;
use super::rules::FieldRules;
use super::settings::Settings;
use super::total::{Stated, Total};
use super::total_cells::cell_behind;
use crate::blocks::{Block, CutRecords};
use crate::job::Action;
use crate::layout::{at_scale, exact_number, in_type};
use crate::problem::{Kind, Problem};
use crate::value::Value;
use crate::value::column::{Column, value_at};

/// What totals should state, by the `_index` of the record that each is taken under, or 0, and the total's index.
pub(super) type Figures = HashMap<(u64, usize), i128>;

/// What a round has found so far.
#[derive(Default)]
pub struct Round {
    carryover: Carryover,
    /// What the round before left in `late_figures`.
    pub earlier_figures: Figures,
    /// The figures that became known only after the block in which their records start. A block adds but a few.
    pub late_figures: Figures,
    pub has_changed: bool,
    /// The first number that could not be written. It may not be final yet, so it counts only once nothing changes.
    pub too_wide: Option<String>,
    /// The first total that disagrees with its records.
    pub wrong_total: Option<Problem>,
    /// The first problem for which the job would stop, or discard a record.
    pub refusal: Option<Problem>,
    /// Whether the output is only part of a file, and so may lack trailers.
    pub is_fragment: bool,
    pub shape: Shape,
}

/// What takes the place of a cell.
pub struct NewText {
    pub record: u32,
    pub field: usize,
    pub text: String,
}

/// The cells of one record type in a block.
struct TypeCells<'a> {
    block: &'a Block,
    cut: &'a CutRecords,
    fields: &'a [FieldRules],
}

impl Round {
    pub fn after(earlier_figures: Figures, is_fragment: bool) -> Round {
        Round { earlier_figures, is_fragment, ..Round::default() }
    }

    /// The text that gives a field `number`, in place of the cell `old` on this line.
    pub(super) fn respell(&mut self, field: &FieldRules, old: &[u8], number: (i128, u8), line: u64) -> Option<String> {
        let reader = field.reader.as_ref().expect("a field with a cell has a reader").cell_reader();
        let text = field.style.respell(reader, &reader.spelling(old), number);
        if text.is_none() {
            self.note_too_wide(field, number, line);
        }
        self.has_changed |= text.is_some();
        text
    }

    fn note_too_wide(&mut self, field: &FieldRules, (digits, scale): (i128, u8), line: u64) {
        let (name, number) = (&field.label.name, Value::Decimal(digits, scale));
        self.too_wide.get_or_insert_with(|| format!("`{name}` on line {line} of the output cannot hold {number}"));
    }

    fn note_problems(&mut self, mut problems: Vec<PendingProblem>) {
        problems.sort_by_key(|pending| pending.at);
        let refuses = |pending: &PendingProblem| {
            pending.policy.action >= Action::Discard
                && !(self.is_fragment && pending.problem.kind() == Kind::ControlTotal)
        };
        let first = problems.into_iter().find(refuses).map(|pending| pending.problem);
        self.refusal = self.refusal.take().or(first);
    }
}

impl Cleanser {
    /// Reads a block of records, and gives the new texts of its cells in the order of their records.
    pub fn restate(&self, block: &mut Block, settings: &Settings, round: &mut Round) -> Vec<NewText> {
        let mut log = BlockLog { problems: std::mem::take(&mut block.problems), repairs: Vec::new() };
        let cut = self.cut(block, &mut log.problems);
        let block = &*block;
        block.own_records().for_each(|record| round.shape.add(block, record as u32));
        let mut columns = self.read(block, &cut, &settings.headers, &mut log);
        self.check_records(&columns, settings, &mut log.problems);
        let figures = self.find_figures(&columns, log, settings, round);

        let mut texts = Vec::new();
        for cut in cut.iter().filter(|cut| !cut.records.is_empty()) {
            let cells = TypeCells { block, cut, fields: &self.rules[cut.record_type].fields };
            let followers = self.followers_of_totals(cut.record_type);
            for (index, total) in self.totals.iter().enumerate() {
                if let Stated::Field { record_type, field } = total.stated
                    && usize::from(record_type) == cut.record_type
                    && !total.is_strict
                {
                    let figure_of = |record: u32, round: &Round| {
                        let key = (scope_of(total, block, record)?, index);
                        figures.get(&key).or(round.earlier_figures.get(&key)).copied()
                    };
                    let wanted = cut.records.iter().map(|&record| figure_of(record, round)).collect();
                    let restated = Restated { total, field, wanted, followers: &followers };
                    texts.extend(self.restate_field(&cells, &mut columns, &restated, round));
                }
            }
            for &field in &followers {
                texts.extend(cells.follow(&columns, field, round));
            }
        }
        texts.sort_by_key(|text| (text.record, text.field));
        texts.dedup_by_key(|text| (text.record, text.field));
        texts
    }

    /// Notes the block's problems, and gives the figures of the totals that end in it.
    fn find_figures(
        &self,
        columns: &BlockColumns<'_>,
        mut log: BlockLog,
        settings: &Settings,
        round: &mut Round,
    ) -> Figures {
        let block = columns.block;
        let sums: Vec<_> = self.totals.iter().map(|total| total.sums(columns, &mut log.problems)).collect();
        log.problems.sort_by_key(|problem| problem.record);
        let mut problems = self.describe_all(columns, log.problems, settings);
        problems.extend(self.envelope_problems(block));
        let mut figures = Figures::new();
        self.follow_scopes(columns, &sums, settings, &mut round.carryover, &mut |scope, end| {
            self.close_scope(block, scope, end, &mut problems);
            for statement in scope.statements.iter().filter(|it| !self.totals[it.total].is_strict) {
                let (index, total) = (statement.total, &self.totals[statement.total]);
                let figure = total.figure(end.sums[index].wrapping_sub(scope.sums_before[index]));
                figures.insert((scope.index, index), figure);
                if scope.index < block.sequence.first_index {
                    round.late_figures.insert((scope.index, index), figure);
                }
                if round.wrong_total.is_none() && !total.agrees(&statement.value, figure) {
                    let wrong = self.wrong_totals(block, scope, end);
                    round.wrong_total = wrong.into_iter().find(|problem| problem.field.is_some());
                }
            }
        });
        round.note_problems(problems);
        figures
    }

    /// Gives the new texts for one total. Its column gets the new figures too, for the `write` of other fields.
    fn restate_field(
        &self,
        cells: &TypeCells<'_>,
        columns: &mut BlockColumns<'_>,
        &Restated { total, field, ref wanted, followers }: &Restated<'_>,
        round: &mut Round,
    ) -> Vec<NewText> {
        let record_type = cells.cut.record_type;
        let rules = &cells.fields[field];
        let stated = columns.field(record_type, field);
        let mut values: Vec<_> = (0..wanted.len()).map(|row| value_at(&stated, row)).collect();
        let mut texts = Vec::new();
        for row in cells.own_rows() {
            let Some(figure) = wanted[row].filter(|&figure| !total.agrees(&values[row], figure)) else { continue };
            let number = (figure, total.scale);
            let Some(value) = in_type(number, rules.kind) else {
                round.note_too_wide(rules, number, cells.line(row));
                continue;
            };
            let value_of = |field: usize| value_at(&columns.field(record_type, field), row).into_owned();
            let is_free = |field: usize| !self.is_stated(record_type, field) && !followers.contains(&field);
            let cell = cell_behind(cells.fields, field, &value_of, &is_free);
            texts.extend(cell.and_then(|cell| cells.respell(row, cell, number, round)));
            values[row] = value;
        }
        let mut column = Column::nulls(rules.kind, values.len());
        column.patch(values.into_iter().enumerate());
        columns.types[record_type].fields[field] = Some(column.finish());
        texts
    }
}

/// One total, as the records of one type in a block state it.
struct Restated<'a> {
    total: &'a Total,
    field: usize,
    /// For each of those records, what it should state, if that is known.
    wanted: Vec<Option<i128>>,
    followers: &'a [usize],
}

impl TypeCells<'_> {
    /// The rows of the records that are not copies of ancestors.
    fn own_rows(&self) -> std::ops::Range<usize> {
        let first_own = self.block.own_records().start as u32;
        self.cut.records.partition_point(|&record| record < first_own)..self.cut.records.len()
    }

    fn line(&self, row: usize) -> u64 {
        self.block.record(self.cut.records[row]).line
    }

    fn respell(&self, row: usize, field: usize, number: (i128, u8), round: &mut Round) -> Option<NewText> {
        let old = &self.block.bytes[self.cut.grid.cell_as_cut(field, row).range()];
        let text = round.respell(&self.fields[field], old, number, self.line(row))?;
        Some(NewText { record: self.cut.records[row], field, text })
    }

    /// The new texts of a field whose `write` gives another value than it has.
    fn follow(&self, columns: &BlockColumns<'_>, field: usize, round: &mut Round) -> Vec<NewText> {
        let rules = &self.fields[field];
        let rows = Rows::of_records(self.cut.record_type);
        // Where the expression fails it gives null, and the cell stays as it is.
        let failures = &mut Vec::new();
        let is_read = columns.passing(rows, &rules.only_if, failures);
        let write = rules.write.as_ref().expect("a follower has a `write`");
        let written = columns.evaluate(Rows { active: is_read.as_ref(), ..rows }, write, failures);
        let present = columns.field(self.cut.record_type, field);
        let new_text = |row: usize| {
            let (new, old) = (value_at(&written, row), value_at(&present, row));
            let old_number = exact_number(&old);
            match (exact_number(&new), new) {
                (Some(number), _) if old_number.and_then(|old| at_scale(old, number.1)) == Some(number.0) => None,
                (Some(number), _) => self.respell(row, field, number, round),
                (None, Value::Text(text)) if text.trim() != old.to_string().trim() => {
                    round.has_changed = true;
                    Some(NewText { record: self.cut.records[row], field, text: text.into() })
                }
                _ => None,
            }
        };
        self.own_rows()
            .filter(|&row| is_read.as_ref().is_none_or(|rows| rows.value(row)))
            .filter_map(new_text)
            .collect()
    }
}

/// The `_index` of the record under which a record's total is taken, or 0 for the file.
fn scope_of(total: &Total, block: &Block, record: u32) -> Option<u64> {
    if total.is_taken_under(None) {
        return Some(0);
    }
    let mut around = std::iter::once(record).chain(block.ancestors(record));
    around.find(|&it| total.is_taken_under(Some(block.record(it).record_type))).map(|it| block.index_in_input(it))
}
