//! Writes an uploaded table in the job's layout, as `flatmill write` does, but to a temporary file.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use flatmill::{JudgedRecords, Report, Run};
use flatmill_core::error::Error;
use flatmill_core::format::lines::LineEnds;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tempfile::TempDir;

use super::check::{JobError, check};
use super::faults::faults;
use super::input_file::{FileKind, InputFile, Upload};
use super::outside::Outside;
use super::reject_sheet::SheetFormat;
use super::sample::{CappedList, shown_problem, shown_repair};
use super::sketch::Sketch;
use super::starts::built_in_name;
use super::test::{reject_files_in, without_placeholders};
use super::text::{Stage, Text, Window};
use crate::failure::Answer;

/// No more of the written file is read to show its first lines.
const SHOWN_BYTES: usize = 1 << 20;

/// The job, and the options of `flatmill write`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WriteCall {
    toml: String,
    #[serde(default)]
    set: Vec<(String, String)>,
    record: Option<String>,
    sheet: Option<String>,
    table_encoding: Option<String>,
    max_rejects: Option<String>,
    /// The format of the sheet to send back, if one is wanted.
    pub reject_sheet: Option<SheetFormat>,
}

/// A finished try at writing a table. Its files are removed with it.
pub(crate) struct Writing {
    /// `None` if the writing stopped.
    pub(super) file: Option<InputFile>,
    pub(super) reject_files: Vec<PathBuf>,
    pub outcome: WriteOutcome,
    pub(super) rejects_folder: TempDir,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WriteOutcome {
    report: Report,
    pub(super) stop: Option<String>,
    written: Option<WrittenFile>,
    problems: CappedList<Value>,
    problem_count: usize,
    repairs: CappedList<Value>,
    has_reject_file: bool,
    /// The name of the built-in layout that the job is, if it is one.
    built_in: Option<&'static str>,
}

#[derive(Serialize)]
struct WrittenFile {
    name: String,
    size: u64,
    text: Text,
}

impl WriteCall {
    fn job(&self) -> Result<flatmill::Job, flatmill::Error> {
        let mut job = flatmill::Job::parse(&self.toml)?.without_keys()?;
        if let Some(record) = &self.record {
            job = job.with_records([record])?;
        }
        if let Some(limit) = &self.max_rejects {
            job = job.with_max_rejects(limit)?;
        }
        Ok(self.set.iter().fold(job, |job, (field, value)| job.with_value(field, value)))
    }

    fn start<'j>(&self, job: &'j flatmill::Job, table: &InputFile) -> Run<'j> {
        let run = job.write().alias(&table.name, table.path()).detailed();
        let run = self.sheet.as_deref().into_iter().fold(run, Run::sheet);
        self.table_encoding.as_deref().into_iter().fold(run, Run::table_encoding)
    }
}

impl WriteOutcome {
    fn add(&mut self, judged: &JudgedRecords<'_>) {
        let faults = faults(judged.problems());
        self.problem_count += faults.len();
        self.problems.offer(faults.into_iter().map(shown_problem));
        self.repairs.offer(judged.repairs().iter().map(shown_repair));
    }
}

impl Writing {
    /// An invalid job is a failure, as is a list that cannot be read. Whatever else the command would refuse is the outcome's `stop`.
    pub(crate) fn new(
        call: &WriteCall,
        table: &InputFile,
        outside: &Outside,
        folder: &Path,
        cancel: &AtomicBool,
    ) -> Answer<Writing> {
        let separator = check(&call.toml)?.job.output.line_separator;
        let output = Upload::new(&table.written_name(), folder)?;
        let rejects_folder = tempfile::tempdir_in(folder).map_err(Error::spooling)?;
        let mut outcome = WriteOutcome { built_in: built_in_name(&call.toml), ..WriteOutcome::default() };

        let job = match call.job() {
            Ok(job) => Ok(outside.with_lists(&job).map_err(|refusal| JobError::of(&call.toml, refusal))?),
            refused => refused,
        };
        let ending = job.and_then(|job| {
            let run = call.start(&job, table).cancel_on(cancel).output(without_placeholders(&output.path));
            let run = call.reject_sheet.iter().fold(run, |run, format| format.ask(run, rejects_folder.path()));
            run.rejects(without_placeholders(&rejects_folder.path().join(rejects_name(table)))).stream(|judged| {
                outcome.add(&judged);
                Ok(())
            })
        });
        table.check_unchanged()?;
        (outcome.report, outcome.stop) = match ending {
            Ok(report) => (report, None),
            Err(stop) => (stop.report().cloned().unwrap_or_default(), Some(format!("{stop:#}"))),
        };
        // The page gets none of the server's own paths.
        outcome.report.resubmit = None;
        outcome.report.reject_sheets.clear();
        let reject_files = reject_files_in(rejects_folder.path(), &std::mem::take(&mut outcome.report.reject_files));
        outcome.has_reject_file = !reject_files.is_empty();

        let file = outcome.stop.is_none().then(|| output.finish(0, FileKind::Input)).transpose()?;
        outcome.written = file.as_ref().map(|file| WrittenFile::of(file, &call.toml, separator)).transpose()?;
        Ok(Writing { file, reject_files, outcome, rejects_folder })
    }
}

/// The rejects are a table of the same kind, but one that is not packed. Those of any workbook are xlsx.
fn rejects_name(table: &InputFile) -> PathBuf {
    let extension = Path::new(&table.name).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    Path::new("rejected").with_extension(match &*extension {
        "xlsx" | "xlsm" | "xls" | "ods" => "xlsx",
        "arrow" | "feather" | "ipc" => "arrow",
        own @ ("parquet" | "csv" | "tsv") => own,
        _ => "txt",
    })
}

impl WrittenFile {
    /// `separator` is the job's `line_separator` in `[output]`.
    fn of(file: &InputFile, toml: &str, separator: Option<String>) -> Answer<WrittenFile> {
        let start = file.start(SHOWN_BYTES)?;
        let mut sketch = Sketch::new(toml, file, &start.bytes);
        // The lines are shown as they were written, so no pre-processing rule applies.
        sketch.enabled = false;
        if let Some(separator) = separator {
            sketch.lines.ends = LineEnds::Exactly(separator);
        }
        let text = Window::new(&start, &sketch, Stage::Prepared).text(&sketch);
        Ok(WrittenFile { name: file.name.clone(), size: file.size, text })
    }
}
