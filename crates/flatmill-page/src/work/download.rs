//! Makes the files that are downloaded: a test's clean data, its rejects, and the job.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use flatmill_core::error::{Error, Result};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::edit::{Operation, edit};
use super::test::{Test, without_placeholders};
use super::tree::PathSegment;
use crate::failure::{Answer, Failure};

/// The keys, by table, that say where a job reads and writes, and how its output is stored there.
const LOCATION_KEYS: [(&str, &[&str]); 3] = [
    ("input", &["path", "move_to", "once"]),
    ("output", &["to", "format", "compression", "table", "mode"]),
    ("rejects", &["to"]),
];

/// A file that waits to be fetched, once. Each function that makes one takes the folder for temporary files.
pub(crate) struct Download {
    pub name: String,
    pub file: File,
}

impl Download {
    /// Runs a test's job again, as `flatmill run` would, but from the test's file to a temporary one.
    pub(crate) fn of_clean_data(
        test: &Test,
        format: &str,
        record: Option<&str>,
        folder: &Path,
        cancel: &AtomicBool,
    ) -> Answer<Download> {
        check_clean_request(test, format, record)?;
        let record = record.filter(|_| test.job.table_names().len() > 1);
        let mut job = without_locations(&test.job.toml)?;
        if let Some(name) = record {
            job = job.with_records([name]).map_err(Failure::refused)?;
        }

        let folder = tempfile::tempdir_in(folder).map_err(Error::spooling)?;
        let output = folder.path().join("clean");
        let run = test.file.run(&job).format(format).cancel_on(cancel);
        let run = run.output(without_placeholders(&output));
        let run = run.rejects(without_placeholders(&folder.path().join("rejects")));
        run.execute().map_err(Failure::refused)?;

        let stem = Path::new(&test.file.name).file_stem().unwrap_or_default().to_string_lossy();
        let name = format!("{stem}-{}.{format}", record.unwrap_or("clean"));
        Ok(Download { name, file: File::open(output).map_err(Error::spooling)? })
    }

    /// The files in an archive may need a reject file each. Those are downloaded as one zip.
    pub(crate) fn of_rejects(test: &Test, folder: &Path) -> Answer<Download> {
        let (name, file) = match &test.reject_files()[..] {
            [] => return Err(Failure::missing("this test has no reject file")),
            [only] if test.file.is_packed() => ("rejected.txt".into(), File::open(only)),
            [only] => (format!("rejected-{}", test.file.name), File::open(only)),
            several => ("rejected.zip".into(), zipped(several, folder)),
        };
        Ok(Download { name, file: file.map_err(Error::spooling)? })
    }

    pub(crate) fn of_text(name: String, text: &str, folder: &Path) -> Result<Download> {
        let mut file = tempfile::tempfile_in(folder).map_err(Error::spooling)?;
        file.write_all(text.as_bytes()).and_then(|()| file.rewind()).map_err(Error::spooling)?;
        Ok(Download { name, file })
    }
}

fn check_clean_request(test: &Test, format: &str, record: Option<&str>) -> Answer<()> {
    if !test.has_finished() {
        return Err(Failure::refused("only a test that has finished has clean data"));
    }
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
    Ok(())
}

fn without_locations(toml: &str) -> Answer<flatmill::Job> {
    let mut removals = Vec::new();
    for (table, keys) in LOCATION_KEYS {
        for &key in keys {
            removals
                .push(Operation::Remove { path: vec![PathSegment::Key(table.into()), PathSegment::Key(key.into())] });
        }
    }
    flatmill::Job::parse(&edit(toml, removals)?).map_err(Failure::refused)
}

fn zipped(paths: &[PathBuf], folder: &Path) -> io::Result<File> {
    let mut zip = ZipWriter::new(tempfile::tempfile_in(folder)?);
    for path in paths {
        let mut file = File::open(path)?;
        let is_large = file.metadata()?.len() > u64::from(u32::MAX / 2);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        zip.start_file(name, SimpleFileOptions::default().large_file(is_large))?;
        io::copy(&mut file, &mut zip)?;
    }
    let mut file = zip.finish()?;
    file.rewind()?;
    Ok(file)
}
