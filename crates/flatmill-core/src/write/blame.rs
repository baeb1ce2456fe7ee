//! Finds the rows that are to blame for a fault, or else stops the run.

use super::draft::{Drafts, NO_PARENT};
use super::fault::{DraftRepair, Fault};
use super::field_id::FieldId;
use super::refusals::Refusals;
use super::sources::Sources;
use super::table::{NO_ROW, Table};
use super::writer::Writer;
use crate::problem::{Kind, Repair, Secrecy};
use crate::sink::RowProblem;
use std::collections::HashMap;

/// Finds the rows that faults and repairs belong to.
pub(super) struct Blamer<'a> {
    pub writer: &'a Writer,
    pub sources: &'a Sources,
    pub table: &'a Table<'a>,
    pub drafts: &'a Drafts,
    /// The row that gives the values of headers.
    pub first_row: u32,
}

impl Blamer<'_> {
    fn row(&self, draft: u32, field: Option<FieldId>) -> u32 {
        match draft {
            NO_PARENT => self.first_row,
            _ => self.drafts.row_for(draft, field.and_then(|id| self.writer.field(id).repetition)),
        }
    }

    /// The column from which a field has its value or, failing that, the one that its `write` uses.
    fn column(&self, id: FieldId, row: u32) -> Option<usize> {
        let own = self.table.column_for(self.sources, id, row);
        let through_write = || {
            self.writer.field(id).takes_given.iter().find_map(|&other| self.table.column_for(self.sources, other, row))
        };
        own.or_else(through_write).or_else(|| self.table.columns_for(self.sources, id, row).next())
    }

    /// A fault's value and words, masked and in the job's own wording.
    fn shown(&self, fault: &Fault) -> (Option<String>, String) {
        let field = fault.field.map(|id| self.writer.field(id));
        let secrecy = match field {
            Some(field) if fault.value.is_some() => field.secrecy,
            // What an expression fails on may come from any field.
            _ if self.writer.plan.cleanser.has_sensitive_fields && fault.kind == Kind::ProcessingError => {
                Secrecy::Hidden
            }
            _ => field.map_or(Secrecy::Open, |field| field.secrecy),
        };
        let value = fault.value.as_deref().map(|value| secrecy.mask(value).into_owned());
        let own = field.and_then(|field| field.label.own_words(fault.kind, value.as_deref().unwrap_or_default()));
        let words = own.map_or_else(|| secrecy.mask_words(&fault.words, fault.value.as_deref()), |own| own.to_string());
        (value, words)
    }

    pub(super) fn blame<'f>(&self, faults: impl Iterator<Item = &'f Fault>, refusals: &mut Refusals) {
        // The problems of the made drafts that all rows under them share.
        let mut inherited = HashMap::<u32, Vec<RowProblem>>::new();
        for fault in faults {
            let row = fault.row.unwrap_or_else(|| self.row(fault.draft, fault.field));
            let column =
                fault.field.filter(|&id| self.writer.field(id).total.is_none()).and_then(|id| self.column(id, row));
            let draft = self.drafts.all.get(fault.draft as usize);
            let (value, own_words) = self.shown(fault);
            let named = match (fault.field, draft) {
                (Some(id), _) => format!("`{}`: {own_words}", self.writer.field(id).full_name),
                (None, Some(draft)) if draft.is_made => {
                    format!("`{}`: {own_words}", self.writer.rules(draft.record_type.into()).name)
                }
                (None, _) => own_words.clone(),
            };
            let words = if column.is_some() { own_words } else { named.clone() };
            let problem = |row: u32| RowProblem {
                row: row as usize,
                column,
                value: value.clone(),
                kind: fault.kind,
                words: words.clone(),
            };
            let Some(draft) = draft else {
                refusals.stop(NO_ROW, named);
                continue;
            };
            let own = &self.writer.tree().types[usize::from(draft.record_type)];
            let is_summary = own.trailer || self.drafts.runs.contains_key(&fault.draft);
            let is_of_total = fault.field.is_some_and(|id| self.writer.field(id).waits);
            let given = self
                .drafts
                .upwards(fault.draft)
                .find(|&it| !self.drafts.get(it).is_made && self.drafts.get(it).row == draft.row);
            match given {
                _ if self.drafts.is_carried(fault.draft) || (is_summary && draft.is_made && column.is_none()) => {
                    refusals.stop_at_last(row, named);
                }
                // The rows of one record are rejected together, unless the fault is in one repetition.
                Some(given) if row == draft.row || row == NO_ROW => {
                    refusals.add(self.drafts.rows_of(given).map(problem))
                }
                Some(_) => refusals.add([problem(row)]),
                None if is_of_total => refusals.stop_at_last(row, named),
                None => {
                    let scope = if own.has_children && !own.merge { fault.draft } else { draft.parent };
                    match column.is_some() && scope != NO_PARENT {
                        true => inherited.entry(scope).or_default().push(problem(row)),
                        false => refusals.stop(NO_ROW, named),
                    }
                }
            }
        }
        self.blame_descendants(&inherited, refusals);
    }

    fn blame_descendants(&self, inherited: &HashMap<u32, Vec<RowProblem>>, refusals: &mut Refusals) {
        let mut unblamed: HashMap<_, _> = inherited.iter().collect();
        let given =
            (0..self.drafts.all.len() as u32).filter(|&it| !inherited.is_empty() && !self.drafts.get(it).is_made);
        for draft in given {
            for (scope, problems) in self.drafts.upwards(draft).filter_map(|it| inherited.get_key_value(&it)) {
                unblamed.remove(scope);
                for row in self.drafts.rows_of(draft) {
                    refusals.add(problems.iter().map(|it| RowProblem { row: row as usize, ..it.clone() }));
                }
            }
        }
        refusals.add(unblamed.into_values().flatten().cloned());
    }

    /// A repair with the place of its row, or line 0 if it has none. Those of carried drafts have been told before.
    pub(super) fn repair(&self, repair: &DraftRepair) -> Option<Repair> {
        let row = self.row(repair.draft, Some(repair.field));
        let (file, line) = self.table.place(row).unwrap_or_else(|| ("".into(), 0));
        // A hidden field's `write` may take its value from another, which is the one that the table's author knows.
        let mut named = [repair.field].into_iter().chain(self.writer.field(repair.field).takes_given.iter().copied());
        let given = named.find(|&id| self.table.column_for(self.sources, id, row).is_some()).unwrap_or(repair.field);
        let secrecy = self.writer.field(repair.field).secrecy;
        let unmasked = (!self.drafts.is_carried(repair.draft)).then(|| Repair {
            file,
            line,
            record: self.writer.rules(repair.field.record_type).name.clone(),
            field: self.writer.field(given).label.clone(),
            error: repair.kind,
            value: repair.old.as_deref().map(Box::from),
            repaired: repair.new.as_str().into(),
            index: None,
            excerpt: None,
        });
        unmasked.map(|repair| repair.masked(secrecy))
    }
}
