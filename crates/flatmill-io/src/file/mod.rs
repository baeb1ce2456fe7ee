//! Local files: telling them apart, unpacking inputs, and delivering outputs whole.

mod access;
mod archive;
mod change_time;
mod compression;
mod disk;
mod encrypting;
mod entry;
mod identity;
mod packing;
mod paths;
mod staged;
mod staging;
mod unnamed;
mod unpack;

pub use access::Access;
pub use change_time::state_changed;
pub use compression::{Compression, Compressor};
pub use encrypting::encrypting;
pub use entry::Entry;
pub use identity::{Identity, identities, standard_identities};
pub use packing::Packing;
pub use paths::same_file;
pub(crate) use paths::{folded, is_stream, resolve};
pub(crate) use staged::{HIDDEN_PREFIX, HIDDEN_SUFFIX};
pub use staged::{Staged, is_temporary};
pub use staging::Staging;
pub use unpack::unpack;
