//! The headings that a job looks for in a row.

use std::collections::HashSet;

use super::address::folded;
use crate::job::Column;
use crate::problem::show::Quoted;

/// It holds and takes headings in the form in which they are compared, which is [`folded`].
#[derive(Clone, Default)]
pub struct WantedHeadings {
    /// For each distinct column, the headings that it may have.
    columns: Vec<Vec<String>>,
    all: HashSet<String>,
}

impl WantedHeadings {
    /// Columns that are known by their numbers do not count.
    pub fn new<'a>(columns: impl Iterator<Item = &'a Column>) -> WantedHeadings {
        let mut columns: Vec<Vec<_>> = columns.map(|it| it.headings().iter().map(|it| folded(it)).collect()).collect();
        columns.retain(|headings| !headings.is_empty());
        columns.sort();
        columns.dedup();
        WantedHeadings { all: columns.iter().flatten().cloned().collect(), columns }
    }

    /// For each column, the headings that it may have.
    pub fn columns(&self) -> &[Vec<String>] {
        &self.columns
    }

    pub fn contains(&self, heading: &str) -> bool {
        self.all.contains(heading)
    }

    /// How many of the columns a row with these cells has.
    pub fn count_in(&self, cells: &HashSet<String>) -> usize {
        self.columns.iter().filter(|headings| headings.iter().any(|heading| cells.contains(heading))).count()
    }

    pub fn are_all_in(&self, cells: &HashSet<String>) -> bool {
        self.count_in(cells) == self.columns.len()
    }

    /// A cell of a later heading row as the `first` heading row has it, if the two are headings of one column.
    pub fn as_in_first_row(&self, cell: String, first: &[String]) -> String {
        if !self.contains(&cell) || first.contains(&cell) {
            return cell;
        }
        let mut others = self.columns.iter().filter(|headings| headings.contains(&cell)).flatten();
        others.find(|other| first.contains(other)).cloned().unwrap_or(cell)
    }
}

/// Whether a column is known by its headings, and a row with these [`folded`] cells has none of them.
pub fn is_lacking(column: &Column, cells: &HashSet<String>) -> bool {
    !column.headings().is_empty() && !column.headings().iter().any(|heading| cells.contains(&folded(heading)))
}

/// What follows "has" in the message for an input with two of the headings that one `column` lists.
pub fn rival_headings(one: &str, other: &str) -> String {
    let (one, other) = (Quoted(one.trim()), Quoted(other.trim()));
    format!(
        "both {one} and {other}, so the `column` that lists them is ambiguous; take one out of the list or the input"
    )
}
