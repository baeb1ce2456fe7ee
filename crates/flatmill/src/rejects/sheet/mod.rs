//! Reject sheets: tables that show a run's rejects to the people who sent them.
//!
//! A sheet names its reject files, and has only the columns that its rows need. Both are known only at the run's end, so
//! the rows wait in a spool until the reject files are published.

mod collector;
mod csv;
mod draft;
mod places;
mod publish;
mod table;

pub(crate) use collector::Sheets;
pub(crate) use table::is_sheet;
