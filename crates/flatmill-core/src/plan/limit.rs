//! `max_rejects`, and the limits for each input.

use std::str::FromStr;

use super::mode::Mode;
use crate::cleanse::too_many;
use crate::error::{Error, Result};
use crate::job::{At, Checked, Job};
use crate::problem::show::{Escaped, Quoted, counted};
use crate::sink::Report;
use crate::value::number::NumberSyntax;

/// How many records may be discarded in one run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MaxRejects {
    /// The default where a layout is written: none may be, and the run goes on to its end to show them all.
    NoneForLayout,
    Count(u64),
    /// In millionths of the records read, and as it was written. Only a finished run can be judged by it.
    Share(u128, String),
}

impl FromStr for MaxRejects {
    type Err = String;

    fn from_str(text: &str) -> Result<MaxRejects, String> {
        let limit = match text.trim().strip_suffix('%') {
            Some(percent) => match NumberSyntax::PLAIN.decimal(percent.trim(), 7, 4) {
                Ok(share @ 0..=1_000_000) => Some(MaxRejects::Share(share as u128, text.into())),
                _ => None,
            },
            None => text.trim().parse().ok().map(MaxRejects::Count),
        };
        limit.ok_or_else(|| format!("`max_rejects` is a count, or a share such as \"5%\", not {}", Quoted(text)))
    }
}

impl MaxRejects {
    pub(super) fn of(job: &Job) -> Checked<Option<MaxRejects>> {
        let limit = job.cleanse.max_rejects.as_ref().map(|text| text.parse()).transpose();
        let limit = limit.map_err(|why: String| At::table("cleanse").key("max_rejects").refusal(why))?;
        Ok(limit.or(job.output.layout.is_some().then_some(MaxRejects::NoneForLayout)))
    }

    /// Stops a run that has read all its inputs, if it discarded too many.
    pub fn judge(&self, report: &Report) -> Result<()> {
        match self {
            MaxRejects::NoneForLayout if report.discarded > 0 => Err(Error::stopped(format!(
                "nothing was written, since {} of {} cannot be; correct the table, or let the others go on with `--max-rejects`",
                report.discarded,
                counted(report.read, "row")
            ))),
            MaxRejects::Share(share, text) if is_above(report.discarded, *share, report.read) => {
                let (discarded, read) = (report.discarded, counted(report.read, "record"));
                Err(Error::stopped(format!(
                    "stopped by `max_rejects`: {discarded} of {read} discarded, and the limit is {text}"
                )))
            }
            // Workers count discarded records as they go, but not the discarded rows of a job that has only headers.
            &MaxRejects::Count(most) if report.discarded > most => Err(too_many(report.discarded, most)),
            _ => Ok(()),
        }
    }
}

/// What each input must meet by itself.
#[derive(Clone, Debug, Default)]
pub struct FileLimits {
    max_rejects: Option<MaxRejects>,
    min_records: u64,
}

impl FileLimits {
    pub(super) fn are_set(job: &Job) -> bool {
        job.cleanse.max_rejects_per_file.is_some() || job.cleanse.min_records() > 0
    }

    pub(super) fn of(job: &Job, mode: Mode) -> Checked<FileLimits> {
        let limit = job.cleanse.max_rejects_per_file.as_ref().map(|text| text.parse()).transpose();
        let at = At::table("cleanse").key("max_rejects_per_file");
        let max_rejects =
            limit.map_err(|why: String| at.refusal(why.replacen("max_rejects", "max_rejects_per_file", 1)))?;
        // A reject file has only the records that were wrong, so it says nothing of the file that was sent.
        let for_sent_files = FileLimits { max_rejects, min_records: job.cleanse.min_records() };
        Ok(if mode == Mode::First { for_sent_files } else { FileLimits::default() })
    }

    /// Stops the run if the input `name`, which has been read to its end, is outside the limits.
    pub(crate) fn judge(&self, name: &str, read: u64, discarded: u64) -> Result<()> {
        let (name, records) = (Escaped(name), counted(read, "record"));
        if read < self.min_records {
            let least = self.min_records;
            return Err(Error::stopped(format!("stopped by `min_records`: {name} has {records}, and needs {least}")));
        }
        let limit = match &self.max_rejects {
            Some(MaxRejects::Count(most)) if discarded > *most => most.to_string(),
            Some(MaxRejects::Share(share, text)) if is_above(discarded, *share, read) => text.clone(),
            _ => return Ok(()),
        };
        Err(Error::stopped(format!(
            "stopped by `max_rejects_per_file`: {discarded} of {records} of {name} discarded, and the limit is {limit}"
        )))
    }
}

/// Whether `part` is more than so many millionths of `whole`.
fn is_above(part: u64, millionths: u128, whole: u64) -> bool {
    u128::from(part) * 1_000_000 > millionths * u128::from(whole)
}
