//! What a run that reads a corrected reject file must know of the run that wrote it.

mod align;
mod placing;

use crate::format::Entry;
use crate::format::fixed::OddLines;
pub use placing::Placing;

/// What a reject file's reasons say.
#[derive(Clone, Default)]
pub struct Earlier {
    pub records: Known,
    /// Whether it holds all the records of one input, so that the file's own totals can be checked.
    pub is_whole: bool,
    /// The lines that were rejected for their length.
    pub odd_lines: OddLines,
}

/// How the records that were delivered are known.
#[derive(Clone, Default)]
pub enum Known {
    /// By their places: every record of the types that are listed at all, in order.
    Places(Vec<Entry>),
    /// As in reasons of format 1. For each parent that they name, in order: the fingerprint of its
    /// [`identity`](crate::format::Block::identity) if it was delivered, and `None` if it was rejected.
    Texts(Vec<Option<u64>>),
    /// None was, as an empty reasons file says.
    Undelivered,
    /// Not at all, since the reasons are missing.
    #[default]
    Nothing,
}
