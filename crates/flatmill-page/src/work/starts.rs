//! Jobs to start from: inferred, imported and built in.

use std::io::Read;
use std::path::Path;

use flatmill_core::encoding::Encoding;
use flatmill_core::job::JOB_SIZE_LIMIT;
use flatmill_import::{Imported, Kind};
use serde::Serialize;

use super::infer::infer_stored_file;
use super::input_file::InputFile;
use super::survey::structured_format;
use crate::failure::{Answer, Failure};

const SURVEYED_BYTES: usize = 64 << 10;

#[derive(Serialize)]
pub(crate) struct StartingJob {
    toml: String,
    notes: Vec<String>,
}

impl From<Imported> for StartingJob {
    fn from(Imported { job, warnings }: Imported) -> StartingJob {
        StartingJob { toml: job, notes: warnings }
    }
}

/// Of XML, JSON and EDI only the format is guessed, as the page offers their records.
pub(crate) fn infer(file: &InputFile, encoding: Option<&str>) -> Answer<StartingJob> {
    let refusal = match infer_stored_file(file.open()?, Path::new(&file.name), encoding) {
        Ok(inferred) => return Ok(inferred.into()),
        Err(refusal) => refusal,
    };
    let start = file.start(SURVEYED_BYTES)?;
    let encoding = Encoding::named(encoding.unwrap_or("utf-8"));
    let format = encoding.and_then(|encoding| structured_format(&start.bytes, encoding)).ok_or(refusal)?;
    let note = format!("This file is {}. Pick its records from what it holds.", format.to_uppercase());
    Ok(StartingJob { toml: format!("[input]\nformat = \"{format}\"\n"), notes: vec![note] })
}

pub(crate) fn import(file: &InputFile, kind: Option<Kind>, encoding: Option<&str>) -> Answer<StartingJob> {
    let mut bytes = Vec::new();
    file.open()?.take(JOB_SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes).map_err(|cause| file.failure(cause))?;
    Ok(flatmill_import::import(&file.name, &bytes, kind, encoding)?.into())
}

pub(crate) fn built_in(name: &str) -> Answer<StartingJob> {
    let found = flatmill::layouts().find(|(known, _)| *known == name);
    let (_, toml) = found.ok_or_else(|| Failure::missing("there is no such built-in layout"))?;
    Ok(StartingJob { toml: toml.into(), notes: Vec::new() })
}

/// The name of the built-in layout that a job is, if it is one.
pub(super) fn built_in_name(toml: &str) -> Option<&'static str> {
    flatmill::layouts().find(|(_, text)| *text == toml).map(|(name, _)| name)
}
