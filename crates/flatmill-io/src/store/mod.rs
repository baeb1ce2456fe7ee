//! Where files are kept: one interface for disks and servers, so that intake and delivery are written once.

mod glob;
mod interface;
mod local;
mod location;
mod wildcard;

pub use glob::Glob;
pub(crate) use interface::join_with_slash;
pub use interface::{Found, Listed, Stamp, Store};
pub use location::Location;
pub use wildcard::Wildcard;

pub use crate::context::Context;
pub use crate::file::Staging;
