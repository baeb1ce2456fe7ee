//! Whether an input can be read in parts, each with no knowledge of the others.

use crate::cleanse::{Cleanser, Document};
use crate::job::{InputFormat, Job};
use crate::preprocess::Rules;

/// Whether a line's fate and values depend on nothing but the line.
pub fn is_by_line(job: &Job, preprocess: &Rules, cleanser: &Cleanser) -> bool {
    job.input.format == InputFormat::Fixed
        && preprocess.is_empty()
        && job.header.is_empty()
        && job.total.is_empty()
        && job.cleanse.max_rejects.is_none()
        && job.record.iter().all(|record| record.parent.is_empty() && !record.trailer)
        && cleanser.document == Document::Record
        && !cleanser.numbers_records
}
