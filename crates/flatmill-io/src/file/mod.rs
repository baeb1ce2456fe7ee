//! Local files: finding and unpacking inputs, and delivering outputs whole.

mod archive;
mod compression;
mod paths;
mod staged;
mod unnamed;
mod unpack;

pub use compression::{Compression, Compressor};
pub(crate) use paths::resolve;
pub use paths::{matches, same_file};
pub use staged::Staged;
pub use unpack::{Entry, unpack};
