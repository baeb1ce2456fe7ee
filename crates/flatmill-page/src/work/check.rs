//! Checks the page's text as a job. No URL that it names is opened, and no file but a layout or a list that may be.

use std::ops::Range;
use std::path::Path;

use flatmill::Vetted;
use flatmill_core::job::{At, Blame, InputFormat, Job, Output, Refusal, Source};
use flatmill_core::plan::{self, Plan};
use serde::Serialize;
use serde_json::{Value, json};
use toml_edit::{Document, Item};

use super::outside::Outside;
use super::text::span;
use super::tree::PathSegment;
use crate::failure::Failure;

#[derive(Serialize)]
pub(crate) struct JobError {
    message: String,
    line: Option<usize>,
    mark: Option<[usize; 2]>,
    path: Value,
}

impl JobError {
    pub(super) fn of(text: &str, refusal: Refusal) -> JobError {
        located(text, Source { name: String::new(), text: text.into() }.blame(refusal))
    }
}

impl From<JobError> for Failure {
    fn from(JobError { message, line, .. }: JobError) -> Failure {
        Failure::refused(line.map_or_else(|| message.clone(), |line| format!("line {line} of the job: {message}")))
    }
}

/// The job as `run` would check it, before it looks at any path.
pub(crate) fn check(text: &str) -> Result<Plan, JobError> {
    let source = Source::new("the job".into(), text.into())
        .map_err(|error| located(text, Blame { at: None, span: None, message: error.to_string() }))?;
    let plan = build(&source, source.read().map_err(|blame| located(text, blame))?)?;
    if plan.outputs.is_empty() {
        let refusal = At::table("record").refusal("a job needs a [[record]] or a [[header]], with its `fields`");
        return Err(located(text, source.blame(refusal)));
    }
    if plan.job.has_strict_rules() {
        build(&source, Job { is_strict: true, ..plan.job.clone() })?;
    }
    Ok(plan)
}

/// Whether `flatmill run` would start on the job.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunCheck {
    refusal: Option<JobError>,
    has_unchecked_paths: bool,
    /// Why nothing was checked, if the job has a layout that may not be read.
    unread_layout: Option<String>,
    /// Why one of the job's lists has not been read.
    list_error: Option<JobError>,
    has_strict_rules: bool,
}

/// `saved_as` and `present` are as for [`flatmill::Job::vet`]. A job that [`check`] refuses gives no refusal here.
pub(crate) fn check_run(text: &str, saved_as: Option<&Path>, present: Option<&str>, outside: &Outside) -> RunCheck {
    let Ok(job) = flatmill::Job::parse(text) else { return RunCheck::default() };
    let mut check = RunCheck { has_strict_rules: job.plan().job.has_strict_rules(), ..RunCheck::default() };
    let job = outside.with_lists(&job).unwrap_or_else(|refusal| {
        check.list_error = Some(JobError::of(text, refusal));
        job
    });
    check.unread_layout = outside.layouts.barrier(&job);
    if check.unread_layout.is_some() {
        return check;
    }
    match job.vet(saved_as, present) {
        Ok(vetted) => check.has_unchecked_paths = vetted == Vetted::InPart,
        Err(refusal) => check.refusal = Some(JobError::of(text, refusal)),
    }
    if let (None, None, Err(Failure(_, why))) = (&check.refusal, &check.list_error, outside.with_layout(&job)) {
        check.list_error = Some(JobError::of(text, At::table("output").key("layout").refusal(why)));
    }
    check
}

/// The plan that gives the page its rows: one that reads a file, and gives columns even if the job's output is
/// `source`.
///
/// `change` may alter the job first, and returns whether it did.
pub(crate) fn readable_plan(text: &str, change: impl FnOnce(&mut Job) -> bool) -> Result<Plan, JobError> {
    let plan = check(text)?;
    let source = Source { name: String::new(), text: text.into() };
    if plan.job.input.format == InputFormat::Database {
        let refusal = At::table("input").key("format").refusal("the page opens no database; use `flatmill check`");
        return Err(located(text, source.blame(refusal)));
    }
    let mut job = plan.job.clone();
    if !change(&mut job) && !job.output.is_source() {
        return Ok(plan);
    }
    job.output = Output { record: job.output.record, layout: job.output.layout, ..Output::default() };
    build(&source, job)
}

fn build(source: &Source, job: Job) -> Result<Plan, JobError> {
    plan::build(job, plan::Mode::First).map_err(|refusal| located(&source.text, source.blame(refusal)))
}

/// Finds the line, the marked characters and the path of the key that an error is about.
fn located(text: &str, Blame { at, span: bytes, message }: Blame) -> JobError {
    let found = |bytes: &Range<usize>| path_to(Document::parse(text).ok()?.as_item(), bytes.start);
    let path = at.map_or_else(|| json!(bytes.as_ref().and_then(found).unwrap_or_default()), |at| json!(at));
    let position = bytes.map(|bytes| {
        let before = &text[..text.floor_char_boundary(bytes.start)];
        let start = before.rfind('\n').map_or(0, |at| at + 1);
        let line = text[start..].lines().next().unwrap_or_default();
        (before.matches('\n').count() + 1, span(line, before.len() - start..bytes.end - start))
    });
    let (line, mark) = position.unzip();
    JobError { message, line, mark, path }
}

/// The path to the innermost key or value that holds a byte of the text.
fn path_to(item: &Item, at: usize) -> Option<Vec<PathSegment>> {
    let holds = |span: Option<Range<usize>>| span.is_some_and(|span| span.contains(&at));
    let prepend = |first, rest: Vec<PathSegment>| [vec![first], rest].concat();
    let inner = match item.as_table_like() {
        Some(table) => table.iter().find_map(|(key, inner)| {
            let named = || holds(table.key(key)?.span()).then(Vec::new);
            Some(prepend(PathSegment::Key(key.into()), path_to(inner, at).or_else(named)?))
        }),
        None => (0..)
            .map_while(|index: usize| Some((index, item.get(index)?)))
            .find_map(|(index, inner)| Some(prepend(PathSegment::Index(index), path_to(inner, at)?))),
    };
    inner.or_else(|| (!item.is_array_of_tables() && holds(item.span())).then(Vec::new))
}
