//! Batches as CSV, TSV, JSON and JSON Lines.
//!
//! Rows are rendered a column at a time. Each value gets a slot of fixed width in its row, and fills what it does not
//! need with *gaps*: bytes of [`GAP`](crate::vector::GAP), which UTF-8 never has. Removing the gaps leaves the text.
//!
//! | file | what it does |
//! |---|---|
//! | `options` | holds what a job says of a text output |
//! | `renderer` | renders all tables of an output, on any thread |
//! | `table` | renders one table, and knows what stands between its values |
//! | `column` | puts one column's values into their slots |
//! | `digits` | spells whole columns of numbers and dates |
//! | `escape` | finds and writes the texts that need quotes or escapes |
//! | `tile` | holds the slots of a few rows, and removes the gaps |
//! | `writer` | writes rendered rows to a file, in order |

mod column;
mod digits;
mod escape;
mod options;
mod renderer;
mod table;
#[cfg(test)]
mod tests;
mod tile;
mod writer;

pub use options::{TextFormat, TextOptions};
pub use renderer::TextRenderer;
pub use table::TextTable;
pub use writer::TextWriter;
