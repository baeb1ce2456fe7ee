//! What planning a job needs of an input format.

use std::sync::Arc;

use super::interface::Format;
use super::lines::{Lines, plan_lines};
use crate::blocks::{Nesting, RecordTree};
use crate::job::{Checked, Job};
use crate::layout::{Addressing, Layout};

/// An input format, before it has a job. Its methods are called in this order.
pub trait FormatDefinition: Sync {
    /// Refuses a job that does not suit the format. Keys that do not apply to it are refused without its help.
    fn check(&self, _job: &Job) -> Checked<()> {
        Ok(())
    }

    /// How an input falls into lines. Pre-processing and headers go by this even where records are no lines.
    fn lines(&self, job: &Job) -> Checked<Lines> {
        plan_lines(job)
    }

    fn nesting(&self) -> Nesting {
        Nesting::ByOrder
    }

    /// Which keys say where a field is.
    fn addressing(&self, job: &Job) -> Addressing;

    /// Sets the format up for the job.
    fn plan(&self, request: FormatRequest<'_>) -> Checked<Arc<dyn Format>>;
}

pub struct FormatRequest<'a> {
    pub job: &'a Job,
    /// One for each record type.
    pub layouts: &'a [Layout<'a>],
    /// A format that has envelopes marks the record types that open them.
    pub tree: &'a mut RecordTree,
    /// How the input falls into lines once it is pre-processed.
    pub lines: Lines,
    /// Whether the inputs are reject files that an earlier run wrote.
    pub is_reject_file: bool,
}
