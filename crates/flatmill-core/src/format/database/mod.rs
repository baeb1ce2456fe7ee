//! The rows of a query. They come as Arrow batches, and their rejects are JSON Lines.

mod plan;
mod reject_keys;
mod reject_lines;

pub use plan::Definition;
