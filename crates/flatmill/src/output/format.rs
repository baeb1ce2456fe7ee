//! Chooses an output's format and compression, from the flags, the job and the name.

use flatmill_core::error::{Error, Result};
use flatmill_core::job::{self, Compression, OutputFormat};
use flatmill_io::file::Compression as Packing;

use crate::place::Place;

/// `asked` is the caller's format, and `by_flag` says that the place is the caller's too. Both win over the job.
pub fn format(settings: &job::Output, place: &Place, by_flag: bool, asked: Option<&str>) -> Result<OutputFormat> {
    let name = place.path().to_string_lossy();
    let asked = asked.map(str::parse).transpose().map_err(|why| Error::invalid(format!("the output format: {why}")))?;
    let by_name = OutputFormat::of(&name);
    let format = match asked.or(by_name.filter(|_| by_flag)).or(settings.format).or(by_name) {
        Some(format) => format,
        None if OutputFormat::extension(&name).is_none_or(|extension| extension == "txt") => OutputFormat::Csv,
        None => {
            let advice = "use an extension such as .csv or .parquet, or give `--to`";
            return Err(Error::invalid(format!("the name {place} does not say which format to write: {advice}")));
        }
    };
    if !format.is_plain() && Packing::of(place.path()) != Packing::None {
        let own = if format.compressions().is_empty() { "cannot be" } else { "has its own `compression`" };
        return Err(Error::invalid(format!("{place}: only text is packed; {format} {own}")));
    }
    Ok(format)
}

pub fn compression(settings: &job::Output, place: &Place, format: OutputFormat) -> Option<Compression> {
    match Packing::of(place.path()) {
        Packing::Gzip if format.is_plain() => Some(Compression::Gzip),
        Packing::Zstd if format.is_plain() => Some(Compression::Zstd),
        // A job's compression of its Parquet is not meant for the CSV that a flag asks for in its place.
        _ if settings.own_format().is_some_and(|own| own != format) => None,
        _ => settings.compression.filter(|compression| format.compressions().contains(compression)),
    }
}
