//! Chooses an output's format and compression, from the flags, the job and the name.

use flatmill_core::error::{Error, Result};
use flatmill_core::job::{self, Compression, OutputFormat};
use flatmill_io::file::Compression as FileCompression;
use flatmill_io::store::Found;

use crate::endpoint::Endpoint;

/// Who named the output's path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NamedBy {
    Caller,
    Job,
}

/// Whether the output is a lake's folder. The caller of a job with `partition_by` may name one file or stream instead.
pub(super) fn is_lake(settings: &job::Output, endpoint: &Endpoint, named_by: NamedBy) -> bool {
    let Some(location) = endpoint.location().filter(|_| !settings.partition_by.is_empty()) else { return false };
    if named_by == NamedBy::Job {
        return true;
    }
    let name = location.path().to_string_lossy();
    let names_file = OutputFormat::of(&name).is_some() || OutputFormat::extension(&name).is_some_and(|it| it == "txt");
    match names_file || location.is_stream() {
        true => location.find().is_ok_and(|found| found == Some(Found::Folder)),
        false => true,
    }
}

/// The format that the caller `asked` for comes first, then the extension of a path that the caller named, then the
/// job's `format`, and then the extension of the job's path. A lake has the job's own format unless another is `asked`.
pub(super) fn format(
    settings: &job::Output,
    endpoint: &Endpoint,
    asked: Option<&str>,
    named_by: NamedBy,
    is_lake: bool,
) -> Result<OutputFormat> {
    let name = endpoint.path().to_string_lossy();
    let asked = asked.map(str::parse).transpose().map_err(|why| Error::invalid(format!("the output format: {why}")))?;
    if let Some(format) = asked.or(settings.own_format()).filter(|_| is_lake) {
        return Ok(format);
    }
    let by_name = OutputFormat::of(&name);
    let format =
        match asked.or(by_name.filter(|_| named_by == NamedBy::Caller)).or(settings.stated_format()).or(by_name) {
            Some(format) => format,
            None if OutputFormat::extension(&name).is_none_or(|extension| extension == "txt") => OutputFormat::Csv,
            None => {
                let advice = "use an extension such as .csv or .parquet, or give `--to`";
                return Err(Error::invalid(format!(
                    "the name {endpoint} does not say which format to write: {advice}"
                )));
            }
        };
    if !format.is_plain() && FileCompression::of(endpoint.path()) != FileCompression::None {
        let own = if format.compressions().is_empty() { "cannot be" } else { "has its own `compression`" };
        return Err(Error::invalid(format!("{endpoint}: only text is packed; {format} {own}")));
    }
    Ok(format)
}

pub(super) fn compression(settings: &job::Output, endpoint: &Endpoint, format: OutputFormat) -> Option<Compression> {
    match FileCompression::of(endpoint.path()) {
        FileCompression::Gzip if format.is_plain() => Some(Compression::Gzip),
        FileCompression::Zstd if format.is_plain() => Some(Compression::Zstd),
        FileCompression::Bzip2 | FileCompression::Xz => None,
        // A job's compression of its Parquet is not meant for the CSV that a flag asks for instead.
        _ if settings.own_format().is_some_and(|own| own != format) => None,
        _ => settings.compression.filter(|compression| format.compressions().contains(compression)),
    }
}
