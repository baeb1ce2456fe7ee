//! Checks a job whole, and builds its stations.

mod bind;
mod database;
mod delimited;
mod edi;
mod field;
mod fixed;
mod header;
mod input;
mod json;
mod keys;
mod limit;
mod longest;
mod names;
mod output;
mod paths;
mod position;
mod preprocess;
mod reader;
mod records;
mod repeats;
mod restrictions;
mod shape;
pub mod sketch;
mod split;
mod storage;
mod suit;
mod table;
mod total;
mod tree;
mod xml;

pub use database::Query;
pub use input::encoding;
pub use limit::MaxRejects;
pub use output::text_options;

use crate::cleanse::{Cleanser, Picker};
use crate::error::Result;
use crate::format::Format;
use crate::format::lines::Lines;
use crate::job::{At, Checked, Job, Source};
use crate::preprocess::{Margins, Rules};
use crate::problem::show::Quoted;
use crate::sink::{OutputTable, Report};
use crate::value::{Pattern, Reach};

/// What kind of input a run reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// An input as its sender wrote it.
    #[default]
    First,
    /// A corrected reject file, whose records have been pre-processed already.
    Resubmit,
}

/// The checked, immutable job.
pub struct Plan {
    pub job: Job,
    pub mode: Mode,
    pub preprocess: Rules,
    pub picker: Option<Picker>,
    /// The header fields that records use.
    pub used_headers: Vec<usize>,
    pub format: Box<dyn Format>,
    /// What gives the text to read, where the input is a database.
    pub query: Option<Query>,
    pub cleanser: Cleanser,
    pub max_rejects: Option<MaxRejects>,
    /// The tables of the clean path, in the order of a settled block's batches.
    pub outputs: Vec<OutputTable>,
    /// Whether a late verdict can stop the run, so that a stream gets nothing before the end.
    pub holds_back: bool,
    /// How to divide a file, if its parts give the records and rejects that the whole does.
    pub split: Option<Lines>,
}

impl Plan {
    /// `job` is what `source` says, less any changes that the caller made.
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
}

pub fn build(job: Job, mode: Mode) -> Checked<Plan> {
    if let Some(version) = job.version.filter(|&version| version != 1) {
        return At::table("version").refuse(format!("this flatmill reads jobs of `version` 1, not {version}"));
    }
    if job.record.is_empty() && job.header.is_empty() && job.preprocess.rules.is_empty() {
        return At::table("record").refuse("a job needs a [[record]] or a [[header]], with its `fields`");
    }
    database::check(&job)?;
    suit::job(&job)?;
    let mut lines = input::lines(&job)?;
    let mut preprocess = preprocess::rules(&job, &lines)?;
    lines.ends = preprocess.ends_after(lines.ends);
    if mode == Mode::Resubmit {
        preprocess = Rules { margins: Margins::default(), ..preprocess.first(0) };
        lines.first_offset = 0;
    }
    reader::check_defaults(&job.defaults)?;
    output::check(&job)?;
    let max_rejects = job.cleanse.max_rejects.as_ref().map(|text| text.parse()).transpose();
    let max_rejects = max_rejects.map_err(|why: String| At::table("cleanse").key("max_rejects").refusal(why))?;
    let (picker, headers) = header::picker(&job, mode, &lines)?.unzip();
    let records::Records { format, query, cleanser, used_headers } =
        records::build(&job, mode, lines.clone(), picker.as_ref(), &headers.unwrap_or_default())?;
    let split = (lines.can_split() && split::is_by_line(&job, &preprocess, &cleanser)).then_some(lines);

    let tables = picker.iter().map(|picker| &picker.cleanser).chain([&cleanser]).flat_map(|cleanser| &cleanser.tables);
    let outputs = tables.filter_map(|table| {
        let output = table.output.as_ref()?;
        Some(OutputTable { name: table.name.clone(), schema: output.schema.clone(), longest: output.longest.clone() })
    });
    let outputs: Vec<_> = outputs.collect();
    if outputs.is_empty() && !job.record.is_empty() {
        return At::table("record").item(0).key("fields").refuse("the job has no `fields` to output");
    }
    let holds_back = max_rejects.is_some() || cleanser.stops_late() || cleanser.judges_files();
    Ok(Plan {
        job,
        mode,
        preprocess,
        picker,
        used_headers,
        format,
        query,
        cleanser,
        max_rejects,
        outputs,
        holds_back,
        split,
    })
}

/// The one character of a key's text.
fn one_char(text: &str, key: &'static str, at: &At) -> Checked<char> {
    text.parse().map_err(|_| at.key(key).refusal(format!("`{key}` is one character, not {}", Quoted(text))))
}

/// A key's regular expression.
fn compile(pattern: &str, reach: Reach, key: &'static str, at: &At) -> Checked<Pattern> {
    Pattern::new(pattern, reach).map_err(|why| at.key(key).refusal(format!("`{key}` {why}")))
}
