//! The flatmill engine. This crate is internal and may change in any release: depend on `flatmill`.

pub mod blocks;
pub mod cleanse;
pub mod encoding;
pub mod error;
pub mod expr;
pub mod file;
pub mod foreign;
pub mod format;
mod input_formats;
pub mod job;
pub mod layout;
pub mod lookup;
pub mod plan;
pub mod pool;
pub mod preprocess;
pub mod problem;
pub mod restrictions;
pub mod resubmit;
pub mod run;
pub mod sink;
pub mod unique;
pub mod url;
pub mod value;
pub mod vector;
pub mod write;
