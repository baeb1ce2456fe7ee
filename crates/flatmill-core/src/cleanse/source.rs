//! What the names in an expression, and the columns of an output, stand for.

use crate::expr::Expr;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Field(usize),
    /// A column of the group with `rows = true`, and a row's number in that group.
    Member(usize),
    Number,
    /// How many repetitions of that group were found, in a format that has only those that are there.
    Found,
    /// A repetition's number, to the fields inside it.
    Constant(u32),
    /// Something of the open ancestor, or the merged child, of that type.
    Ancestor(u16, Box<Source>),
    Merged(u16, Box<Source>),
    Header(usize),
    File,
    Line,
    Index,
}

/// An expression, and the source of each of its inputs.
pub struct Bound {
    pub expr: Expr,
    pub inputs: Vec<Source>,
    /// Whether it has a value for each repetition of a group with `rows = true`.
    pub per_row: bool,
    /// The job's key for it.
    pub key: &'static str,
}
