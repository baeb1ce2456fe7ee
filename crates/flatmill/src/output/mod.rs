//! The clean path: what goes where, in which format.

mod database;
mod delivery;
mod file;
mod format;
mod layout;
mod settings;
mod source;
#[cfg(test)]
mod tests;

pub(crate) use delivery::{Delivery, TextContent};
pub(crate) use settings::{Output, table_names};
