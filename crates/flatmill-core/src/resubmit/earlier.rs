//! What a run that reads a corrected reject file must know of the run that wrote it.

use crate::blocks::ListedRecord;
use crate::format::lines::OddLines;
use crate::unique::ClaimedKey;

/// What a reject file's reasons say.
#[derive(Clone, Default)]
pub struct EarlierRun {
    pub records: KnownRecords,
    /// Whether it holds all the records of one input, so that the file's own totals can be checked.
    pub is_whole: bool,
    /// The lines that were rejected for their length.
    pub odd_lines: OddLines,
    /// The keys of its records that a delivered record has too.
    pub claimed: Vec<ClaimedKey>,
}

/// How the records that were delivered are known.
#[derive(Clone, Default)]
pub enum KnownRecords {
    /// By their places: every record of the types that are listed at all, in order.
    Places(Vec<ListedRecord>),
    /// As in reasons of format 1. For each parent that they name, in order: the fingerprint of its
    /// [`identity`](crate::blocks::Copier::identity) if it was delivered, and `None` if it was rejected.
    Texts(Vec<Option<u64>>),
    /// No record was delivered, as an empty reasons file says.
    Undelivered,
    /// They are not known at all, since the reasons file is missing.
    #[default]
    Nothing,
}
