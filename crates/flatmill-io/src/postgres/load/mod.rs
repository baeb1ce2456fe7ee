//! Gets a run's encoded rows into their tables, and finds the input's line of a row that the server refuses.

mod blame;
mod copy;
mod journal;
mod loader;
mod staging;
mod table;

pub(super) use blame::{RefusedRow, find_refused_row};
pub(super) use loader::Loader;
pub(super) use table::LoadedTable;
