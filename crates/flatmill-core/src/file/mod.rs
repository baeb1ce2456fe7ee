//! Bytes that are read in any order, wherever they are kept, and temporary files that give nothing away.

mod shared;
mod spool;

pub use shared::{ReadAt, SharedFile};
pub use spool::Spool;
