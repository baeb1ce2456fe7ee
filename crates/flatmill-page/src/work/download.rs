//! Makes the files that are downloaded: a test's clean data, a written table, the rejects of either and their sheet,
//! and the job.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use flatmill_core::error::{Error, Result};
use flatmill_core::file::{SharedFile, Spool};
use flatmill_io::xlsx::MAX_ROWS;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::edit::{Operation, edit};
use super::input_file::{FileKind, InputFile, reasons_of};
use super::reject_sheet::SheetFormat;
use super::test::{Test, without_placeholders};
use super::tree::PathSegment;
use super::writing::Writing;
use crate::failure::{Answer, Failure};

/// The keys, by table, that say where a job reads and writes, and how its output is stored there.
const LOCATION_KEYS: [(&str, &[&str]); 3] = [
    ("input", &["path", "move_to", "once"]),
    ("output", &["to", "format", "compression", "partition_by", "table", "mode"]),
    ("rejects", &["to", "sheet"]),
];

/// A file that waits to be fetched, once. Each function that makes one takes the folder for temporary files.
pub(crate) struct Download {
    pub name: String,
    pub file: SharedFile,
}

impl Download {
    /// Runs a test's job again, as `flatmill run` would, but from the test's file to a temporary one.
    ///
    /// For a job with a `layout`, it is the file that the test wrote.
    pub(crate) fn of_clean_data(
        test: &Test,
        format: &str,
        record: Option<&str>,
        folder: &Path,
        cancel: &AtomicBool,
    ) -> Answer<Download> {
        check_current(test)?;
        if !test.has_finished() {
            return Err(Failure::refused("only a test that has finished has clean data"));
        }
        match test.written_file() {
            Some(path) if format == "fixed" => {
                return Ok(Download {
                    name: test.file.written_name(),
                    file: File::open(path).map(SharedFile::new).map_err(Error::spooling)?,
                });
            }
            // In another format, the rows that the layout refuses would be clean.
            Some(_) => return Err(Failure::refused("`format` is fixed, since the job has a `layout`")),
            None => check_clean_request(test, format, record)?,
        }
        let record = record.filter(|_| test.job.table_names().len() > 1);
        let job = test.job.variant(&without_locations(&test.job.toml)?)?;
        // A resubmission refuses to leave out a record type, so all are written, and one is taken.
        let (job, name) = match record {
            Some(_) if test.file.kind == FileKind::Rejects => (job, "{record}"),
            Some(name) => (job.with_records([name]).map_err(Failure::refused)?, "{record}"),
            None => (job, "clean"),
        };

        let folder = tempfile::tempdir_in(folder).map_err(Error::spooling)?;
        let clean = folder.path().join("clean");
        test.bytes_downloaded.store(0, Ordering::Relaxed);
        let outcome = test.file.run(&job, folder.path(), |run| {
            let run = run.format(format).corrected(test.job.corrections.list.clone()).cancel_on(cancel);
            let run = run.output(without_placeholders(&clean).join(name));
            let run = run.rejects(without_placeholders(&folder.path().join("rejects")));
            run.on_progress(|progress| test.bytes_downloaded.store(progress.bytes, Ordering::Relaxed)).execute()
        });
        test.file.check_unchanged()?;
        outcome?.map_err(Failure::refused)?;

        let record = record.unwrap_or("clean");
        let name = format!("{}-{record}.{format}", test.file.stem());
        Ok(Download { name, file: File::open(clean.join(record)).map(SharedFile::new).map_err(Error::spooling)? })
    }

    /// A zip with the reject file and its reasons. The files in an archive may need a reject file each.
    pub(crate) fn of_rejects(test: &Test) -> Answer<Download> {
        check_current(test)?;
        Download::of_reject_files(&test.reject_files(), &test.file)
    }

    /// Runs a test's job again, for the sheet of its rejects.
    pub(crate) fn of_reject_sheet(
        test: &Test,
        format: SheetFormat,
        folder: &Path,
        cancel: &AtomicBool,
    ) -> Answer<Download> {
        check_current(test)?;
        let folder = tempfile::tempdir_in(folder).map_err(Error::spooling)?;
        test.bytes_downloaded.store(0, Ordering::Relaxed);
        let outcome = test.run_into(folder.path(), |run| {
            let run = format.ask(run, folder.path()).cancel_on(cancel);
            run.on_progress(|progress| test.bytes_downloaded.store(progress.bytes, Ordering::Relaxed))
                .stream(|_| Ok(()))
        });
        test.file.check_unchanged()?;
        let stop = outcome?.err().map(|stop| format!("{stop:#}"));
        Download::of_sheet(format, folder.path(), stop.as_deref(), &test.file)
    }

    /// The sheet of the rows of `table` that were not written. `writing` must have been asked for it.
    pub(crate) fn of_unwritten_sheet(writing: &Writing, format: SheetFormat, table: &InputFile) -> Answer<Download> {
        Download::of_sheet(format, writing.rejects_folder.path(), writing.outcome.stop.as_deref(), table)
    }

    fn of_sheet(format: SheetFormat, folder: &Path, stop: Option<&str>, input: &InputFile) -> Answer<Download> {
        Ok(Download { name: format!("{}-{}", input.stem(), format.file_name()), file: format.take(folder, stop)? })
    }

    pub(crate) fn of_written_table(writing: &Writing) -> Answer<Download> {
        let file = writing
            .file
            .as_ref()
            .ok_or_else(|| Failure::refused(writing.outcome.stop.as_deref().unwrap_or_default()))?;
        Ok(Download { name: file.name.clone(), file: file.open()? })
    }

    /// A zip with the rows of `table` that were not written, and their reasons.
    pub(crate) fn of_unwritten_rows(writing: &Writing, table: &InputFile) -> Answer<Download> {
        Download::of_reject_files(&writing.reject_files, table)
    }

    fn of_reject_files(files: &[PathBuf], input: &InputFile) -> Answer<Download> {
        if files.is_empty() {
            return Err(Failure::missing("there is no reject file"));
        }
        let files: Vec<_> = files.iter().flat_map(|file| [file.clone(), reasons_of(file)]).collect();
        Ok(Download { name: format!("{}-rejected.zip", input.stem()), file: zipped(&files).map_err(Error::spooling)? })
    }

    pub(crate) fn of_text(name: String, text: &str) -> Result<Download> {
        let mut file = Spool::default();
        file.write_all(text.as_bytes()).map_err(Error::spooling)?;
        Ok(Download { name, file: SharedFile::new(file) })
    }
}

/// Refuses a download that would not be of what the page shows.
fn check_current(test: &Test) -> Answer<()> {
    if test.job.corrections.any_refused() {
        return Err(Failure::refused("a correction could not be made; run the test again without it"));
    }
    test.job.check_files_unchanged()?;
    test.file.check_unchanged()
}

fn check_clean_request(test: &Test, format: &str, record: Option<&str>) -> Answer<()> {
    if !["csv", "xlsx", "parquet"].contains(&format) {
        return Err(Failure::refused("`format` is csv, xlsx or parquet"));
    }
    let tables = test.job.table_names();
    let fits_one_file = match record {
        Some(name) => tables.contains(&name),
        None => tables.len() == 1 || format == "xlsx",
    };
    if !fits_one_file {
        return Err(Failure::refused(format!("`record` is one of {}", tables.join(", "))));
    }
    // A sheet's first row has the headings.
    let is_too_long = |&(name, rows): &(&str, usize)| rows >= MAX_ROWS && record.is_none_or(|asked| asked == name);
    match test.row_counts().find(is_too_long).filter(|_| format == "xlsx") {
        Some((name, rows)) => Err(Failure::refused(format!(
            "`{name}` has {rows} rows, and a sheet holds {} under its headings; download CSV or Parquet instead",
            MAX_ROWS - 1
        ))),
        None => Ok(()),
    }
}

fn without_locations(toml: &str) -> Answer<String> {
    let mut removals = Vec::new();
    for (table, keys) in LOCATION_KEYS {
        for &key in keys {
            removals.push(Operation::Remove {
                path: vec![PathSegment::Key(table.into()), PathSegment::Key(key.into())],
                default: None,
            });
        }
    }
    edit(toml, removals)
}

fn zipped(paths: &[PathBuf]) -> io::Result<SharedFile> {
    let mut zip = ZipWriter::new(Spool::default());
    for path in paths {
        let mut file = File::open(path)?;
        let is_large = file.metadata()?.len() > u64::from(u32::MAX / 2);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        zip.start_file(name, SimpleFileOptions::default().large_file(is_large))?;
        io::copy(&mut file, &mut zip)?;
    }
    Ok(SharedFile::new(zip.finish()?))
}
