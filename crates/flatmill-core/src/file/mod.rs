//! Files that are read in any order wherever they are kept, temporary files, and the names of encrypted ones.

mod pgp_names;
mod shared;
mod spool;

pub use pgp_names::{PGP_EXTENSIONS, has_armour_extension, has_pgp_extension, without_pgp_extension};
pub use shared::{ReadAt, SharedFile};
pub use spool::Spool;
