//! A test: a run of the engine over a whole file, which keeps counts, samples and the rejects.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use flatmill::{JudgedRecords, Progress, Report, Status};
use flatmill_core::error::{Error, Result};
use flatmill_core::plan::Plan;
use serde::Serialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::check::readable_plan;
use super::input_file::InputFile;
use super::sample::{CappedList, Sample};
use crate::failure::{Answer, Failure};

/// A job that is valid, and that the page can run.
pub(crate) struct TestedJob {
    pub toml: String,
    plan: Plan,
    /// The job without its own output, reject file and `move_to`.
    runnable: flatmill::Job,
}

impl TestedJob {
    pub(crate) fn new(toml: String) -> Answer<TestedJob> {
        let plan = readable_plan(&toml, |_| false)?;
        let runnable = flatmill::Job::parse(&toml).and_then(|job| job.without_deliveries());
        Ok(TestedJob { toml, plan, runnable: runnable.map_err(Failure::refused)? })
    }

    pub(crate) fn table_names(&self) -> Vec<&str> {
        self.plan.outputs.iter().map(|table| &*table.name).collect()
    }
}

pub(crate) struct Test {
    pub id: u64,
    pub job: TestedJob,
    pub file: Arc<InputFile>,
    /// Holds the reject files and their reasons.
    folder: TempDir,
    started: Instant,
    bytes_read: AtomicU64,
    records_read: AtomicU64,
    cancelled: AtomicBool,
    end: OnceLock<TestEnd>,
}

struct TestEnd {
    /// `None` if the test was cancelled first.
    result: Option<TestResult>,
    duration: Duration,
}

#[derive(Serialize)]
struct TestResult {
    report: Report,
    stop: Option<String>,
    #[serde(flatten)]
    sample: Sample,
    fields: Vec<Value>,
    rejects: CappedList<Value>,
    /// The report's list of reject files, which the page does not get, since it holds the server's own paths.
    #[serde(skip)]
    reject_files: Vec<String>,
}

impl Test {
    /// The test makes a folder of its own inside `folder`.
    pub(crate) fn new(id: u64, job: TestedJob, file: Arc<InputFile>, folder: &Path) -> Result<Test> {
        Ok(Test {
            id,
            job,
            file,
            folder: tempfile::tempdir_in(folder).map_err(Error::spooling)?,
            started: Instant::now(),
            bytes_read: AtomicU64::new(0),
            records_read: AtomicU64::new(0),
            cancelled: AtomicBool::new(false),
            end: OnceLock::new(),
        })
    }

    /// Reads the whole file on this thread, unless the test is cancelled first.
    pub(crate) fn run(&self) {
        let mut sample = Sample::new(&self.job.plan);
        let mut rejects = CappedList::default();
        let mut counts = CountsByField::default();
        let run = self.file.run(&self.job.runnable).detailed().cancel_on(&self.cancelled);
        let run = run.rejects(without_placeholders(&self.folder.path().join("rejected.txt")));
        let outcome = run.on_progress(|progress| self.note_progress(progress)).stream(|judged| {
            counts.add(&judged);
            rejects.add_problems(judged.reasons().into_iter());
            if let JudgedRecords::Block(settled) = &judged {
                sample.add(settled);
            }
            Ok(())
        });

        let stop = outcome.as_ref().err().map(|error| format!("{error:#}"));
        let mut report = outcome.unwrap_or_else(|error| error.report().cloned().unwrap_or_default());
        if stop.is_some() {
            report.status = Status::Stopped;
        }
        let reject_files = std::mem::take(&mut report.reject_files);
        self.end_with(Some(TestResult { report, stop, sample, fields: counts.to_json(), rejects, reject_files }));
    }

    pub(crate) fn cancel(&self) {
        self.end_with(None);
        self.cancelled.store(true, Ordering::SeqCst);
    }

    /// Only the first end counts.
    fn end_with(&self, result: Option<TestResult>) {
        _ = self.end.set(TestEnd { result, duration: self.started.elapsed() });
    }

    fn note_progress(&self, progress: Progress) {
        self.bytes_read.store(progress.bytes, Ordering::Relaxed);
        self.records_read.store(progress.records, Ordering::Relaxed);
    }

    fn result(&self) -> Option<&TestResult> {
        self.end.get()?.result.as_ref()
    }

    /// Whether it has read the file to its end, and nothing stopped it.
    pub(crate) fn has_finished(&self) -> bool {
        self.result().is_some_and(|result| result.stop.is_none())
    }

    /// The reject files that it has written, once it has ended.
    pub(crate) fn reject_files(&self) -> Vec<PathBuf> {
        // A report spells a path for people, so only the file's name is taken from it.
        let shown = self.result().into_iter().flat_map(|result| &result.reject_files);
        shown.filter_map(|path| Path::new(path).file_name()).map(|name| self.folder.path().join(name)).collect()
    }

    pub(crate) fn describe(&self) -> Value {
        let end = self.end.get();
        let state = match end {
            None => "running",
            Some(TestEnd { result: None, .. }) => "cancelled",
            Some(_) => "done",
        };
        json!({
            "id": self.id,
            "state": state,
            "done": self.bytes_read.load(Ordering::Relaxed).min(self.file.size),
            "size": self.file.size,
            "read": self.records_read.load(Ordering::Relaxed),
            "seconds": end.map_or_else(|| self.started.elapsed(), |end| end.duration).as_secs_f64(),
            "result": end.and_then(|end| end.result.as_ref()),
        })
    }
}

/// Spells a path so that a run takes no brace in it for the start of a placeholder such as `{input}`.
pub(crate) fn without_placeholders(path: &Path) -> PathBuf {
    path.to_str().map_or_else(|| path.into(), |text| text.replace('{', "{{").into())
}

#[derive(Default)]
struct FieldCounts {
    problems: u64,
    repairs: u64,
}

/// The key is the name of a record type and that of a field. A problem may lack either.
#[derive(Default)]
struct CountsByField(BTreeMap<[Option<String>; 2], FieldCounts>);

impl CountsByField {
    fn add(&mut self, judged: &JudgedRecords<'_>) {
        // A block is counted on its own first, so that each name is copied once.
        let mut in_block = BTreeMap::<_, FieldCounts>::new();
        for problem in judged.problems() {
            in_block.entry([problem.record(), problem.field()]).or_default().problems += 1;
        }
        for repair in judged.repairs() {
            in_block.entry([Some(&*repair.record), Some(&*repair.field.name)]).or_default().repairs += 1;
        }
        for (names, counts) in in_block {
            let total = self.0.entry(names.map(|name| name.map(String::from))).or_default();
            total.problems += counts.problems;
            total.repairs += counts.repairs;
        }
    }

    fn to_json(&self) -> Vec<Value> {
        let rows = self.0.iter().map(|([record, field], counts)| {
            json!({ "record": record, "field": field, "problems": counts.problems, "repairs": counts.repairs })
        });
        rows.collect()
    }
}
