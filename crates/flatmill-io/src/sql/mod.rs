//! What is the same for every database.

mod dialect;
mod mismatches;
mod names;
mod refusals;

pub(crate) use dialect::{Dialect, clash};
pub(crate) use mismatches::Mismatches;
pub(crate) use names::*;
pub(crate) use refusals::*;
