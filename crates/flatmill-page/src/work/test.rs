//! A test: a run of the engine over a whole file, which keeps counts, samples and the rejects.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use flatmill::{JudgedRecords, Progress, Report, Run, Status};
use flatmill_core::error::{Error, Result};
use flatmill_core::plan::Plan;
use flatmill_core::problem::{Place, Problem};
use flatmill_core::sink::Verdict;
use serde::Serialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::check::{JobError, readable_plan};
use super::corrections::{AskedCorrection, Corrections, Outcome};
use super::faults::faults;
use super::field_counts::CountsByField;
use super::file_version::FileVersion;
use super::input_file::InputFile;
use super::outside::Outside;
use super::sample::{CappedList, Sample, shown_problem};
use super::starts::built_in_name;
use crate::failure::{Answer, Failure};

/// The name of the file that is written in a layout.
const WRITTEN: &str = "written";

/// A job that is valid, and that the page can run.
pub(crate) struct TestedJob {
    pub toml: String,
    plan: Plan,
    /// The job without its own output, reject file and `move_to`.
    runnable: flatmill::Job,
    /// Those of its layout and its lists.
    files_read: Vec<FileVersion>,
    pub(super) corrections: Corrections,
}

impl TestedJob {
    pub(crate) fn new(
        toml: String,
        is_strict: bool,
        corrections: Vec<AskedCorrection>,
        outside: Outside,
    ) -> Answer<TestedJob> {
        let plan = readable_plan(&toml, |_| false)?;
        let job = parse(&toml, is_strict)?;
        let job = outside.with_lists(&job).map_err(|refusal| JobError::of(&toml, refusal))?;
        let runnable = outside.with_layout(&job)?.without_deliveries().map_err(Failure::refused)?;
        let corrections = Corrections::new(corrections, &toml, &plan);
        Ok(TestedJob { toml, plan, corrections, files_read: outside.into_files_read(), runnable })
    }

    /// A job that differs from this one only in where it delivers, with the rules and the lists that were tested.
    pub(super) fn variant(&self, toml: &str) -> Answer<flatmill::Job> {
        let tested = &self.runnable.plan().job;
        let job = parse(toml, tested.is_strict)?.with_lists_from(&|_, wanted| {
            let same = tested.lookup.iter().find(|lookup| lookup.name == wanted.name);
            same.map(|lookup| lookup.list.clone()).ok_or_else(|| "it was not tested".into())
        });
        job.map_err(|refusal| JobError::of(toml, refusal).into())
    }

    pub(super) fn check_files_unchanged(&self) -> Answer<()> {
        self.files_read.iter().try_for_each(FileVersion::check_unchanged)
    }

    pub(crate) fn table_names(&self) -> Vec<&str> {
        self.plan.outputs.iter().map(|table| &*table.name).collect()
    }
}

fn parse(toml: &str, is_strict: bool) -> Answer<flatmill::Job> {
    let job = flatmill::Job::parse(toml).and_then(|job| job.without_keys());
    job.and_then(|job| if is_strict { job.with_strict_rules() } else { Ok(job) }).map_err(Failure::refused)
}

pub(crate) struct Test {
    pub id: u64,
    pub job: TestedJob,
    pub file: Arc<InputFile>,
    /// Holds the reject files and their reasons, and what is written in a layout.
    folder: TempDir,
    started: Instant,
    bytes_read: AtomicU64,
    records_read: AtomicU64,
    /// How many bytes of the file the latest download of clean data has read.
    pub bytes_downloaded: AtomicU64,
    cancelled: AtomicBool,
    end: OnceLock<TestEnd>,
}

struct TestEnd {
    /// `None` if the test was cancelled first.
    result: Option<TestResult>,
    duration: Duration,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TestResult {
    report: Report,
    stop: Option<String>,
    has_reject_file: bool,
    #[serde(flatten)]
    sample: Sample,
    fields: Vec<Value>,
    rejects: CappedList<Value>,
    corrections: Vec<Outcome>,
    /// How many clean rows each table has.
    #[serde(skip)]
    row_counts: Vec<usize>,
    /// The report's list of reject files, which the page does not get, since it holds the server's own paths.
    #[serde(skip)]
    reject_files: Vec<String>,
}

impl TestResult {
    fn add(&mut self, judged: &JudgedRecords<'_>, faults: &[&Problem], corrections: &Corrections) {
        self.rejects.offer(faults.iter().filter(|problem| costs_records(problem, judged)).map(|problem| {
            let (mut shown, bytes) = shown_problem(problem);
            shown["target"] = json!(corrections.target(problem));
            (shown, bytes)
        }));
        if let JudgedRecords::Block(settled) = judged {
            self.sample.add(settled);
            corrections.note(settled, &mut self.corrections);
            self.row_counts.iter_mut().zip(&settled.batches).for_each(|(count, batch)| *count += batch.num_rows());
        }
    }
}

/// Whether a problem's record is discarded or rejected. For one that names no record, any of its block will do.
fn costs_records(problem: &Problem, judged: &JudgedRecords<'_>) -> bool {
    let JudgedRecords::Block(settled) = judged else { return true };
    match Place::of(problem).and_then(|place| settled.detail.verdict(place.index)) {
        Some(verdict) => !matches!(verdict, Verdict::Clean | Verdict::Filtered),
        None => settled.counts.discarded + settled.counts.rejected > 0 || settled.stop.is_some(),
    }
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
            bytes_downloaded: AtomicU64::new(0),
            cancelled: AtomicBool::new(false),
            end: OnceLock::new(),
        })
    }

    /// Reads the whole file on this thread, unless the test is cancelled first.
    pub(crate) fn run(&self) {
        let corrections = &self.job.corrections;
        let mut result = TestResult {
            report: Report::default(),
            stop: None,
            has_reject_file: false,
            sample: Sample::new(&self.job.plan),
            fields: Vec::new(),
            rejects: CappedList::default(),
            corrections: vec![Outcome::default(); corrections.list.len()],
            row_counts: vec![0; self.job.plan.outputs.len()],
            reject_files: Vec::new(),
        };
        let mut counts = CountsByField::default();
        let outcome = self.run_into(self.folder.path(), |run| {
            let run = run.detailed().cancel_on(&self.cancelled);
            run.on_progress(|progress| self.note_progress(progress)).stream(|judged| {
                let faults = faults(judged.problems());
                counts.add(&faults, judged.repairs());
                result.add(&judged, &faults, corrections);
                Ok(())
            })
        });

        (result.report, result.stop) = match outcome {
            Ok(Ok(report)) => (report, None),
            Ok(Err(stop)) => (stop.report().cloned().unwrap_or_default(), Some(format!("{stop:#}"))),
            Err(failure) => (Report::default(), Some(format!("{failure:#}"))),
        };
        if result.stop.is_some() {
            result.report.status = Status::Stopped;
        }
        result.fields = counts.to_json();
        result.reject_files = std::mem::take(&mut result.report.reject_files);
        result.has_reject_file = !result.reject_files.is_empty();
        corrections.conclude(&mut result.corrections, result.stop.is_none());
        self.end_with(Some(result));
    }

    /// Gives `carry_out` a run of the corrected file, which writes its files in `folder`.
    pub(super) fn run_into<'t, T>(&'t self, folder: &Path, carry_out: impl FnOnce(Run<'t>) -> T) -> Result<T> {
        self.file.run(&self.job.runnable, folder, |run| {
            let rejects = folder.join(self.job.plan.job.input.format.default_rejects());
            let run = run.corrected(self.job.corrections.list.clone()).rejects(without_placeholders(&rejects));
            // A layout may refuse what only the whole file shows, such as a total that is too wide.
            let written = self.job.runnable.has_layout().then(|| without_placeholders(&folder.join(WRITTEN)));
            carry_out(written.into_iter().fold(run, Run::output))
        })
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

    /// The name of each table, and how many clean rows it has.
    pub(crate) fn row_counts(&self) -> impl Iterator<Item = (&str, usize)> {
        self.job.table_names().into_iter().zip(self.result().into_iter().flat_map(|result| result.row_counts.clone()))
    }

    /// The reject files that it has written, once it has ended.
    pub(crate) fn reject_files(&self) -> Vec<PathBuf> {
        self.result().map(|result| reject_files_in(self.folder.path(), &result.reject_files)).unwrap_or_default()
    }

    /// Where it writes the clean rows, if the job has a `layout`.
    pub(super) fn written_file(&self) -> Option<PathBuf> {
        self.job.runnable.has_layout().then(|| self.folder.path().join(WRITTEN))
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
            "downloaded": self.bytes_downloaded.load(Ordering::Relaxed).min(self.file.size),
            "size": self.file.size,
            "read": self.records_read.load(Ordering::Relaxed),
            "seconds": end.map_or_else(|| self.started.elapsed(), |end| end.duration).as_secs_f64(),
            "isOutdated": self.job.check_files_unchanged().is_err(),
            "builtIn": built_in_name(&self.job.toml),
            "result": end.and_then(|end| end.result.as_ref()),
        })
    }
}

/// The files in `folder` that a report lists. It spells a path for people, so only the file's name is taken from it.
pub(super) fn reject_files_in(folder: &Path, listed: &[String]) -> Vec<PathBuf> {
    listed.iter().filter_map(|path| Path::new(path).file_name()).map(|name| folder.join(name)).collect()
}

/// Spells a path so that a run takes no brace in it for the start of a placeholder such as `{input}`.
pub(crate) fn without_placeholders(path: &Path) -> PathBuf {
    path.to_str().map_or_else(|| path.into(), |text| text.replace('{', "{{").into())
}
