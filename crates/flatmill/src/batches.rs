//! A job's clean records as an iterator of Arrow batches.

use std::io::Read;
use std::num::NonZeroUsize;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use flatmill_core::error::{Error as Inner, Result};
use flatmill_core::job::OutputFormat;
use flatmill_core::plan::Plan;
use flatmill_core::pool::Pool;
use flatmill_core::run::{Options, Reading};

use crate::output::table_names;
use crate::{Error, Job, Problem, Report, Status};

const NAME: &str = "input";

/// The clean records of one input, in order. See [`Job::batches`].
///
/// Discarded records are in no batch: look at [`report`](Batches::report) afterwards, or take each problem with
/// [`on_problem`](Batches::on_problem). After an error, the batches so far are not the whole input.
pub struct Batches<'a, R> {
    reading: Reading<R>,
    /// The plan, until the input has had its last verdict.
    unjudged: Option<Arc<Plan>>,
    schema: SchemaRef,
    report: Report,
    on_problem: Box<dyn FnMut(&Problem) + Send + 'a>,
    stop: Option<Inner>,
}

/// The schema of a plan's one table. `picker` is what the caller picks a record type with.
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

impl<'a, R: Read> Batches<'a, R> {
    pub(crate) fn new(job: &Job, input: R) -> Result<Self> {
        let plan = job.in_mode(&job.plan_for(OutputFormat::Arrow, None)?, job.mode)?;
        let schema = only_schema(&plan, "`with_records`")?;
        let mut report = Report::default();
        report.open(NAME);
        Ok(Batches {
            reading: Reading::new(plan.clone(), NAME, input, Options::new(Pool::new(None))),
            unjudged: Some(plan),
            schema,
            report,
            on_problem: Box::new(|_| {}),
            stop: None,
        })
    }

    /// Uses this many threads, in place of one for each core.
    pub fn threads(mut self, threads: NonZeroUsize) -> Self {
        self.reading.options.pool = Pool::new(Some(threads));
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
                (self.report.status, self.unjudged) = (Status::Stopped, None);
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
