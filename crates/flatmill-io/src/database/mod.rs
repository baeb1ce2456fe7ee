//! What every database output can do, and the two tables in which it remembers earlier runs.
//!
//! Both tables are written in the same transaction as the run's rows.

mod interface;
mod loaded_files;
mod receipts;

pub use interface::{Database, Upserted};
pub(crate) use loaded_files::LOADED_FILES_TABLE;
pub(crate) use receipts::RECEIPTS_TABLE;
