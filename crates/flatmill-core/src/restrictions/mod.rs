//! What values a field allows, and how a value that it does not allow is repaired.

mod apply;
mod check;

pub use apply::{Observer, Restrictions};
pub use check::{FirstProblem, restrictions_of};
