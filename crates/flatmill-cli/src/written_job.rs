//! Delivers a job that flatmill wrote.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use flatmill_core::error::{Error, ErrorKind, Result};
use flatmill_import::Imported;
use flatmill_io::file::{Staged, same_file};
use flatmill_io::store::Staging;

use crate::exit;
use crate::log::say;

/// Writes the job that `make` makes from `input` to `output` or standard output, and its warnings to standard error.
pub(crate) fn deliver(input: &Path, output: Option<&Path>, make: impl FnOnce() -> Result<Imported>) -> ExitCode {
    match write(input, output.filter(|path| path.as_os_str() != "-"), make) {
        Err(error) if error.kind != ErrorKind::ClosedPipe => {
            say(format_args!("error: {error:#}"));
            exit::code(error.kind)
        }
        _ => ExitCode::SUCCESS,
    }
}

fn write(input: &Path, output: Option<&Path>, make: impl FnOnce() -> Result<Imported>) -> Result<()> {
    if output.is_some_and(|output| same_file(input, output)) {
        let input = input.display();
        return Err(Error::invalid(format!("{input} is both the input and the output; they must be different files")));
    }
    let Imported { job, warnings } = make()?;
    warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
    match output {
        None => io::stdout().write_all(job.as_bytes()).map_err(|cause| Error::writing("standard output", cause)),
        Some(path) => Staged::create(path)
            .and_then(|mut file| file.write_all(job.as_bytes()).and_then(|()| file.publish()))
            .map_err(|cause| Error::writing(path.display(), cause)),
    }
}
