//! The lists of `[[lookup]]`. A caller reads their rows, and the plan makes an index of them for each type of key.

mod index;
mod list;

pub use index::ListIndex;
pub use list::{ListRows, ReferenceList};
