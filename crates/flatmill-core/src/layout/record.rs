//! The layout of one record type.

use std::collections::HashMap;
use std::rc::Rc;

use super::field::{Group, LayoutField};
use super::line::{LineLayout, OptionalRoom};
use super::when::WhenTest;
use crate::job::Column;

/// A record type, or all of a job's headers together, as a plain list of fields.
#[derive(Default)]
pub struct Layout<'a> {
    /// The fields that are not ignored, with one for each repetition.
    pub fields: Vec<LayoutField<'a>>,
    /// What each name stands for. The names inside a group start with that group's [`Group::scope`].
    pub names: HashMap<String, Named>,
    /// The columns of the record's table, with their names.
    pub columns: Vec<(String, Named)>,
    /// Each repetition of the group with `rows = true`.
    pub row_groups: Vec<Rc<Group<'a>>>,
    /// For each column of that group, the index of its field in each repetition.
    pub row_columns: Vec<Vec<usize>>,
    /// The repetitions that take no room when they are absent, each before those inside it.
    pub optional: Vec<OptionalRoom>,
    /// The tests that mark a record as one of this type.
    pub when: Vec<WhenTest>,
    /// The columns that ignored fields name.
    pub ignored_columns: Vec<Column>,
    /// The elements that ignored fields name, each with its component if the job gives one.
    pub ignored_elements: Vec<(u32, Option<u32>)>,
    /// The record's `length`. With `exact_length`, a record whose length does not vary has one in any case.
    pub stated_length: Option<u32>,
    /// The record's `exact_length`.
    pub is_exact: bool,
    /// The last position or column that a field takes. A field that takes the rest of the line counts with its start.
    pub extent: u32,
    /// Whether the last field takes the rest of the line.
    pub takes_rest: bool,
    /// How many fields have a cell, ignored ones too.
    pub cell_count: usize,
}

/// What a name in a layout stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Named {
    /// The field with this index.
    Field(usize),
    /// The column with this index of the group with `rows = true`.
    RowColumn(usize),
    /// A row's number in that group.
    RowNumber,
}

impl Layout<'_> {
    /// The index of the field that has this name.
    pub fn field_named(&self, name: &str) -> Option<usize> {
        if let Some(&Named::Field(index)) = self.names.get(name) { Some(index) } else { None }
    }

    /// The record's length: its `length`, or else as far as its fields go.
    pub fn length(&self) -> u32 {
        self.stated_length.unwrap_or(self.extent)
    }

    /// Whether the job sets no end to the record. A type that has no cells and no `length` takes any line.
    pub fn is_open_ended(&self) -> bool {
        self.takes_rest || (self.cell_count == 0 && self.stated_length.is_none())
    }

    /// The same layout in the compact form in which lines are cut and written, where its fields have positions.
    pub fn of_line(&self) -> LineLayout {
        LineLayout {
            length: self.length(),
            is_stated: self.stated_length.is_some(),
            is_exact: self.is_exact,
            open_ended: self.is_open_ended(),
            optional: self.optional.clone(),
            ..LineLayout::of_fields(self.fields.iter())
        }
    }
}
