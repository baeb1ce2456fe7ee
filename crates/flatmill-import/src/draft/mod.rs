//! The job that an importer fills in, and that is then printed and checked.

mod finish;
mod job;
mod print;
mod table;
#[cfg(test)]
mod tests;

pub use finish::Imported;
pub use job::Draft;
pub use print::{TALL, quoted};
pub use table::{Table, Value};
