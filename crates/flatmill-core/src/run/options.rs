//! How a caller wants one input to be read.

use std::sync::Arc;

use crate::cleanse::Correction;
use crate::plan::Plan;
use crate::pool::Pool;
use crate::resubmit::EarlierRun;
use crate::sink::{Composer, Renderer, Reshape};
use crate::unique::Claims;

/// Small enough that a block, its columns and its text stay in a core's own cache.
pub(crate) const BLOCK_BYTES: usize = 256 << 10;
/// A bound on a block of very short lines, whose columns and problems would dwarf its bytes.
pub(crate) const BLOCK_RECORDS: usize = 8 << 10;

#[derive(Clone)]
pub struct Options {
    pub pool: Pool,
    pub renderer: Option<Arc<dyn Renderer>>,
    pub composer: Option<Arc<dyn Composer>>,
    pub reshape: Option<Reshape>,
    /// Whether the first problems carry their lines.
    pub excerpts: bool,
    /// Whether repairs are listed, and not only counted.
    pub repairs: bool,
    /// Whether results have the rows of a reject sheet.
    pub sheet: bool,
    /// How many records the run has discarded before this input.
    pub discarded: u64,
    /// The keys of `unique` that the run's clean records have.
    pub claims: Arc<Claims>,
    /// If the input is a reject file: what its reasons say.
    pub earlier: Arc<EarlierRun>,
    /// The record types whose rows from this input the output has already.
    pub loaded: Vec<Arc<str>>,
    /// Whether the output updates rows by their key, so that a record which an earlier run kept gives its row again.
    pub updates_rows: bool,
    /// Whether results say where they came from, and each record's first problems carry its line.
    pub detailed: bool,
    /// What is read in place of some of the input's cells and lines.
    pub corrections: Arc<[Correction]>,
    /// Whether the input is only the start of a file, and fails where that ends. Nothing then waits for the file's end.
    pub partial: bool,
    pub block_bytes: usize,
    pub block_records: usize,
}

impl Options {
    /// Whether the job of `plan`, or the layout that it writes, has a `unique`.
    pub fn has_unique_keys(&self, plan: &Plan) -> bool {
        plan.cleanser.has_unique_keys() || self.composer.as_ref().is_some_and(|composer| composer.has_unique_keys())
    }

    pub fn new(pool: Pool) -> Options {
        Options {
            pool,
            renderer: None,
            composer: None,
            reshape: None,
            excerpts: false,
            repairs: false,
            sheet: false,
            discarded: 0,
            claims: Arc::default(),
            earlier: Arc::default(),
            loaded: Vec::new(),
            updates_rows: false,
            detailed: false,
            corrections: Arc::default(),
            partial: false,
            block_bytes: BLOCK_BYTES,
            block_records: BLOCK_RECORDS,
        }
    }
}
