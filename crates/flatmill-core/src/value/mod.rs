//! One cell to one value, and one value to its spelling.

pub mod civil;
pub mod column;
pub mod date;
mod key_bytes;
mod marks;
pub mod number;
pub mod overpunch;
mod pattern;
mod reader;
pub mod spell;
pub mod stored;
mod types;

pub use key_bytes::KeyBytes;
pub(crate) use key_bytes::key_hasher;
pub use marks::SignMarks;
pub use pattern::{Pattern, Reach};
pub use reader::{CellReader, Syntax, Trim};
pub use types::{Type, Value};
