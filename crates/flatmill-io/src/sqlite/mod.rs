//! SQLite as an output and an input.

mod column_names;
mod connection;
mod failure;
mod insert;
mod new_database;
mod null_check;
mod query;
mod replace;
mod sink;
mod table;
#[cfg(test)]
mod tests;
mod update;
mod upsert;

pub use query::query;
pub use sink::{Options, SqliteSink};
