//! One cell to one value, and one value to its spelling.

pub mod civil;
pub mod column;
pub mod date;
mod marks;
pub mod number;
pub mod overpunch;
mod pattern;
mod reader;
pub mod spell;
pub mod stored;
mod types;

pub use marks::SignMarks;
pub use pattern::{Pattern, Reach};
pub use reader::{CellReader, Syntax, Trim};
pub use types::{Type, Value};
