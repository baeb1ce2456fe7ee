//! Reads a unit's lines with the job's own reader, and holds what it finds to what was meant.

use std::collections::{HashMap, HashSet};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};

use super::draft::NO_PARENT;
use super::fault::{Fault, Log, Objection, cause_words};
use super::field_id::FieldId;
use super::graph::{Edges, Used};
use super::round::{Members, Rounds};
use super::table::{NO_ROW, TakenRows, bare};
use super::values::UnitValues;
use super::writer::Writer;
use crate::blocks::BlockProblem;
use crate::cleanse::{BlockColumns, BlockLog, Check, Rows, UniqueKey};
use crate::job::Action;
use crate::problem::Kind;
use crate::unique::KeyColumns;
use crate::unique::duplicate_words;
use crate::value::Value;
use crate::value::column::value_at;

impl Writer {
    /// Whether a field's value depends on a total, or on its record's place in a file. A table that was read from another
    /// file cannot know those.
    pub(super) fn varies_with_file(&self, id: FieldId) -> bool {
        let used = self.all_used(vec![Used::Field(id)], Edges::Reading);
        used.into_iter().any(|used| used == Used::Position || self.is_late(used))
    }
}

impl Rounds<'_> {
    pub(super) fn read_back(&mut self, members: &Members, values: &UnitValues, log: &mut Log) {
        let cleanser = &self.writer.plan.cleanser;
        let mut family = self.family(members, true);
        let mut found = BlockLog::default();
        let cut = cleanser.cut(&mut family.block, &mut found.problems);
        let headers = self.headers.clone();
        let mut columns = cleanser.read(&family.block, &cut, &headers, &mut found);
        columns.counters = family.counters();
        // A value that could not be written leaves its line, and those under it, wrong in ways that say nothing new.
        let faults = self.lasting_faults().chain(&log.faults);
        let faulty: HashSet<_> = faults
            .filter(|it| it.draft != NO_PARENT && !self.may_pass(it))
            .map(|it| self.outermost(it.draft))
            .collect();
        let mut later = Log::default();
        for (record_type, drafts) in members {
            self.tally_records(*record_type, drafts, &columns, &mut found.problems);
            self.note_run_values(*record_type, drafts, &columns);
            let is_own =
                |problem: &&BlockProblem| usize::from(family.block.record(problem.record).record_type) == *record_type;
            for problem in found.problems.iter().filter(is_own) {
                let row = columns.row(problem.record) as usize;
                let field = problem.field.map(|field| field as usize);
                let has_value = |field: usize| {
                    values.written[record_type][field].as_ref().is_some_and(|it| it.values.is_valid(row))
                };
                // The job may allow a field that overlaps others to hold what it cannot read.
                let is_allowed = cleanser.policies.of(problem.cause.kind()).action < Action::Discard;
                let mut findings = self.writer.findings(&mut later, *record_type, drafts);
                let text = problem.value.as_deref().unwrap_or_default();
                match field {
                    Some(field) if is_allowed && !has_value(field) => {}
                    Some(field) => findings.of_field(field).problem(row, text, &problem.cause),
                    None => findings.problem(row, text, &problem.cause),
                }
            }
            self.compare(*record_type, drafts, values, &columns, (log, &mut later));
            let rules = &cleanser.rules[*record_type];
            for check in &rules.checks {
                self.run_check(*record_type, drafts, check, &columns, &mut later);
            }
            for (index, key) in rules.unique.iter().enumerate() {
                if self.writer.types[*record_type].row_keys.contains(&index) {
                    let rows = drafts.iter().map(|&draft| self.own_row(draft)).collect();
                    let values = rules.key_columns(index, &columns, *record_type, rows);
                    log.keys.push(KeyColumns {
                        id: values.id + UniqueKey::FIRST_WRITTEN_ID,
                        fields: [].into(),
                        ..values
                    });
                } else {
                    self.find_given_twice((*record_type, drafts), key, values, &columns, (&faulty, &mut later));
                }
            }
        }
        let is_new = |fault: &Fault| !self.drafts.upwards(fault.draft).any(|draft| faulty.contains(&draft));
        later.faults.into_iter().filter(is_new).for_each(|fault| log.add(fault));
    }

    /// Finds the rows that give a key of places which an earlier draft of the block has. The reading of the whole file
    /// would find them too, but cannot name a row. It is left with the keys that are made, since the next row would get
    /// the number of a rejected one.
    fn find_given_twice(
        &self,
        (record_type, drafts): (usize, &[u32]),
        key: &UniqueKey,
        values: &UnitValues,
        columns: &BlockColumns<'_>,
        (faulty, later): (&HashSet<u32>, &mut Log),
    ) {
        let given = key.fields.iter().map(|&field| values.given.get(&FieldId { record_type, field }));
        let Some(given) = given.collect::<Option<Vec<_>>>().filter(|given| !given.is_empty()) else { return };
        let named = key.sources.iter().flat_map(|source| self.writer.resolve(record_type, source)).collect();
        if self.writer.all_used(named, Edges::Writing).into_iter().any(|used| self.writer.is_late(used)) {
            return;
        }
        let failed: HashSet<_> = later.faults.iter().map(|fault| fault.draft).collect();
        let parts =
            Vec::from_iter(key.sources.iter().map(|source| columns.column(Rows::of_records(record_type), source)));
        let mut first_drafts = HashMap::new();
        for (row, &draft) in drafts.iter().enumerate() {
            if faulty.contains(&draft) || failed.contains(&draft) || parts.iter().any(|part| part.is_null(row)) {
                continue;
            }
            let text: String = parts.iter().map(|part| value_at(part, row).json() + ",").collect();
            let first = *first_drafts.entry(text).or_insert(draft);
            if first != draft
                && given.iter().all(|column| column.is_valid(row))
                && let Some((file, line)) = self.table.place(self.drafts.get(first).row)
            {
                let words = duplicate_words(&key.words, &file, line);
                self.writer.findings(later, record_type, drafts).say(row, Kind::Duplicate, words);
            }
        }
    }

    /// The number among the block's own rows of the one that stands for a draft, if one does.
    fn own_row(&self, index: u32) -> Option<u32> {
        let draft = self.drafts.get(index);
        let is_given = !draft.is_made && !self.drafts.is_carried(index) && draft.row != NO_ROW;
        draft.row.checked_sub(self.table.carried as u32).filter(|_| is_given)
    }

    /// The faults of other rounds, apart from those that a second round may clear once the totals are known.
    fn lasting_faults(&self) -> impl Iterator<Item = &Fault> {
        self.logs.iter().enumerate().flat_map(move |(unit, log)| {
            let is_drawn_again = self.writer.second_rounds.contains(&unit);
            let is_lasting =
                move |fault: &&Fault| fault.field.map_or(!is_drawn_again, |id| !self.writer.field(id).waits);
            log.faults.iter().filter(is_lasting)
        })
    }

    /// Whether a fault may go away once the records after its own are known.
    fn may_pass(&self, fault: &Fault) -> bool {
        fault.field.is_some_and(|id| self.writer.field(id).waits) && !self.is_finished(fault.draft)
    }

    /// Finds the values that would be read as others. `log` has the repairs of this round, and `later` gets the faults.
    fn compare(
        &self,
        record_type: usize,
        drafts: &[u32],
        values: &UnitValues,
        columns: &BlockColumns<'_>,
        (log, later): (&Log, &mut Log),
    ) {
        for (index, field) in self.writer.types[record_type].fields.iter().enumerate() {
            let id = FieldId { record_type, field: index };
            let is_computed = field.cell.is_none();
            let is_per_row = self.writer.rules(record_type).fields[index].per_row;
            let (drafts, rows) =
                if is_per_row { self.rows_read(record_type, drafts, columns) } else { (drafts.to_vec(), Vec::new()) };
            let faults_before = later.faults.len();
            let mut findings = self.writer.findings(later, record_type, &drafts);
            let mut findings = findings.of_field(index);
            let meant = match (is_computed, is_per_row) {
                (false, _) => values.written[&record_type][index].as_ref().map(|it| it.values.clone()),
                (true, false) => values.given.get(&id).cloned(),
                (true, true) => self.given_in_rows(id, &TakenRows::new(rows.clone()), None, &mut findings),
            };
            let Some(meant) = meant.filter(|meant| meant.null_count() < meant.len()) else { continue };
            let found = columns.field(record_type, index);
            let differing = differing_rows(&meant, &found, is_computed);
            if differing.is_empty() || (is_computed && field.total.is_none() && self.writer.varies_with_file(id)) {
                continue;
            }
            let changed =
                if is_computed && field.total.is_none() { self.changed_drafts(id, log) } else { HashSet::new() };
            let is_changed = |draft: u32| self.drafts.upwards(draft).chain([NO_PARENT]).any(|it| changed.contains(&it));
            let differing: Vec<_> = differing.into_iter().filter(|&row| !is_changed(drafts[row])).collect();
            for &row in &differing {
                let mut objection = Objection::reads_back_as(&value_at(&found, row));
                objection.words += self.advice(id, found.is_null(row));
                findings.object(row, &value_at(&meant, row), objection);
            }
            if is_per_row {
                let faults = later.faults[faults_before..].iter_mut().rev();
                faults.zip(differing.iter().rev()).for_each(|(fault, &row)| fault.row = Some(rows[row]));
            }
        }
    }

    fn advice(&self, id: FieldId, is_null: bool) -> &'static str {
        let rules = &self.writer.rules(id.record_type).fields[id.field];
        match &self.writer.field(id).cell {
            None if self.writer.field(id).total.is_some() => ", so the records do not add up to what the job asks for",
            None if is_null => ": the field is computed, and no `write` puts this value in the line",
            None => ": the field is computed from others",
            Some(_) if is_null && !rules.only_if.is_empty() => ": this record does not have the field",
            Some(cell) if cell.is_overlapped => ": another value has the same columns",
            Some(_) => "",
        }
    }

    /// The draft and the row of the table for each row that a type's group with `rows = true` was read as.
    fn rows_read(&self, record_type: usize, drafts: &[u32], columns: &BlockColumns<'_>) -> (Vec<u32>, Vec<u32>) {
        let group = columns.types[record_type].group_rows.as_ref().expect("the type has such a group");
        let of_row = |(row, &owner): (usize, &u32)| {
            let draft = drafts[owner as usize];
            let repetition = value_at(&group.numbers, row).digits().map(|(number, _)| number as usize - 1);
            (draft, repetition.map_or(NO_ROW, |repetition| self.drafts.row_for(draft, Some(repetition))))
        };
        group.owners.values().iter().enumerate().map(of_row).unzip()
    }

    /// The drafts in which the job has changed a value that a computed field uses, so that the field cannot be what the
    /// table says.
    fn changed_drafts(&self, id: FieldId, log: &Log) -> HashSet<u32> {
        let used = self.writer.all_used(vec![Used::Field(id)], Edges::Reading);
        let changes = self.logs.iter().chain([log]).flat_map(|log| {
            log.repairs.iter().map(|repair| (repair.draft, repair.field)).chain(log.conversions.iter().copied())
        });
        let changes = changes.filter(|&(_, field)| used.contains(&Used::Field(field)));
        changes.map(|(draft, _)| if draft == NO_PARENT { draft } else { self.outermost(draft) }).collect()
    }

    /// A check that uses what is not known yet is left to the reading of the whole file.
    fn run_check(&self, record_type: usize, drafts: &[u32], check: &Check, columns: &BlockColumns<'_>, log: &mut Log) {
        let rows = Rows { per_row: check.test.per_row, ..Rows::of_records(record_type) };
        let mut problems = Vec::new();
        let result = columns.evaluate(rows, &check.test, &mut problems);
        let result = result.as_boolean();
        let failed = (0..result.len()).filter(|&row| result.is_valid(row) && !result.value(row));
        problems.extend(failed.map(|row| BlockProblem::of_record(columns.records(rows)[row], check.cause.clone())));
        if problems.is_empty() {
            return;
        }
        let used = self.writer.all_used(self.writer.named_by(record_type, &check.test), Edges::Writing);
        let late: Vec<_> = used.into_iter().filter(|&used| self.writer.is_late(used)).collect();
        for problem in problems {
            let row = columns.row(problem.record) as usize;
            if late.iter().all(|&used| self.is_known(used, drafts[row])) {
                self.writer.findings(log, record_type, drafts).say(
                    row,
                    problem.cause.kind(),
                    cause_words(&problem.cause, "", ""),
                );
            }
        }
    }
}

/// The rows in which a value was meant, and another was found.
fn differing_rows(meant: &ArrayRef, found: &ArrayRef, ignores_spaces: bool) -> Vec<usize> {
    if meant.to_data() == found.to_data() {
        return Vec::new();
    }
    let value = |column, row| if ignores_spaces { bare(value_at(column, row)) } else { value_at(column, row) };
    let differs = |&row: &usize| {
        let own = value(meant, row);
        own != Value::Null && own != value(found, row)
    };
    (0..meant.len()).filter(differs).collect()
}
