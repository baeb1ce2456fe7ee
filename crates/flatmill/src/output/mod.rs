//! The clean path: what goes where, in which format.

mod delivery;
mod file;
mod format;
mod lake;
mod layout;
mod manifest;
mod older;
mod settings;
mod side_by_side;
mod source;
mod staged;
#[cfg(test)]
mod tests;

pub(crate) use delivery::Delivery;
pub(crate) use lake::lake_of;
pub(crate) use manifest::{has_manifest, is_manifest};
pub(crate) use older::TextContent;
pub(crate) use settings::{Output, table_names};
