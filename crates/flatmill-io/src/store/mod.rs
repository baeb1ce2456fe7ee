//! Where files are kept: one interface for disks and servers, so that intake and delivery are written once.

mod glob;
mod interface;
mod local;
mod location;

pub use glob::{Glob, Wildcard};
pub use interface::{Found, Stamp, Store};
pub use location::Location;

pub use crate::context::Context;
pub use crate::file::Staging;
