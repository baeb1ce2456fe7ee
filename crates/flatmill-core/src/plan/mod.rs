//! Checks a job whole, and builds its stations.

mod input;
mod output;
mod preprocess;
mod reader;
mod record;

use std::sync::Arc;

pub use input::encoding;
pub use output::text_options;

use crate::cleanse::{Cleanser, Policies};
use crate::error::Result;
use crate::format::Format;
use crate::format::fixed::Fixed;
use crate::job::{At, Checked, Job, Source};
use crate::preprocess::Rules;
use crate::problem::show::Quoted;
use crate::sink::OutputTable;

/// The checked, immutable job.
pub struct Plan {
    pub job: Job,
    pub preprocess: Rules,
    pub format: Box<dyn Format>,
    pub cleanser: Cleanser,
    /// The tables of the clean path, in the order of a settled block's batches.
    pub outputs: Vec<OutputTable>,
    /// Whether a late verdict can stop the run, so that a stream gets nothing before the end.
    pub holds_back: bool,
}

impl Plan {
    /// `job` is what `source` says, less any changes that the caller made.
    pub fn new(source: &Source, job: Job) -> Result<Plan> {
        build(job).map_err(|refusal| source.refuse(refusal))
    }
}

fn build(job: Job) -> Checked<Plan> {
    if let Some(version) = job.version.filter(|&version| version != 1) {
        return At::table("version").refuse(format!("this flatmill reads jobs of `version` 1, not {version}"));
    }
    let policies = Policies(job.errors.clone());
    let lines = input::lines(&job.input, &policies)?;
    let preprocess = preprocess::rules(&job, &lines)?;
    reader::check_defaults(&job.defaults)?;
    output::check(&job)?;
    let at = At::table("record");
    if job.record.is_empty() && !job.preprocess.rules.is_empty() {
        let format = Box::new(Arc::new(Fixed { lines, layouts: Vec::new(), on_short: None }));
        let cleanser = Cleanser { tables: Vec::new(), policies };
        return Ok(Plan { job, preprocess, outputs: Vec::new(), holds_back: false, format, cleanser });
    }
    let [record] = &job.record[..] else {
        return at.item(1).refuse("a job needs one [[record]], with its `fields`");
    };
    let (table, layout) = record::table(&job, record, &at.item(0))?;
    let fixed = Fixed { lines, layouts: vec![layout], on_short: job.errors.short_line.action };
    let outputs = vec![OutputTable { name: table.name.clone(), schema: table.schema.clone() }];
    Ok(Plan {
        job,
        preprocess,
        outputs,
        holds_back: false,
        format: Box::new(Arc::new(fixed)),
        cleanser: Cleanser { tables: vec![table], policies },
    })
}

/// The one character of a key's text.
fn one_char(text: &str, key: &'static str, at: &At) -> Checked<char> {
    text.parse().map_err(|_| at.key(key).refusal(format!("`{key}` is one character, not {}", Quoted(text))))
}
