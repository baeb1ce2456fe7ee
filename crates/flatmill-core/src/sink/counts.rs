//! What became of a block's records, in numbers.

/// Each number means what the one of the same name in a [`Report`](super::Report) does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub read: u64,
    pub clean: u64,
    pub discarded: u64,
    pub filtered: u64,
    pub rejected: u64,
    pub repaired: u64,
    pub padded: u64,
}
