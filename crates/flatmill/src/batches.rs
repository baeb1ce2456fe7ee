//! A job's clean records as an iterator of Arrow batches.

use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use flatmill_core::error::{Error as Inner, Result};
use flatmill_core::file::{SharedFile, Spool};
use flatmill_core::job::{Feature, OutputFormat};
use flatmill_core::plan::Plan;
use flatmill_core::pool::Pool;
use flatmill_core::problem::Problem;
use flatmill_core::run::{BatchInput, ByteInput, Options, Reading};
use flatmill_core::sink::{Report, Settled, Status};
use flatmill_io::table::TableFile;

use crate::error::Error;
use crate::job::Job;
use crate::output::table_names;

const NAME: &str = "input";

/// The clean records of one input, in order. See [`Job::batches`].
///
/// Discarded records are in no batch: look at [`report`](Batches::report) afterwards, or take each problem with
/// [`on_problem`](Batches::on_problem). After an error, the batches so far are not the whole input.
pub struct Batches<'a, R> {
    reading: AnyReading<R>,
    /// The plan, until it has checked `max_rejects` at the end of the input.
    unjudged: Option<Arc<Plan>>,
    schema: SchemaRef,
    report: Report,
    on_problem: Box<dyn FnMut(&Problem) + Send + 'a>,
    /// What ends the reading. It waits here while the batch before it is given.
    stop: Option<Inner>,
}

enum AnyReading<R> {
    Text(Box<Reading<ByteInput<R>>>),
    Table(Box<Reading<BatchInput<TableFile>>>),
}

impl<R: Read> AnyReading<R> {
    /// A table file is first copied to disk, since it is not read in order.
    fn new(plan: Arc<Plan>, mut input: R) -> Result<Self> {
        let options = Options::new(Pool::new(None));
        if !plan.job.input.format.has(Feature::TableFile) {
            return Ok(AnyReading::Text(Box::new(Reading::new(plan, NAME, input, options))));
        }
        let mut file = Spool::default();
        let table = io::copy(&mut input, &mut file).and_then(|_| TableFile::open(&SharedFile::new(file), &plan));
        let table = table.map_err(|cause| Inner::reading(NAME, cause))?;
        Ok(AnyReading::Table(Box::new(Reading::of_batches(plan, NAME, table.schema.clone(), table, options)?)))
    }

    fn options(&mut self) -> &mut Options {
        match self {
            AnyReading::Text(reading) => &mut reading.options,
            AnyReading::Table(reading) => &mut reading.options,
        }
    }

    fn next(&mut self) -> Option<Result<Settled>> {
        match self {
            AnyReading::Text(reading) => reading.next(),
            AnyReading::Table(reading) => reading.next(),
        }
    }
}

/// The schema of a plan's one table. `picker` names, for the message, the argument that picks a record type.
pub(crate) fn only_schema(plan: &Plan, picker: &str) -> Result<SchemaRef> {
    match &plan.outputs[..] {
        [only] => Ok(only.schema.clone()),
        [] => Err(Inner::invalid("the job has no [[record]] or [[header]] to give batches of")),
        several => Err(Inner::invalid(format!(
            "batches are of one table, and the job has several record types ({}): pick one with {picker}",
            table_names(several)
        ))),
    }
}

impl Job {
    /// The clean records of `input` as Arrow batches. Nothing is written, so no reject file either.
    ///
    /// Batches are of one table, so a job with several record types needs [`with_records`](Job::with_records) first.
    pub fn batches<'a, R: Read>(&self, input: R) -> Result<Batches<'a, R>, Error> {
        Batches::new(self, input).map_err(Error::new)
    }
}

impl<'a, R: Read> Batches<'a, R> {
    fn new(job: &Job, input: R) -> Result<Self> {
        let job = job.for_run(false, None)?;
        let plan = job.in_mode(&job.plan_for(OutputFormat::Arrow, None)?, job.mode)?;
        let schema = only_schema(&plan, "`with_records`")?;
        let mut report = Report::default();
        report.open(NAME);
        Ok(Batches {
            reading: AnyReading::new(plan.clone(), input)?,
            unjudged: Some(plan),
            schema,
            report,
            on_problem: Box::new(|_| {}),
            stop: None,
        })
    }

    /// Uses this many threads, in place of one for each core.
    pub fn threads(mut self, threads: NonZeroUsize) -> Self {
        self.reading.options().pool = Pool::new(Some(threads));
        self
    }

    /// Calls `each` with every problem, in input order.
    pub fn on_problem(self, each: impl FnMut(&Problem) + Send + 'a) -> Self {
        Batches { on_problem: Box::new(each), ..self }
    }

    /// The schema of every batch.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// The account of what has been read so far.
    pub fn report(&self) -> &Report {
        &self.report
    }
}

impl<R: Read> Iterator for Batches<'_, R> {
    type Item = Result<RecordBatch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(stop) = self.stop.take() {
                self.report.status = Status::Stopped;
                self.unjudged = None;
                return Some(Err(Error::after(stop, self.report.clone())));
            }
            match self.reading.next() {
                None => self.stop = self.unjudged.take()?.judge(&self.report).err(),
                Some(Err(failure)) => self.stop = Some(failure),
                Some(Ok(settled)) => {
                    self.report.add(&settled);
                    settled.problems.iter().for_each(&mut self.on_problem);
                    self.stop = settled.stop;
                    if let Some(batch) = settled.batches.into_iter().find(|batch| batch.num_rows() > 0) {
                        return Some(Ok(batch));
                    }
                }
            }
        }
    }
}
