//! What differs from one reading of an input to the next, under the same job.

use std::sync::Arc;

use arrow_array::ArrayRef;

use super::correction::Correction;
use crate::problem::Problem;
use crate::sink::{Composer, Renderer};
use crate::unique::Claimant;

/// What holds for all blocks in one pass over an input.
#[derive(Clone, Default)]
pub struct Settings {
    /// A column of one row for each header field.
    pub headers: Vec<ArrayRef>,
    /// For each header field, whether it is a datetime that states its offset from UTC, if that can be told.
    pub header_offsets: Vec<Option<bool>>,
    /// The line of each header field.
    pub header_lines: Vec<u64>,
    /// Whether the first problems carry their lines.
    pub excerpts: bool,
    /// Whether repairs are listed, and not only counted.
    pub repairs: bool,
    /// Whether results have their [`crate::sink::Detail`].
    pub detailed: bool,
    pub corrections: Arc<[Correction]>,
    /// More discarded records than this stop the run.
    pub max_rejects: Option<u64>,
    /// The problem for which an earlier pass discarded the whole input.
    pub file_problem: Option<Problem>,
    /// Whether the input is a reject file that lacks some of its original's records, and so cannot meet its totals.
    pub is_partial: bool,
    /// What claims the keys of `unique`, if the job or the layout that it writes has any.
    pub claimant: Option<Claimant>,
    /// The record types whose rows the output has already.
    pub loaded: Vec<Arc<str>>,
    /// See [`Options::updates_rows`](crate::run::Options::updates_rows).
    pub updates_rows: bool,
    /// What will write the clean rows. It is asked for the values that it cannot write.
    pub renderer: Option<Arc<dyn Renderer>>,
    /// What will write them in the place of a renderer, if they are written in a layout.
    pub composer: Option<Arc<dyn Composer>>,
    /// Set if there is a reject sheet: what a person calls a record's place in the input, "line" or "row".
    pub sheet_unit: Option<&'static str>,
}
