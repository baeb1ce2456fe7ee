//! What a job makes of the start of a file.

use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use flatmill::arrow_array::RecordBatch;
use flatmill_core::blocks::{Record, Role};
use flatmill_core::error::{Error, Result};
use flatmill_core::job::{Field, Job, Source};
use flatmill_core::plan::{Mode, Plan, build};
use flatmill_core::pool::Pool;
use flatmill_core::run::{Options, Reading};
use flatmill_core::sink::{Composer, LineType, Report, Settled};
use flatmill_io::table::TableFile;
use serde::Serialize;
use serde_json::{Value, json};

use super::check::{JobError, readable_plan};
use super::faults::faults;
use super::file_start::{CutOff, FileStart};
use super::input_file::{FileKind, InputFile};
use super::outside::Outside;
use super::sample::{CappedList, Sample, shown_problem};
use super::sketch::Sketch;
use super::survey::{survey, survey_table};
use super::table::{ShownTable, unpacked};
use super::text::{LINES, Stage, Text, Window};

/// No more of a file is read.
const BYTES: usize = 1 << 20;
/// Reading ends once it has passed this many cells or [`LINES`] records.
const CELLS: u64 = 40_000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Preview {
    error: Option<JobError>,
    stop: Option<String>,
    whole: bool,
    /// What `filter` in `[input]` makes of the file.
    file_filter: FileFilter,
    raw: Text,
    rule: Option<RuleEffect>,
    prepared: Text,
    #[serde(flatten)]
    sample: Sample,
    problems: CappedList<Value>,
    counts: Value,
    found: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum FileFilter {
    Passes,
    Skips,
    /// It asks about last lines that the preview has not reached.
    Unknown,
}

#[derive(Serialize)]
struct RuleEffect {
    before: Text,
    after: Text,
}

fn is_from_end(field: &Field) -> bool {
    field.line.is_some_and(|line| line < 0)
}

/// A preview may not reach a file's last lines, so no verdict may depend on the header fields that are picked from
/// them. Returns whether the job has such a field, and so was changed.
fn make_last_lines_optional(job: &mut Job) -> bool {
    let mut is_changed = false;
    for header in &mut job.header.0 {
        // A field with no `line` is on the line of the field before it, or may be computed from that field.
        for field in header.fields.iter_mut().skip_while(|field| !is_from_end(field)) {
            field.required = false;
            field.if_empty = None;
            is_changed = true;
        }
    }
    is_changed
}

/// Whether the job's `filter` in `[input]` uses a header field from a file's last lines.
fn filters_by_last_lines(job: &Job) -> bool {
    let Job { input, header, params, lookup, .. } = job.clone();
    let mut early = Job { input, header, params, lookup, ..Job::default() };
    for header in &mut early.header.0 {
        header.fields.truncate(header.fields.iter().position(is_from_end).unwrap_or(usize::MAX));
    }
    early.header.0.retain(|header| !header.fields.is_empty());
    job.input.filter.is_some() && build(early, Mode::First).is_err()
}

impl Preview {
    /// `rule` is the index of a pre-processing rule, before and after which the text is shown too.
    pub(crate) fn new(
        toml: &str,
        file: &InputFile,
        rule: Option<usize>,
        is_strict: bool,
        outside: &Outside,
    ) -> Result<Preview> {
        let mut start = file.start(BYTES)?;
        let sketch = Sketch::new(toml, file, &start.bytes);
        let mut table_headings = None;
        if let Some(ShownTable { text, headings, first_line }) = ShownTable::of(file, None, &sketch)?
            && let Ok(lines) = text.start(BYTES, start.has_others)
        {
            table_headings = Some(survey_table(&sketch.input, &headings, first_line, &lines.bytes));
            start = lines;
        }
        let text_at = |stage| Window::new(&start, &sketch, stage).text(&sketch);
        let prepared = Window::new(&start, &sketch, Stage::Prepared);
        let mut preview = Preview {
            error: None,
            stop: prepared.failure.clone(),
            whole: false,
            file_filter: FileFilter::Passes,
            raw: text_at(Stage::Raw),
            rule: rule.map(|index| RuleEffect {
                before: text_at(Stage::AfterRules(index)),
                after: text_at(Stage::AfterRules(index.saturating_add(1))),
            }),
            prepared: prepared.text(&sketch),
            sample: Sample::default(),
            problems: CappedList::default(),
            counts: Value::Null,
            found: table_headings.or_else(|| survey(&sketch.input, &prepared)),
        };
        let mut report = Report::default();
        let reads_whole = !start.is_cut || file.kind == FileKind::Rejects;
        let plan_with = |prepared: Option<Job>| {
            readable_plan(toml, |job| {
                let is_prepared = prepared.map(|keys| *job = keys).is_some();
                (!reads_whole && make_last_lines_optional(job)) || is_prepared
            })
        };
        // Most jobs need nothing from outside, and are spared being checked once more.
        let needs_more = |job: &Job| is_strict || !job.lookup.is_empty() || job.uses_today.load(Ordering::Relaxed);
        let plan = plan_with(None).and_then(|plan| match needs_more(&plan.job) {
            true => plan_with(prepared_keys(toml, is_strict, outside)?),
            false => Ok(plan),
        });
        match plan.map(|plan| if reads_whole { plan } else { preview.without_blind_filter(plan, file) }) {
            Ok(plan) => {
                let read = preview.read(toml, plan, outside, file, &start, &mut report);
                preview.stop = read.err().map(|stop| format!("{stop:#}"));
            }
            Err(error) => preview.error = Some(error),
        }
        preview.counts = json!({
            "headers": preview.sample.header_values.len(),
            "read": report.read,
            "clean": report.clean,
            "discarded": report.discarded,
            "filtered": report.filtered,
            "rejected": report.rejected,
            "repaired": report.repaired,
        });
        Ok(preview)
    }

    /// The last lines of a large file can be looked at only if it is neither packed nor pre-processed.
    fn without_blind_filter(&mut self, plan: Plan, file: &InputFile) -> Plan {
        let sees_end = !file.is_packed() && plan.preprocess.is_empty();
        if sees_end || !filters_by_last_lines(&plan.job) {
            return plan;
        }
        self.file_filter = FileFilter::Unknown;
        let mut job = plan.job.clone();
        job.input.filter = None;
        build(job, plan.mode).unwrap_or(plan)
    }

    /// Reads records until there are enough to show. This is no run: it reads only the start, and writes nothing.
    fn read(
        &mut self,
        toml: &str,
        mut plan: Plan,
        outside: &Outside,
        file: &InputFile,
        start: &FileStart,
        report: &mut Report,
    ) -> Result<()> {
        self.sample = Sample::new(&plan);
        let mut options = Options {
            composer: plan.job.output.layout.as_ref().and_then(|_| composer(toml, outside)),
            excerpts: true,
            repairs: true,
            detailed: true,
            partial: start.is_cut,
            block_bytes: 64 << 10,
            block_records: LINES / 8,
            ..Options::new(Pool::new(Some(NonZeroUsize::MIN)))
        };
        let mut text: Box<dyn Read + '_> = Box::new(start.reader());
        if let Some(recalled) = file.recall(&plan)? {
            if !recalled.is_unread {
                plan = Plan::in_mode(&Source { name: "the job".into(), text: toml.into() }, plan.job, Mode::Resubmit)?;
            }
            // Which records were delivered already can be told only from the whole file.
            text = file.text(None)?.reader;
            options = Options { earlier: recalled.earlier, loaded: recalled.left_out, partial: false, ..options };
        }
        let plan = Arc::new(plan);
        let is_partial = options.partial;
        let needs_end = start.is_cut && plan.headers.is_some() && !file.is_packed();
        let twin = needs_end.then(|| file.open()).transpose()?;
        let columns = plan.outputs.iter().map(|table| table.schema.fields().len() as u64).max().unwrap_or(0);
        report.open(&start.name);
        let reading: Box<dyn Iterator<Item = Result<Settled>>> = if plan.reads_tables() {
            let table = TableFile::open(&unpacked(file, None)?.1, &plan).map_err(|cause| file.failure(cause))?;
            let (schema, batches) = (table.schema.clone(), first_batches(table, is_partial));
            Box::new(Reading::of_batches(plan.clone(), &start.name, schema, batches, options)?)
        } else {
            Box::new(Reading::new(plan.clone(), &start.name, text, options).with_twin(twin))
        };
        for settled in reading {
            let settled = match settled {
                Err(error) if CutOff::caused(&error) => {
                    return if report.read > 0 { Ok(()) } else { Err(no_record_ends(start)) };
                }
                settled => settled?,
            };
            if report.read >= LINES as u64 && settled.counts.read > 0 || report.read * columns > CELLS {
                return Ok(());
            }
            report.add(&settled);
            self.sample.add(&settled);
            self.problems.offer(faults(&settled.problems).into_iter().map(shown_problem));
            if settled.unwanted {
                self.file_filter = FileFilter::Skips;
            }
            self.give_roles(&settled);
            if is_partial && settled.headers.is_some() {
                self.leave_out_unseen(&plan.job);
            }
            settled.stop.map_or(Ok(()), Err)?;
        }
        self.whole = !is_partial && !start.has_others;
        if self.whole { plan.judge(report) } else { Ok(()) }
    }

    fn give_roles(&mut self, settled: &Settled) {
        for &LineType { line: number, record_type: table } in &settled.detail.types {
            let line = (number as usize).checked_sub(1).and_then(|index| self.prepared.lines.get_mut(index));
            let Some(line) = line else { continue };
            (line.role, line.record) = match settled.edge.as_ref().map(|edge| edge.role) {
                Some(Role::Header) => (Some("header"), None),
                Some(_) => (Some("footer"), None),
                None if table == Record::UNKNOWN => (Some("unknown"), None),
                None => (Some("record"), Some(table)),
            };
        }
    }

    /// Hides the null header values from the file's last lines, since they may only mean that those lines were not
    /// read.
    fn leave_out_unseen(&mut self, job: &Job) {
        self.sample.header_values.retain(|picked| {
            let headers = job.header.iter().filter(|header| header.name == picked.header);
            let mut late = headers.flat_map(|header| header.fields.iter().skip_while(|field| !is_from_end(field)));
            picked.value.is_some() || !late.any(|field| field.name.as_ref() == Some(&picked.field))
        });
    }
}

/// The job's keys as a run has them, with its lists and the date. `None` if the job is not valid.
fn prepared_keys(toml: &str, is_strict: bool, outside: &Outside) -> Result<Option<Job>, JobError> {
    let Ok(job) = flatmill::Job::parse(toml) else { return Ok(None) };
    let job = outside.with_lists(&job).map_err(|refusal| JobError::of(toml, refusal))?;
    Ok(Some(Job { is_strict, ..job.plan().job.clone() }))
}

/// What writes the rows in the job's layout. Where nothing can, the check of the job says why, and the rows are shown as
/// they are read.
fn composer(toml: &str, outside: &Outside) -> Option<Arc<dyn Composer>> {
    let job = outside.with_layout(&flatmill::Job::parse(toml).ok()?).ok()?;
    Some(job.composer().ok()??)
}

/// The batches of a table. If only its start is to be read, they end after a few in a [`CutOff`], as its text does.
fn first_batches(table: TableFile, is_partial: bool) -> impl Iterator<Item = io::Result<RecordBatch>> {
    const BATCHES: usize = 4;
    table.take(if is_partial { BATCHES } else { usize::MAX }).chain(is_partial.then(|| Err(io::Error::other(CutOff))))
}

fn no_record_ends(start: &FileStart) -> Error {
    Error::stopped(format!(
        "no record ends in the first MiB of {}, and a preview reads no further; if the file has no line ends, set \
         `record_length` or add the rule `slice`",
        start.name
    ))
}
