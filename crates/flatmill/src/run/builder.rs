//! Describes a whole run.

use std::io::Read;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arrow_array::RecordBatchReader;
use flatmill_core::cleanse::Correction;
use flatmill_core::plan::Mode;
use flatmill_core::problem::Problem;
use flatmill_core::sink::Reshape;
use flatmill_io::store::Context;

use super::consumer::Consumer;
use crate::inputs::GivenInput;
use crate::job::Job;
use crate::pgp::{InputOrigin, load_keys};

/// A run about to start. What is set here wins over the job. See [`Job::run`].
///
/// Paths are relative to the working folder, and `-` is standard input or output.
#[must_use = "nothing happens before `execute` or `check`"]
pub struct Run<'a> {
    pub(super) job: &'a Job,
    pub(super) mode: Mode,
    pub(super) inputs: Vec<GivenInput<'a>>,
    pub(super) output: Option<PathBuf>,
    pub(super) format: Option<String>,
    pub(super) rejects: Option<PathBuf>,
    pub(super) reject_sheet: Option<PathBuf>,
    /// Whether a run that stops leaves a reject file even if nothing names one.
    pub(super) leaves_unnamed_rejects: bool,
    pub(super) report: Option<PathBuf>,
    pub(super) repairs: Option<PathBuf>,
    pub(super) threads: Option<NonZeroUsize>,
    pub(super) cancel: Option<&'a AtomicBool>,
    pub(super) announcement: Option<&'a AtomicBool>,
    pub(super) on_problem: Box<dyn FnMut(&Problem) + 'a>,
    pub(super) on_progress: Box<dyn FnMut(Progress) + 'a>,
    pub(super) consumer: Option<Consumer<'a>>,
    pub(super) reshape: Option<Reshape>,
    pub(super) is_detailed: bool,
    pub(super) corrections: Arc<[Correction]>,
    /// Whether the inputs are tables, to be written in the job's layout.
    pub(super) writes: bool,
    pub(super) table: TableOptions,
}

/// How to read the tables that are written.
#[derive(Default, PartialEq)]
pub(super) struct TableOptions {
    pub query: Option<String>,
    pub sheet: Option<String>,
    pub encoding: Option<String>,
}

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Bytes read from files, as stored.
    pub bytes: u64,
    /// The size of all inputs, if it is known.
    pub total_bytes: Option<u64>,
    /// Records read.
    pub records: u64,
}

impl Job {
    /// Starts to describe a whole run: inputs, clean output, rejects and report.
    pub fn run(&self) -> Run<'_> {
        Run::new(self)
    }

    /// Starts to describe a run the other way: its inputs are tables, and its output is a file in the job's layout.
    ///
    /// By default, nothing is written if any row cannot be. See [`Job::with_max_rejects`] and [`Job::with_value`].
    ///
    /// ```
    /// let job = flatmill::Job::parse(
    ///     r#"
    ///     [[record]]
    ///     fields = [{ name = "item", width = 6 }, { name = "count", width = 3, type = "integer" }]
    ///     "#,
    /// )?;
    /// let folder = tempfile::tempdir()?;
    /// let path = folder.path().join("stock.txt");
    /// job.write().reader("stock", &b"item,count\nbolts,12\n"[..]).output(&path).execute()?;
    /// assert_eq!(std::fs::read_to_string(path)?, "bolts  12\n");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn write(&self) -> Run<'_> {
        Run { writes: true, ..Run::new(self) }
    }
}

impl<'a> Run<'a> {
    fn new(job: &'a Job) -> Run<'a> {
        Run {
            job,
            mode: job.mode,
            inputs: Vec::new(),
            output: None,
            format: None,
            rejects: None,
            reject_sheet: None,
            leaves_unnamed_rejects: true,
            report: None,
            repairs: None,
            threads: None,
            cancel: None,
            announcement: None,
            on_problem: Box::new(|_| {}),
            on_progress: Box::new(|_| {}),
            consumer: None,
            reshape: None,
            is_detailed: false,
            corrections: Arc::default(),
            writes: false,
            table: TableOptions::default(),
        }
    }

    /// Adds a file or a glob to the inputs.
    pub fn input(mut self, path: impl AsRef<Path>) -> Self {
        self.inputs.push(GivenInput::Path(path.as_ref().into()));
        self
    }

    /// Adds any reader to the inputs, under a name for messages.
    pub fn reader(mut self, name: &str, reader: impl Read + 'a) -> Self {
        self.inputs.push(GivenInput::Reader(name.into(), Box::new(reader)));
        self
    }

    /// Adds Arrow batches to the inputs, under a name for messages.
    ///
    /// The job's `format` must be `"arrow"`, `"parquet"` or `"xlsx"`, which is then the format of its rejects.
    /// [`Job::write`] takes batches for any job.
    pub fn batches(mut self, name: &str, batches: impl RecordBatchReader + 'a) -> Self {
        self.inputs.push(GivenInput::Batches(name.into(), Box::new(batches)));
        self
    }

    /// For [`Job::write`]: the SQL query that gives the rows of an input that is a database.
    pub fn query(mut self, sql: &str) -> Self {
        self.table.query = Some(sql.into());
        self
    }

    /// For [`Job::write`]: the sheet to take from an input that is a workbook.
    pub fn sheet(mut self, name: &str) -> Self {
        self.table.sheet = Some(name.into());
        self
    }

    /// For [`Job::write`]: the encoding of an input that is delimited text, in place of UTF-8.
    pub fn table_encoding(mut self, name: &str) -> Self {
        self.table.encoding = Some(name.into());
        self
    }

    /// Where clean records go. With none here or in the job, they go to standard output.
    ///
    /// The path may hold `{input}`, `{folder}`, `{record}` and `{timestamp}`, as may those of the rejects.
    pub fn output(self, to: impl AsRef<Path>) -> Self {
        Run { output: Some(to.as_ref().into()), ..self }
    }

    /// The output's format, such as `"jsonl"`, in place of the one that its name implies.
    pub fn format(self, name: &str) -> Self {
        Run { format: Some(name.into()), ..self }
    }

    /// Where rejected records go.
    pub fn rejects(self, to: impl AsRef<Path>) -> Self {
        Run { rejects: Some(to.as_ref().into()), ..self }
    }

    /// Also writes a table of the rejected records and their reasons, to send back. It must end in `.xlsx` or `.csv`.
    pub fn reject_sheet(self, to: impl AsRef<Path>) -> Self {
        Run { reject_sheet: Some(to.as_ref().into()), ..self }
    }

    /// Also writes the [`Report`](crate::Report) as JSON, after a stop too.
    pub fn report(self, to: impl AsRef<Path>) -> Self {
        Run { report: Some(to.as_ref().into()), ..self }
    }

    /// Also writes a line of JSON for each repair in a clean record, after a stop too.
    pub fn repairs(self, to: impl AsRef<Path>) -> Self {
        Run { repairs: Some(to.as_ref().into()), ..self }
    }

    /// Uses this many threads, in place of one for each core.
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Run { threads: Some(threads), ..self }
    }

    /// Reads the inputs as corrected reject files. Each goes in once, no file is replaced, and no input is moved.
    pub fn resubmit(self) -> Self {
        Run { mode: Mode::Resubmit, ..self }
    }

    /// Ends the run, delivering nothing, soon after `flag` becomes true. A delivery that has begun is finished.
    pub fn cancel_on(self, flag: &'a AtomicBool) -> Self {
        Run { cancel: Some(flag), ..self }
    }

    /// Calls `each` with every problem, in input order.
    pub fn on_problem(self, each: impl FnMut(&Problem) + 'a) -> Self {
        Run { on_problem: Box::new(each), ..self }
    }

    /// Calls `each` often as the run goes on.
    pub fn on_progress(self, each: impl FnMut(Progress) + 'a) -> Self {
        Run { on_progress: Box::new(each), ..self }
    }

    /// It reads the job's keys.
    pub(super) fn context(&self) -> flatmill_core::error::Result<Context<'a>> {
        let origin = match self.mode {
            _ if self.writes => InputOrigin::User,
            Mode::First => InputOrigin::Sender,
            Mode::Resubmit => InputOrigin::SenderOrSelf,
        };
        let keys = load_keys(&self.job.plan.job.pgp, &self.job.folder, origin)?;
        Ok(Context::new(self.cancel, self.announcement).with_keys(keys))
    }
}
