//! SQLite as an output and an input.

mod column_names;
mod connection;
mod failure;
mod insert;
mod new_database;
mod query;
mod replace;
mod sink;
mod table;
#[cfg(test)]
mod tests;

pub use query::query;
pub use sink::{Options, SqliteSink};
