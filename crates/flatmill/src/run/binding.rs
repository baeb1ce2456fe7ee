//! What the command and the Python package need of a run. None of it is promised.

use std::fs::File;
use std::io::{Read, Seek};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use flatmill_core::error::{Error as Inner, Result};
use flatmill_core::format::lines::Part;
use flatmill_core::job::{Output, OutputFormat};
use flatmill_core::problem::show::Escaped;
use flatmill_core::sink::Reshape;
use flatmill_io::store::Location;

use super::Run;
use super::intake::find_inputs;
use crate::batches::only_schema;
use crate::inputs::{Given, Input};
use crate::{Error, Job, Problem, Report};

/// Stands in for a run's output.
pub struct Taker<'a> {
    pub reshape: Reshape,
    pub take: Take<'a>,
}

type Take<'a> = Box<dyn FnMut(Taken<'_>) -> Result<()> + 'a>;

/// What became of some of an input's records.
pub struct Taken<'t> {
    pub batches: Vec<RecordBatch>,
    pub problems: &'t [Problem],
    pub discarded: u64,
}

#[doc(hidden)]
impl Job {
    pub fn text(&self) -> &str {
        &self.source.text
    }

    /// The same job with none of its own deliveries, for [`Run::stream`], and the schema of its one table.
    pub fn for_stream(&self) -> Result<(Job, SchemaRef), Error> {
        let job = self.changed(|job| {
            let record = job.output.record.clone();
            job.output = Output { format: Some(OutputFormat::Arrow), record, ..Output::default() };
            (job.rejects.to, job.input.move_to, job.input.once) = (None, None, false);
        })?;
        let schema = only_schema(&job.plan, "`record`").map_err(Error::new)?;
        Ok((job, schema))
    }

    /// Whether a file of this name can be read in parts.
    pub fn splits(&self, path: &Path) -> bool {
        self.plan.split.is_some() && Input::of_file(Location::local(path), None).is_plain()
    }

    /// The part of a file whose lines start in `wanted`, with its name for messages and the job that reads it.
    pub fn part(
        &self,
        name: &str,
        file: &mut (impl Read + Seek),
        size: u64,
        wanted: Range<u64>,
    ) -> Result<(Job, String, Part), Error> {
        let lines = self.plan.split.as_ref().ok_or_else(|| Error::new(Inner::invalid("the job reads whole files")))?;
        let part =
            lines.part(name, file, size, wanted).map_err(|cause| Error::new(Inner::reading(Escaped(name), cause)))?;
        Ok((self.changed(|job| job.whole = Some(part.whole.clone()))?, part.name(lines), part))
    }
}

#[doc(hidden)]
impl<'a> Run<'a> {
    /// Adds exactly this local file to the inputs, under another name.
    pub fn alias(mut self, name: &str, path: &Path) -> Self {
        self.inputs.push(Given::Alias(name.into(), path.into()));
        self
    }

    /// Sets `flag` when delivery may begin. A caller that has cancelled the run and then sees it set must wait.
    pub fn announce_delivery(self, flag: &'a AtomicBool) -> Self {
        Run { announcement: Some(flag), ..self }
    }

    /// Executes the run with `take` as its output. There is a reject file only if one is named.
    pub fn stream(self, reshape: Reshape, take: impl FnMut(Taken<'_>) -> Result<()> + 'a) -> Result<Report, Error> {
        Run { taker: Some(Taker { reshape, take: Box::new(take) }), ..self }.execute()
    }

    /// Calls `read` with the name and unpacked bytes of each text in the inputs, and its file if that is plain.
    pub fn texts(mut self, mut read: impl FnMut(&str, &mut dyn Read, Option<File>) -> Result<()>) -> Result<()> {
        let context = self.context();
        find_inputs(&mut self, false, &context)?.iter_mut().try_for_each(|input| {
            input.open(&context)?.each_text(&Arc::default(), |text| read(text.name, text.bytes, text.second))
        })
    }
}
