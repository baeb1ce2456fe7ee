//! Writes the report, so that an earlier run's report is never taken for this one's.

use std::io::{self, Read, Write};
use std::path::Path;

use flatmill_core::sink::{Report, Status};
use flatmill_io::pgp::Audience;
use flatmill_io::store::Context;

use crate::endpoint::{Endpoint, EndpointWriter};

/// How every report starts.
const OPENING: &[u8] = b"{\n  \"status\": ";

pub(super) fn write_report(mut file: EndpointWriter, report: &Report) -> io::Result<()> {
    file.write_all(report.to_json().as_bytes())?;
    // A cancelled run has a report too.
    file.deliver(&Context::default())
}

/// Writes the report of a run that was refused before it began, unless `path` holds something else than a report.
///
/// The refusal is what the caller must see, so a failure here is passed over.
pub fn report_refusal(path: &Path) {
    let context = Context::default();
    let Ok(endpoint) = Endpoint::new(Path::new(""), path, &context) else { return };
    let Some(location) = endpoint.file() else { return };
    let holds_report = || -> io::Result<bool> {
        let mut start = Vec::new();
        location.open(&context)?.take(OPENING.len() as u64).read_to_end(&mut start)?;
        Ok(start == OPENING)
    };
    if endpoint.exists() && holds_report().unwrap_or(false) {
        let mut report = Report::default();
        report.status = Status::Stopped;
        _ = endpoint.create(Audience::Recipients, &context).and_then(|file| write_report(file, &report));
    }
}
