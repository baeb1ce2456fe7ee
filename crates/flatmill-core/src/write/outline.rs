//! Turns rows into drafts, and makes the parents, trailers and other records that the rows lack.

use std::collections::{BTreeMap, HashMap};

use arrow_buffer::BooleanBuffer;

use super::draft::{Draft, Drafts, NO_PARENT, Run};
use super::field_id::FieldId;
use super::refusals::Refusals;
use super::repetitions::{Gathered, Gatherer};
use super::sources::{Source, Sources};
use super::table::{NO_ROW, Table};
use super::writer::Writer;
use crate::cleanse::Counter;
use crate::problem::Kind;
use crate::problem::show::Quoted;
use crate::value::Value;

/// Where the outline of a file stands between two rows.
#[derive(Clone, Default)]
pub(super) struct Progress {
    /// The open drafts, outermost first.
    pub open: Vec<u32>,
    /// How many records there are, in all and of each type.
    pub records: u64,
    numbers: BTreeMap<u16, u64>,
    /// For each record type and depth: the `_index` of the last such record's parent, and its number there.
    numbers_in_parent: BTreeMap<(u16, usize), (u64, u64)>,
    /// The file's first row, which gives the values of the file as a whole. It is `None` until the file has begun.
    pub first_row: Option<u32>,
    /// The type and the row of the file's trailer, if a row has given one. It is written last, wherever it stood.
    pub file_trailer: Option<(u16, u32)>,
    /// The type of the last row, if that is rejected and others may stand under it.
    rejected_parent: Option<u16>,
    pub run: Option<Run>,
    /// In a table that gives its own balancing records: what those of the open parent lack.
    imbalance: i128,
    /// The rows of a record that the next block may go on with.
    pub unfinished_rows: Vec<u32>,
}

/// For each row of a type that balances another, or is balanced: the values that mark its run, and what it adds to the sum.
pub(super) type RunValues = HashMap<u32, (String, i128)>;

pub(super) struct Outliner<'a> {
    pub writer: &'a Writer,
    pub sources: &'a Sources,
    pub table: &'a Table<'a>,
    pub run_values: &'a RunValues,
    pub drafts: Drafts,
    pub progress: Progress,
    pub refusals: &'a mut Refusals,
}

impl Outliner<'_> {
    /// Takes the block's own rows, of which only those that are `kept` are written. With `is_last`, the file then ends.
    pub(super) fn outline(&mut self, kept: &BooleanBuffer, is_last: bool) {
        // In a plain layout, each row is a record and nothing else is.
        if !self.writer.is_sequential && self.sources.record_column.is_none() {
            let rows = kept.set_indices().map(|row| row as u32);
            let draft = |row| Draft {
                record_type: 0,
                is_made: false,
                is_open: false,
                parent: NO_PARENT,
                row,
                index: 0,
                counters: [0; 3],
            };
            self.drafts.all.reserve(kept.len());
            self.drafts.all.extend(rows.map(draft));
            self.progress.first_row = self.drafts.all.first().map(|draft| draft.row);
            return;
        }
        let mut gatherer = Gatherer::new(self.writer, self.sources, self.table);
        let earlier = std::mem::take(&mut self.progress.unfinished_rows).into_iter().map(|row| (row, true));
        self.drafts.all.reserve(kept.len());
        for (row, is_kept) in earlier.chain((self.table.carried as u32..).zip(kept)) {
            let Some(record_type) = self.admit(row, is_kept) else { continue };
            if self.writer.types[usize::from(record_type)].repetitions == 0 {
                gatherer.current.take().into_iter().for_each(|record| self.add_gathered(record));
                self.add_row(record_type, row);
                continue;
            }
            match gatherer.add(record_type, row) {
                Ok(finished) => finished.into_iter().for_each(|record| self.add_gathered(record)),
                Err(why) => {
                    self.refusals.reject(row, self.sources.row_numbers[usize::from(record_type)], Kind::NotAllowed, why)
                }
            }
        }
        match gatherer.current {
            Some(record) if is_last => self.add_gathered(record),
            Some(record) => self.progress.unfinished_rows = record.rows,
            None => {}
        }
        if is_last {
            self.end_file();
        }
    }

    /// The record type of a row that is to be written.
    fn admit(&mut self, row: u32, is_kept: bool) -> Option<u16> {
        let tree = self.writer.tree();
        let Some(record_type) = self.table.row_types[row as usize] else {
            if !is_kept && tree.has_parents() {
                let why = "this row has no valid record type, so it is not known whose children the rows after it are";
                self.refusals.stop(row, why.into());
            }
            return None;
        };
        self.progress.rejected_parent.take_if(|parent| !tree.is_under(record_type, *parent));
        if let Some(parent) = self.progress.rejected_parent {
            let why = format!("the `{}` that it belongs to is not written", tree.types[usize::from(parent)].name);
            if is_kept {
                self.refusals.reject(row, None, Kind::UnknownRecord, why);
            }
            return None;
        }
        if !is_kept {
            self.progress.rejected_parent = Some(record_type).filter(|&own| tree.types[usize::from(own)].has_children);
            return None;
        }
        for &column in &self.sources.foreign[usize::from(record_type)] {
            if self.table.cell(column, row) != Value::Null {
                let why = format!("the record type `{}` has no such field", tree.types[usize::from(record_type)].name);
                self.refusals.reject(row, Some(column), Kind::ExtraData, why);
            }
        }
        Some(record_type)
    }

    fn add_gathered(&mut self, record: Gathered) {
        if let Some(draft) = self.add_row(record.record_type, record.rows[0]) {
            self.drafts.repetitions.insert(draft, record.by_repetition);
        }
    }

    /// Gives the row's draft, unless that is a trailer.
    fn add_row(&mut self, record_type: u16, row: u32) -> Option<u32> {
        let own = &self.writer.tree().types[usize::from(record_type)];
        match self.progress.first_row {
            Some(first) => self.check_agrees(self.writer.header_type(), first, row),
            None => self.begin_file(row),
        }
        if own.trailer && own.parents.is_empty() {
            self.close_to(0);
            self.progress.file_trailer = Some((record_type, row));
            return None;
        }
        if own.trailer {
            let Some(depth) = self.depth_for(record_type) else {
                self.refusals.reject(
                    row,
                    None,
                    Kind::UnknownRecord,
                    "no record is open for this trailer to close".into(),
                );
                return None;
            };
            self.close_to(depth);
            self.close_innermost(Some((record_type, row)));
            return None;
        }
        let parent = self.parent_for(record_type, row);
        let run = self.follow_run(record_type, parent, row);
        let draft = self.add(record_type, parent, row, false);
        self.progress.run = run.map(|run| Run { last: draft, ..run });
        Some(draft)
    }

    fn begin_file(&mut self, row: u32) {
        self.progress.first_row = Some(row);
        self.add_companions(NO_PARENT, row, Moment::Start);
    }

    fn end_file(&mut self) {
        if self.progress.first_row.is_none() {
            self.begin_file(NO_ROW);
            // A file with no rows still has its header record, unless that would be told from others by its values.
            let tree = self.writer.tree();
            let above = |&own: &u16| tree.types[usize::from(own)].parents.first().copied();
            let top = std::iter::successors(self.sources.default_type.as_ref().and_then(above), above).last();
            let is_single = |top: &u16| !self.sources.keys.iter().any(|keys| keys.contains_key(&usize::from(*top)));
            top.filter(is_single).into_iter().for_each(|top| _ = self.add(top, NO_PARENT, NO_ROW, true));
        }
        self.close_to(0);
        let first_row = self.progress.first_row.unwrap_or(NO_ROW);
        self.end_scope(NO_PARENT, first_row, self.progress.file_trailer);
    }

    /// How many of the open drafts would stay open above a record of this type.
    fn depth_for(&self, record_type: u16) -> Option<usize> {
        let open = self.progress.open.iter().map(|&draft| self.drafts.get(draft).record_type);
        self.writer.tree().types[usize::from(record_type)].depth_among(open)
    }

    /// Closes the drafts that cannot stand above a record of this type in this row, makes those that it lacks, and
    /// gives its parent.
    fn parent_for(&mut self, record_type: u16, row: u32) -> u32 {
        let parent_type = match self.depth_for(record_type) {
            Some(0) => {
                self.close_to(0);
                return NO_PARENT;
            }
            Some(depth) => {
                let open = self.progress.open[depth - 1];
                if self.goes_on(open, row) {
                    self.close_to(depth);
                    return open;
                }
                self.drafts.get(open).record_type
            }
            None => self.writer.tree().types[usize::from(record_type)].parents[0],
        };
        let grandparent = self.parent_for(parent_type, row);
        self.add(parent_type, grandparent, row, true)
    }

    /// Whether an open draft is an ancestor of this row too. A made one is, as long as the row gives it the same values.
    fn goes_on(&mut self, draft: u32, row: u32) -> bool {
        let mut is_given = false;
        for index in self.drafts.upwards(draft).collect::<Vec<_>>() {
            let own = *self.drafts.get(index);
            is_given |= !own.is_made;
            if is_given {
                self.check_agrees(own.record_type.into(), own.row, row);
            } else if self
                .keys(own.record_type.into(), row)
                .iter()
                .any(|&id| self.value(id, row) != self.value(id, own.row))
            {
                return false;
            }
        }
        true
    }

    /// The fields that a row gives to an ancestor of this type, or to the file.
    fn keys(&self, scope: usize, row: u32) -> &[FieldId] {
        let keys = self.table.row_types[row as usize].map(|row_type| &self.sources.keys[usize::from(row_type)]);
        keys.filter(|keys| !keys.is_empty()).and_then(|keys| keys.get(&scope)).map_or(&[], Vec::as_slice)
    }

    fn value(&self, id: FieldId, row: u32) -> Value<'_> {
        self.table.value(self.sources, id, row)
    }

    /// Rejects a row that names a field of a record which an earlier row has given already, with another value. A
    /// column that only copies such a field is compared when the line is read back.
    fn check_agrees(&mut self, scope: usize, earlier: u32, row: u32) {
        let differences = self.keys(scope, row).iter().filter_map(|&id| {
            let column = self.table.column_for(self.sources, id, row)?;
            let is_copy = self
                .sources
                .of(id)
                .iter()
                .any(|it| matches!(it, &Source::Column { index, row_type: Some(_) } if index == column));
            let (own, other) = (self.table.cell(column, row).to_string(), self.value(id, earlier).to_string());
            let name = &self.writer.field(id).full_name;
            (!is_copy && own != other).then(|| {
                (
                    column,
                    format!(
                        "{} differs from {}, which an earlier row gives for `{name}`",
                        Quoted(&own),
                        Quoted(&other)
                    ),
                )
            })
        });
        for (column, why) in differences.collect::<Vec<_>>() {
            self.refusals.reject(row, Some(column), Kind::NotAllowed, why);
        }
    }

    /// Adds a draft and the records that are made with it. It stays open if records can stand under it.
    fn add(&mut self, record_type: u16, parent: u32, row: u32, is_made: bool) -> u32 {
        let own = &self.writer.tree().types[usize::from(record_type)];
        let progress = &mut self.progress;
        let index = self.drafts.all.len() as u32;
        progress.records += 1;
        let number = progress.numbers.entry(record_type).or_default();
        *number += 1;
        let parent_index = self.drafts.all.get(parent as usize).map_or(0, |parent| parent.index);
        let in_parent = progress.numbers_in_parent.entry((record_type, progress.open.len())).or_default();
        *in_parent = (parent_index, if in_parent.0 == parent_index { in_parent.1 + 1 } else { 1 });
        let counters = [*number, in_parent.1, 0];
        if let Some(parent) = self.drafts.all.get_mut(parent as usize).filter(|_| !own.trailer) {
            parent.counters[Counter::Children as usize] += 1;
        }
        let is_open = own.has_children;
        self.drafts.all.push(Draft { record_type, is_made, is_open, parent, row, index: progress.records, counters });
        if is_open {
            progress.open.push(index);
            self.add_companions(index, row, Moment::Start);
        }
        index
    }

    /// Makes the records under a draft, or at the top of the file, for which its row has values or which state a total.
    /// Those that the job lists before the row's own type come at the start, and the others at the end.
    fn add_companions(&mut self, parent: u32, row: u32, moment: Moment) {
        let tree = self.writer.tree();
        let above = self.drafts.all.get(parent as usize).copied();
        let row_type = if row == NO_ROW { self.sources.default_type } else { self.table.row_types[row as usize] };
        let depth = self.progress.open.len();
        for (record_type, own) in (0..).zip(&tree.types) {
            let is_child = above.map_or(own.parents.is_empty(), |above| own.parents.contains(&above.record_type));
            if !is_child || own.trailer || own.ignore || self.writer.rules(record_type.into()).writing.balance.is_some()
            {
                continue;
            }
            let is_first =
                own.merge || above.is_some_and(|above| !above.is_made) || row_type.is_some_and(|it| record_type < it);
            let is_on_path = || row_type.is_some_and(|it| it == record_type || tree.is_under(it, record_type));
            if is_first == (moment == Moment::Start) && self.is_wanted(record_type, row) && !is_on_path() {
                self.add(record_type, parent, row, true);
                self.close_to(depth);
            }
        }
    }

    /// Whether a row asks for a record of this type beside its own. A table that names its rows' types has all the
    /// records that `set` values and totals are for.
    fn is_wanted(&self, record_type: u16, row: u32) -> bool {
        let is_flat = self.sources.record_column.is_none();
        let own = usize::from(record_type);
        let is_merged = self.writer.tree().types[own].merge;
        self.writer.types[own].fields.iter().enumerate().any(|(field, writer)| {
            let id = FieldId { record_type: own, field };
            let is_set = self.sources.of(id).iter().any(|source| matches!(source, Source::Set(_)));
            (is_flat && writer.total.is_some())
                || (is_set && (is_flat || is_merged))
                || self.value(id, row) != Value::Null
        })
    }

    fn close_to(&mut self, depth: usize) {
        while self.progress.open.len() > depth {
            self.close_innermost(None);
        }
    }

    /// `trailer` is the type and the row of its trailer, if a row gives that.
    fn close_innermost(&mut self, trailer: Option<(u16, u32)>) {
        let draft = *self.progress.open.last().expect("a draft is open");
        self.end_scope(draft, self.drafts.get(draft).row, trailer);
        self.drafts.all[draft as usize].is_open = false;
        self.progress.open.pop();
    }

    /// Adds the last records under a draft, or those of the file.
    fn end_scope(&mut self, parent: u32, row: u32, trailer: Option<(u16, u32)>) {
        let run = self.progress.run.as_ref();
        if run.is_some_and(|run| self.drafts.get(run.last).parent == parent) {
            self.balance_run();
        }
        self.check_balance(parent);
        self.add_companions(parent, row, Moment::End);
        let scope = self.drafts.all.get(parent as usize).map_or(self.writer.header_type(), |it| it.record_type.into());
        match (trailer, self.writer.types[scope].trailers.first()) {
            (Some((record_type, row)), _) => _ = self.add(record_type, parent, row, false),
            (None, Some(&record_type)) => _ = self.add(record_type, parent, row, true),
            (None, None) => {}
        }
    }

    /// Ends the open run unless this row goes on with it, and gives the run that the row is in. Only a table that has
    /// rows of one type gets balancing records, since any other says where those stand.
    fn follow_run(&mut self, record_type: u16, parent: u32, row: u32) -> Option<Run> {
        let (key, amount) = self.run_values.get(&row)?;
        if self.sources.record_column.is_some() {
            let is_balancing = self.writer.rules(record_type.into()).writing.balance.is_some();
            let change = if is_balancing { -amount } else { *amount };
            self.progress.imbalance = self.progress.imbalance.saturating_add(change);
            return None;
        }
        let goes_on = |run: &mut Run| run.key == *key && self.drafts.get(run.last).parent == parent;
        let earlier = self.progress.run.take_if(goes_on).map_or(0, |run| run.sum);
        self.balance_run();
        Some(Run { key: key.clone(), sum: earlier.saturating_add(*amount), last: NO_PARENT })
    }

    /// Stops if the table's own balancing records under a draft that ends do not add up.
    fn check_balance(&mut self, parent: u32) {
        let tree = self.writer.tree();
        let own = self.drafts.all.get(parent as usize).map(|parent| parent.record_type);
        let is_under = |other: usize| {
            own.map_or(tree.types[other].parents.is_empty(), |own| tree.types[other].parents.contains(&own))
        };
        let mut balancing = (0..tree.types.len()).filter(|&other| self.writer.rules(other).writing.balance.is_some());
        if let Some(other) = balancing.find(|&other| is_under(other))
            && std::mem::take(&mut self.progress.imbalance) != 0
        {
            let name = &tree.types[other].name;
            let why = format!(
                "the `{name}` records do not add up to those that they balance; correct them, or write a flat table"
            );
            self.refusals.stop_at_last(NO_ROW, why);
        }
    }

    /// Adds the record that balances the open run, unless its sum is zero.
    fn balance_run(&mut self) {
        let Some(run) = self.progress.run.take().filter(|run| run.sum != 0) else { return };
        let last = *self.drafts.get(run.last);
        let record_type = self.writer.types[usize::from(last.record_type)].balanced_by.expect("a run is balanced");
        let draft = self.add(record_type, last.parent, last.row, true);
        self.drafts.runs.insert(draft, run);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Moment {
    Start,
    End,
}
