//! What values a field allows, and how a value that it does not allow is repaired.

mod apply;
mod check;
mod checksum;

pub use apply::{Observer, Restrictions};
pub use check::{FirstProblem, list_index, restrictions_of};
pub use checksum::is_plain_and_valid;
