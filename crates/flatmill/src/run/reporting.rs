//! Writes the report, so that last night's never stands for this run.

use std::io::{self, Read, Write};
use std::path::Path;

use flatmill_core::sink::{Report, Status};
use flatmill_io::store::Context;

use crate::place::{Place, Target};

/// How every report starts.
const OPENING: &[u8] = b"{\n  \"status\": ";

pub fn write_report(mut file: Target, report: &Report) -> io::Result<()> {
    file.write_all(report.to_json().as_bytes())?;
    // A cancelled run has a report too.
    file.deliver(&Context::default())
}

/// Writes the report of a run that was refused before it began, unless `path` holds something else than a report.
///
/// The refusal is what the caller must see, so a failure here is passed over.
pub fn report_refusal(path: &Path) {
    let context = Context::default();
    let Ok(place) = Place::new(Path::new(""), path, &context) else { return };
    let Some(location) = place.file() else { return };
    let holds_report = || -> io::Result<bool> {
        let mut start = Vec::new();
        location.open(&context)?.take(OPENING.len() as u64).read_to_end(&mut start)?;
        Ok(start == OPENING)
    };
    if place.exists() && holds_report().unwrap_or(false) {
        let mut report = Report::default();
        report.status = Status::Stopped;
        _ = place.create().and_then(|file| write_report(file, &report));
    }
}
