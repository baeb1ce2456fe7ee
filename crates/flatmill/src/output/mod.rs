//! The clean path: chooses the output's format, and opens its sink.

mod file;

use std::io::{self, IsTerminal};

use flatmill_core::error::{Error, Result};
use flatmill_core::job::{Compression, OutputFormat};
use flatmill_core::pool::Pool;
use flatmill_core::sink::{Render, Sink};
use flatmill_io::file::Compression as Packing;

use crate::Job;
use crate::place::Place;

pub struct Output {
    pub place: Place,
    format: OutputFormat,
    compression: Option<Compression>,
}

impl Output {
    /// `to` and `format` are the caller's, which win over the job's.
    pub fn new(job: &Job, to: Option<&std::path::Path>, format: Option<&str>) -> Result<Output> {
        let settings = &job.plan.job.output;
        let place = Place::choose(to, &job.folder, settings.to.as_deref())?.unwrap_or(Place::Standard);
        let name = place.path().to_string_lossy();
        let asked =
            format.map(str::parse).transpose().map_err(|why| Error::invalid(format!("the output format: {why}")))?;
        let by_name = OutputFormat::of(&name);
        let format = match asked.or(by_name.filter(|_| to.is_some())).or(settings.format).or(by_name) {
            Some(format) => format,
            None if OutputFormat::extension(&name).is_none_or(|extension| extension == "txt") => OutputFormat::Csv,
            None => {
                let advice = "use an extension such as .csv or .parquet, or give `--to`";
                return Err(Error::invalid(format!("the name {place} does not say which format to write: {advice}")));
            }
        };
        let compression = match Packing::of(place.path()) {
            Packing::None => settings.compression.filter(|compression| format.compressions().contains(compression)),
            _ if !format.is_text() => {
                return Err(Error::invalid(format!(
                    "{place}: only text is packed; {format} has its own `compression`"
                )));
            }
            Packing::Gzip => Some(Compression::Gzip),
            Packing::Zstd => Some(Compression::Zstd),
        };
        // A job's compression of its Parquet is not meant for the CSV that a flag asks for in its place.
        let own_format = settings.format.or_else(|| OutputFormat::of(settings.to.as_deref()?));
        let meant = own_format.is_none_or(|own| own == format) || Packing::of(place.path()) != Packing::None;
        let compression = compression.filter(|_| meant);
        let readable = format.is_text() && compression.is_none_or(|compression| compression == Compression::None);
        if place == Place::Standard && !readable && io::stdout().is_terminal() {
            return Err(Error::invalid("this output is not for a terminal: name a file with `-o`, or pipe it"));
        }
        Ok(Output { place, format, compression })
    }

    pub fn open(&self, job: &Job, pool: &Pool) -> Result<(Box<dyn Sink>, Option<Render>)> {
        file::open(self, &job.plan, pool)
    }
}
