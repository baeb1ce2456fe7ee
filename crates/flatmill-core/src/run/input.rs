//! What a reading needs of its input, which is either bytes or Arrow batches.

use std::sync::Arc;

use crate::blocks::{BlockSize, BlockSource};
use crate::cleanse::{Correction, PickedHeaders, Settings};
use crate::error::Result;
use crate::format::lines::OddLines;
use crate::plan::HeaderPlan;

/// An input that can be gone through several times, and gives its blocks each time.
pub trait Input: BlockSource {
    /// Reads the input's header values. `is_partial` says that the input is only the start of a file.
    fn pick_headers(&mut self, headers: &HeaderPlan, settings: &Settings, is_partial: bool) -> Result<PickedHeaders>;

    /// Goes back to the first record.
    fn start_pass(&mut self, pass: PassStart<'_>) -> Result<()>;
}

pub struct PassStart<'a> {
    /// Whether another pass will follow, so that what is read in this one must be kept.
    pub is_rehearsal: bool,
    pub size: BlockSize,
    /// If the input is a reject file: which of its lines were rejected for their length.
    pub odd_lines: &'a OddLines,
    pub corrections: &'a Arc<[Correction]>,
}
