//! Local files: the disks as a store, unpacking inputs, and delivering outputs whole.

mod access;
mod archive;
mod compression;
mod disk;
mod identity;
mod local;
mod paths;
mod staged;
mod unnamed;
mod unpack;

pub use access::Access;
pub use compression::{Compression, Compressor};
pub use identity::{Identity, identities, standard_identities};
pub(crate) use local::Local;
pub use local::state_changed;
pub(crate) use paths::resolve;
pub use paths::same_file;
pub use staged::Staged;
pub(crate) use staged::{HIDDEN_PREFIX, HIDDEN_SUFFIX, is_temporary};
pub use unpack::{Entry, unpack};
