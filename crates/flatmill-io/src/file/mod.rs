//! Local files: finding and unpacking inputs, and delivering outputs whole.

mod archive;
mod compression;
mod disk;
mod identity;
mod paths;
mod staged;
mod unnamed;
mod unpack;

pub use compression::{Compression, Compressor};
pub use identity::{Identity, identities};
pub(crate) use paths::{Wildcard, is_glob, resolve};
pub use paths::{is_stream, matches, same_file};
pub use staged::{Closed, Staged};
pub(crate) use staged::{HIDDEN_PREFIX, HIDDEN_SUFFIX};
pub use unpack::{Entry, unpack};
