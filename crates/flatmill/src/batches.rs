//! A job's clean records as an iterator of Arrow batches.

use std::io::Read;
use std::num::NonZeroUsize;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use flatmill_core::error::{Error as Inner, Result};
use flatmill_core::pool::Pool;
use flatmill_core::run::{Options, Reading};

use crate::{Error, Job, Problem, Report, Status};

const NAME: &str = "input";

/// The clean records of one input, in order. See [`Job::batches`].
///
/// Discarded records are in no batch: look at [`report`](Batches::report) afterwards, or take each problem with
/// [`on_problem`](Batches::on_problem). After an error, the batches so far are not the whole input.
pub struct Batches<'a, R> {
    reading: Reading<R>,
    schema: SchemaRef,
    report: Report,
    on_problem: Box<dyn FnMut(&Problem) + Send + 'a>,
    stop: Option<Inner>,
}

impl<'a, R: Read> Batches<'a, R> {
    pub(crate) fn new(job: &Job, input: R) -> Result<Self> {
        let mut report = Report::default();
        report.open(NAME);
        Ok(Batches {
            reading: Reading::new(job.plan.clone(), NAME, input, Options::new(Pool::new(None))),
            schema: job.plan.outputs[0].schema.clone(),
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
                self.report.status = Status::Stopped;
                return Some(Err(Error::after(stop, self.report.clone())));
            }
            match self.reading.next()? {
                Err(failure) => self.stop = Some(failure),
                Ok(settled) => {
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
