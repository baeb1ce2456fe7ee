//! The plan of a job, and the order in which a job is checked.

use std::io::Write;
use std::sync::Arc;

use super::constants::check_params;
use super::header::{HeaderPlan, plan_headers};
use super::limit::{FileLimits, MaxRejects};
use super::mode::Mode;
use super::records::{RecordPlan, plan_records};
use super::{lake, output, preprocess, split};
use crate::blocks::CopyKind;
use crate::cleanse::{Cleanser, Document};
use crate::error::Result;
use crate::format::lines::Lines;
use crate::format::{Format, definition_of};
use crate::job::{At, Checked, Column, Feature, Job, KeyCheck, Source, Stage};
use crate::layout::check_defaults;
use crate::preprocess::Rules;
use crate::problem::show::Quoted;
use crate::sink::{CopyFile, OutputTable, Report};

/// The checked, immutable job.
pub struct Plan {
    pub job: Job,
    pub mode: Mode,
    pub preprocess: Rules,
    /// `None` for a job that has no `[[header]]` and no `filter` in `[input]`.
    pub headers: Option<HeaderPlan>,
    /// The indexes of the header fields that records use.
    pub used_headers: Vec<usize>,
    pub format: Arc<dyn Format>,
    pub cleanser: Cleanser,
    pub max_rejects: Option<MaxRejects>,
    pub file_limits: FileLimits,
    /// The tables of the clean path, in the order of a settled block's batches.
    pub outputs: Vec<OutputTable>,
    /// Whether a late verdict can stop the run, so that a stream gets nothing before the end.
    pub holds_back: bool,
    /// How to divide a file, if its parts give the records and rejects that the whole does.
    pub split: Option<Lines>,
}

impl Plan {
    /// `job` is what `source` says, with any changes that the caller made.
    pub fn new(source: &Source, job: Job) -> Result<Plan> {
        Plan::in_mode(source, job, Mode::First)
    }

    /// For any other mode than the first, `job` must be one that `new` accepts.
    pub fn in_mode(source: &Source, job: Job, mode: Mode) -> Result<Plan> {
        build(job, mode).map_err(|refusal| source.refuse(refusal))
    }

    /// The verdict that only a run which has read all its inputs can have.
    pub fn judge(&self, report: &Report) -> Result<()> {
        self.max_rejects.as_ref().map_or(Ok(()), |limit| limit.judge(report))
    }

    /// Whether the inputs come as Arrow batches, and not as bytes.
    pub fn reads_tables(&self) -> bool {
        self.format.table().is_some()
    }

    /// The columns that the job reads or tests, if its inputs are tables.
    pub fn wanted_columns(&self) -> impl Iterator<Item = &Column> {
        self.format.table().into_iter().flat_map(|table| &table.columns).map(|wanted| &wanted.column)
    }

    /// Whether an input that cannot be divided into records is rejected whole, and does not stop the run.
    pub fn rejects_unreadable_inputs(&self) -> bool {
        self.cleanser.document == Document::File
            && !self.job.input.format.has(Feature::Query)
            && self.mode == Mode::First
    }

    /// A file that has nothing in it yet, for the rejects of this job's inputs. Those of a table file need a joiner
    /// from outside the core instead.
    pub fn reject_file<W: Write>(&self) -> CopyFile<W> {
        self.copy_file(CopyKind::Rejects { context: self.cleanser.context })
    }

    /// A file that has nothing in it yet, for records of this job's inputs in their own format.
    pub fn copy_file<W: Write>(&self, kind: CopyKind) -> CopyFile<W> {
        CopyFile::new(kind, self.format.joiner(kind))
    }
}

pub fn build(job: Job, mode: Mode) -> Checked<Plan> {
    check_tables(&job)?;
    let (lines, preprocess) = plan_text(&job, mode)?;
    check_defaults(&job.defaults)?;
    output::check(&job)?;
    check_params(&job)?;
    check_list_names(&job)?;
    let max_rejects = MaxRejects::of(&job)?;
    let file_limits = FileLimits::of(&job, mode)?;
    let headers = plan_headers(&job, mode, &lines)?;
    let RecordPlan { format, cleanser, used_headers } = plan_records(&job, mode, lines, headers.as_ref())?;
    let outputs = output_tables(headers.iter().map(|headers| &headers.picker.cleanser).chain([&cleanser]));
    if outputs.is_empty() && !job.record.is_empty() {
        return At::table("record").item(0).key("fields").refuse("the job has no `fields` to output");
    }
    lake::check(&job, &outputs)?;
    let split = split::lines_to_split(&job, &*format, &preprocess, &cleanser);
    let holds_back =
        max_rejects.is_some() || FileLimits::are_set(&job) || cleanser.stops_late() || cleanser.judges_files();
    Ok(Plan {
        job,
        mode,
        preprocess,
        headers,
        used_headers,
        format,
        cleanser,
        max_rejects,
        file_limits,
        outputs,
        holds_back,
        split,
    })
}

/// Checks that the job has something to do, and that each key of its tables applies. Fields are checked later.
fn check_tables(job: &Job) -> Checked<()> {
    if let Some(version) = job.version.filter(|&version| version != 1) {
        return At::table("version").refuse(format!("this flatmill reads jobs of `version` 1, not {version}"));
    }
    if job.record.is_empty() && job.header.is_empty() && job.preprocess.rules.is_empty() {
        return At::table("record").refuse("a job needs a [[record]] or a [[header]], with its `fields`");
    }
    definition_of(job.input.format).check(job)?;
    let check = KeyCheck::of_job(job);
    check.tables(job, Stage::Format, &At::default())?;
    check.tables(job, Stage::OtherKeys, &At::default())
}

/// How an input's text is repaired, and how the result falls into lines.
fn plan_text(job: &Job, mode: Mode) -> Checked<(Lines, Rules)> {
    let mut lines = definition_of(job.input.format).lines(job)?;
    let mut rules = preprocess::rules(job, &lines)?;
    lines.ends = rules.ends_after(lines.ends);
    if mode == Mode::Resubmit {
        rules = rules.for_rejects();
        lines.first_offset = 0;
    }
    Ok((lines, rules))
}

fn output_tables<'a>(cleansers: impl Iterator<Item = &'a Cleanser>) -> Vec<OutputTable> {
    let tables = cleansers.flat_map(|cleanser| &cleanser.rules).filter_map(|rules| {
        let output = rules.output.as_ref()?;
        Some(OutputTable { name: rules.name.clone(), schema: output.schema.clone(), longest: output.longest.clone() })
    });
    tables.collect()
}

fn check_list_names(job: &Job) -> Checked<()> {
    for (index, lookup) in job.lookup.iter().enumerate() {
        if job.lookup[..index].iter().any(|other| other.name == lookup.name) {
            let at = At::table("lookup").item(index).key("name");
            return at.refuse(format!("duplicate name {}", Quoted(&lookup.name)));
        }
    }
    Ok(())
}
