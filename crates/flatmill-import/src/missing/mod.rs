//! The codes that a SAS or Stata program turns into missing values.
//!
//! A field's `null` compares texts, but these programs compare numbers: 9 is also `09` and `9.0`, and a range has no
//! list. So a variable with codes is read into a hidden field, and is computed from that.

mod assignment;
mod codes;
mod comparison;
mod condition;
mod names;
mod selection;

pub(crate) use assignment::LazyGuard;
pub(crate) use codes::{Language, MOST_STATEMENTS, MissingCodes, UNREAD_COMMENT, untranslated};
pub(crate) use comparison::{Comparison, Constant, Test};
pub(crate) use selection::UNKNOWN_LINES;
