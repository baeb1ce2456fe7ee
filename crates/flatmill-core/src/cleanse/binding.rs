//! What the names in an expression, and the columns of an output, stand for.

use crate::expr::Expr;

/// Where a column of one record type comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ColumnSource {
    /// The field with this index.
    Field(usize),
    /// The column with this index of the group with `rows = true`.
    RowColumn(usize),
    /// A row's number in that group.
    RowNumber,
    /// How many repetitions of that group were found, in a format that leaves out the absent ones.
    RepetitionsFound,
    /// The same number in every row. This is what a group's name stands for inside one of its repetitions.
    Constant(u32),
    /// A column of the open ancestor of that type.
    Ancestor(u16, Box<ColumnSource>),
    /// A column of the merged child of that type.
    Merged(u16, Box<ColumnSource>),
    /// The header field with this index.
    Header(usize),
    /// `_text`: the record as it stands in the input.
    Text,
    File,
    Line,
    Index,
    /// What only a writer counts.
    Counter(Counter),
}

/// A number that a record gets as it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Counter {
    /// `_number`: its place among the file's records of its type, from 1.
    Number,
    /// `_number_in_parent`: the same among those of its parent.
    NumberInParent,
    /// `_children`: how many records stand right under it, apart from a trailer.
    Children,
}

/// One record's number for each [`Counter`], in their order.
pub type Counters = [u64; 3];

impl ColumnSource {
    /// Whether it says where a record is, and not what it holds.
    pub fn is_place(&self) -> bool {
        match self {
            ColumnSource::Ancestor(_, source) | ColumnSource::Merged(_, source) => source.is_place(),
            source => matches!(source, ColumnSource::File | ColumnSource::Line | ColumnSource::Index),
        }
    }

    /// The index of the field of its own record that it is, if it is one.
    pub fn own_field(&self) -> Option<usize> {
        if let &ColumnSource::Field(field) = self { Some(field) } else { None }
    }
}

/// An expression, and the source of each of its inputs.
pub struct BoundExpr {
    pub expr: Expr,
    pub inputs: Vec<ColumnSource>,
    /// Whether it has a value for each repetition of a group with `rows = true`, and not one for each record.
    pub per_row: bool,
    /// The job's key for it, which messages name.
    pub key: &'static str,
}
