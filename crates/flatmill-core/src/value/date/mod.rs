//! Dates and times read and written by Java date patterns.

mod check;
mod locale;
mod names;
mod parts;
mod pattern;
mod quick;
mod reader;
mod scan;
#[cfg(test)]
mod tests;
mod writer;

pub use locale::Locale;
pub use quick::QuickDate;
pub use reader::{DateReader, InvalidDate, PatternError};
pub use writer::DateWriter;
