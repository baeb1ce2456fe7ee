//! One cell to one value, and one value to its spelling.

pub mod civil;
pub mod date;
pub mod spell;
mod types;

pub use types::{Type, Value};
