//! Stops a run under `extra_columns = "stop"`, where an input has a column that the job does not name.
//!
//! A column with a heading is noticed before any row is read. One with no heading counts only once it has a value.

use std::collections::HashSet;
use std::sync::Arc;

use crate::blocks::{Block, Record, RecordTree, choose_type};
use crate::error::{Error, Result};
use crate::job::{Column, ExtraColumns, Job};
use crate::layout::{Layout, folded};
use crate::problem::show::{Escaped, Quoted};

pub struct ExtraColumnStop {
    /// The headings of ignored fields, as they are compared.
    ignored_headings: HashSet<String>,
    /// The columns that ignored fields name by number, as indexes from 0.
    ignored_indexes: HashSet<usize>,
    tree: RecordTree,
    /// For each record type, whether its rows may hold anything, since the job skips them or gives them no fields.
    takes_any_row: Vec<bool>,
}

impl ExtraColumnStop {
    /// `None` for a job that passes over such columns.
    pub(super) fn of(job: &Job, layouts: &[Layout<'_>], tree: &RecordTree) -> Option<Arc<ExtraColumnStop>> {
        if job.input.extra_columns() != ExtraColumns::Stop {
            return None;
        }
        let ignored = || layouts.iter().flat_map(|layout| &layout.ignored_columns);
        let headings = ignored().flat_map(Column::headings).map(|heading| folded(heading));
        let types = layouts.iter().zip(&tree.types);
        Some(Arc::new(ExtraColumnStop {
            ignored_headings: headings.filter(|heading| !heading.is_empty()).collect(),
            ignored_indexes: ignored().filter_map(Column::number).map(|number| number as usize - 1).collect(),
            tree: tree.clone(),
            takes_any_row: types.map(|(layout, own)| own.ignore || layout.is_open_ended()).collect(),
        }))
    }

    /// The columns that ignored fields name by number, as indexes from 0.
    pub fn ignored_indexes(&self) -> &HashSet<usize> {
        &self.ignored_indexes
    }

    pub(super) fn ignores(&self, heading: &str) -> bool {
        self.ignored_headings.contains(&folded(heading))
    }

    /// The indexes of all the columns that the job names, of which it reads or tests those in `read`.
    /// Refuses headings over any others.
    pub(super) fn named_columns(
        &self,
        headings: &[impl AsRef<str>],
        read: impl Iterator<Item = usize>,
    ) -> Result<HashSet<usize>, String> {
        let headings = || headings.iter().map(|heading| heading.as_ref().trim()).enumerate();
        let ignored = headings().filter(|(_, heading)| self.ignores(heading)).map(|(index, _)| index);
        let named: HashSet<_> = read.chain(ignored).chain(self.ignored_indexes.iter().copied()).collect();
        let extra: Vec<_> = headings().filter(|(index, it)| !it.is_empty() && !named.contains(index)).collect();
        if extra.is_empty() { Ok(named) } else { Err(unnamed_headings(extra.iter().map(|(_, heading)| *heading))) }
    }

    /// Stops at the block's first row for which `extra_value` gives the index of a column.
    pub(super) fn check_rows(
        &self,
        block: &Block,
        mut extra_value: impl FnMut(&Record) -> Option<usize>,
    ) -> Result<()> {
        let mut passes_when = block.when_tester();
        for record in &block.records {
            let Some(index) = extra_value(record) else { continue };
            // A row that no type takes has a problem of its own.
            let chosen = choose_type(&self.tree, |_| Some(0), |record_type| passes_when(record, record_type));
            if chosen.is_ok_and(|chosen| !self.takes_any_row[chosen.record_type]) {
                let name = Escaped(&block.origin.name);
                return Err(Error::stopped(format!("{name}, line {}: {}", record.line, unnamed_value(index))));
            }
        }
        Ok(())
    }
}

/// The message for columns with these headings.
pub(super) fn unnamed_headings<'a>(headings: impl Iterator<Item = &'a str>) -> String {
    let headings: Vec<_> = headings.map(|heading| Quoted(heading).to_string()).collect();
    let (noun, object) = if headings.len() == 1 { ("column", "it") } else { ("columns", "each") };
    let advice = format!("give {object} a field, with `ignore = true` to pass over it");
    unnamed(&format!("the {noun} {}", headings.join(", ")), &advice)
}

/// The message for anything that an input has and the job does not name.
pub(super) fn unnamed(what: &str, advice: &str) -> String {
    format!("no field names {what}, and `extra_columns` is \"stop\"; {advice}")
}

/// The message for a value in the column with this index from 0, which has no heading.
pub fn unnamed_value(index: usize) -> String {
    let number = index + 1;
    format!(
        "column {number} has a value but no heading, no field names it, and `extra_columns` is \"stop\"; to pass over \
         it, add the field {{ column = {number}, ignore = true }}"
    )
}
