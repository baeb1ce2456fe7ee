//! What the fuzz targets share: a sample's two parts, and a reading that checks what must hold for every job and input.

mod sample;

use std::num::NonZeroUsize;
use std::sync::Arc;

use flatmill_core::job::{Feature, InputFormat, OutputFormat, Source};
use flatmill_core::plan::{self, Plan};
use flatmill_core::pool::Pool;
use flatmill_core::resubmit::{EarlierRun, KnownRecords};
use flatmill_core::run::{Options, Reading};
use flatmill_core::sink::text::TextTable;
use flatmill_core::sink::{CopyKind, Report};
pub use flatmill_import::draft::quoted;
pub use sample::{mutate, parts};

/// All that a finished run gives.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// JSON Lines, for each table.
    pub rows: Vec<String>,
    pub problems: Vec<String>,
    pub discarded: u64,
    report: String,
    rejects: Vec<u8>,
    source: Vec<u8>,
}

/// Why a run did not finish.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// The input is not in the job's format.
    Unreadable(String),
    Stopped(String),
}

/// `None` if the job is refused.
pub fn load(job: &[u8]) -> Option<Arc<Plan>> {
    let source = Source::new("job".into(), job.into()).ok()?;
    source.parse().and_then(|job| Plan::new(&source, job)).ok().map(Arc::new)
}

/// Reads a sample's input with its job, if that loads and is for one of `formats`.
pub fn read_sample(sample: &[u8], formats: &[InputFormat]) {
    let (job, input) = parts(sample);
    if let Some(plan) = load(job).filter(|plan| formats.contains(&plan.job.input.format)) {
        let _ = read(&plan, input);
    }
}

/// Checks that the size of blocks changes nothing, and that what is copied out of an enclosed input is well-formed.
pub fn read(plan: &Arc<Plan>, input: &[u8]) -> Result<Outcome, Ending> {
    let usual = Options { excerpts: true, repairs: true, ..Options::new(Pool::new(Some(NonZeroUsize::MIN))) };
    let outcome = run(plan, input, usual.clone());
    let block_bytes = 1 + input.len() / 16 + input.len() % 7;
    // The lines that JSON's rejects add end as the first of their block does, if it has one.
    let comparable = |mut outcome: Outcome| {
        outcome.rejects.retain(|byte| plan.job.input.format != InputFormat::Json || !b"\r\0".contains(byte));
        outcome
    };
    let in_blocks = run(plan, input, Options { block_bytes, ..usual.clone() });
    assert_eq!(outcome.clone().map(comparable), in_blocks.map(comparable), "in blocks of {block_bytes}");
    if let Ok(Outcome { rejects, source, .. }) = &outcome
        && plan.job.input.format.has(Feature::Enclosed)
        && plan.job.rejects.context != Some(false)
    {
        for copy in [rejects, source].into_iter().filter(|copy| !copy.is_empty()) {
            let again = plan::build(plan.job.clone(), plan::Mode::Resubmit).expect("the job loaded before");
            let earlier = Arc::new(EarlierRun { records: KnownRecords::Undelivered, ..EarlierRun::default() });
            if let Err(Ending::Unreadable(why)) = run(&Arc::new(again), copy, Options { earlier, ..usual.clone() }) {
                panic!("a copy is unreadable: {why}\n{}", copy.escape_ascii());
            }
        }
    }
    outcome
}

/// Checks that a field's kernel reads `input` as the general path does, to which the keys in `general` leave it.
pub fn read_both_ways(tables: &str, field: &str, general: &str, input: &[u8]) {
    let job = |more| load(format!("{tables}\n[[record]]\n[[record.fields]]\nname = 'x'\n{field}\n{more}").as_bytes());
    if let Some(plan) = job("") {
        assert_eq!(read(&plan, input), read(&job(general).expect("the job loads either way"), input));
    }
}

/// No kernel compares cells with a null this long.
pub const LONG_NULL: &str = "null = 'a text that no cell is likely to hold'";

fn run(plan: &Arc<Plan>, input: &[u8], options: Options) -> Result<Outcome, Ending> {
    let style = plan::text_options(&plan.job.output, OutputFormat::Jsonl).expect("the job is checked");
    let tables: Vec<_> = plan.outputs.iter().map(|table| TextTable::new(&table.schema, &style, None)).collect();
    let (mut rows, mut problems) = (vec![String::new(); tables.len()], Vec::new());
    let context = plan.job.rejects.context();
    let (mut report, mut copies) =
        (Report::default(), [CopyKind::Rejects { context }, CopyKind::Source].map(|kind| plan.copy_file(kind)));
    report.open("input");
    for settled in Reading::new(plan.clone(), "input", input, options) {
        let settled = settled.map_err(|error| Ending::Unreadable(format!("{error:#}")))?;
        report.add(&settled);
        for problem in &settled.problems {
            let (message, excerpt) = (problem.to_string(), problem.excerpt().unwrap_or_default().replace('\n', ""));
            assert!(!message.contains(char::is_control) && !excerpt.contains(char::is_control), "{message:?}");
            problems.push(message);
        }
        for ((batch, table), rows) in settled.batches.iter().zip(&tables).zip(&mut rows) {
            batch.columns().iter().for_each(|column| column.to_data().validate_full().expect("a valid column"));
            *rows += str::from_utf8(&table.render(batch, None)).expect("the output is UTF-8");
        }
        for copy in &mut copies[..1 + usize::from(plan.job.output.is_source())] {
            copy.write(&settled, || Ok(Vec::new())).map_err(|error| Ending::Stopped(error.to_string()))?;
        }
        if let Some(stop) = settled.stop {
            // A file that is discarded whole passes `max_rejects` a block at a time.
            let why = format!("{stop:#}");
            return Err(Ending::Stopped(if why.contains("`max_rejects`") { "max_rejects".into() } else { why }));
        }
    }
    assert_eq!(report.read, report.clean + report.discarded + report.filtered, "{report:?}");
    let [rejects, source] = copies.map(|mut copy| copy.close().expect("a copy can be closed").unwrap_or_default());
    Ok(Outcome { rows, problems, discarded: report.discarded, report: report.to_json(), rejects, source })
}
