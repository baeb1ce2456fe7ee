//! Whether an input can be read in parts, each with no knowledge of the others.

use super::limit::FileLimits;
use crate::cleanse::{Cleanser, Document};
use crate::format::Format;
use crate::format::lines::Lines;
use crate::job::Job;
use crate::preprocess::Rules;

/// How the input falls into lines, if a line can be found from any byte, and its fate and values depend on it alone.
pub(super) fn lines_to_split(job: &Job, format: &dyn Format, preprocess: &Rules, cleanser: &Cleanser) -> Option<Lines> {
    let is_by_line = preprocess.is_empty()
        && !job.pgp.opens_inputs()
        && job.header.is_empty()
        && cleanser.totals.is_empty()
        && job.cleanse.max_rejects.is_none()
        && !FileLimits::are_set(job)
        && !cleanser.has_unique_keys()
        && job.record.iter().all(|record| record.parent.is_empty() && !record.trailer)
        && cleanser.document == Document::Record
        && !cleanser.numbers_records;
    format.independent_lines().filter(|lines| is_by_line && lines.can_split()).cloned()
}
