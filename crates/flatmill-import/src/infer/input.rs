//! The file, read as often as needed by trial jobs.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use arrow_array::RecordBatch;
use flatmill_core::encoding::Encoding;
use flatmill_core::error::{Error, Result};
use flatmill_core::file::SharedFile;
use flatmill_core::job::Source;
use flatmill_core::plan::Plan;
use flatmill_core::pool::Pool;
use flatmill_core::problem::show::Escaped;
use flatmill_core::problem::{Kind, Problem};
use flatmill_core::run::{Options, Reading};
use flatmill_core::sink::Settled;
use flatmill_io::table::TableFile;

use crate::draft::Draft;
use crate::layout::FileNames;

/// The longest line that is looked at, and the longest that a job reads without saying so.
pub(super) const LONGEST_LINE: usize = 1 << 20;
pub(super) const USUAL_LINE: usize = 65_536;

pub(super) struct InputFile<'a> {
    pub name: &'a str,
    pub encoding: Encoding,
    pub file: &'a SharedFile,
    pool: Pool,
}

/// The records that a trial job discards.
#[derive(Default)]
pub(super) struct Rejects {
    pub count: u64,
    /// How many records were read, these among them.
    pub read: u64,
    pub first: Option<Problem>,
    /// The first line that is longer than the job allows.
    pub long_line: Option<u64>,
}

impl<'a> InputFile<'a> {
    pub(super) fn new(name: &'a str, file: &'a SharedFile, encoding: Encoding) -> InputFile<'a> {
        InputFile { name, encoding, file, pool: Pool::new(None) }
    }

    pub(super) fn failure(&self, cause: io::Error) -> Error {
        Error::reading(Escaped(self.name), cause)
    }

    pub(super) fn size(&self) -> Result<u64> {
        self.file.size().map_err(|cause| self.failure(cause))
    }

    pub(super) fn bytes(&self, from: u64, most: usize) -> Result<Vec<u8>> {
        let mut file = self.file;
        let mut bytes = Vec::new();
        let read = file.seek(SeekFrom::Start(from)).and_then(|_| file.take(most as u64).read_to_end(&mut bytes));
        read.map(|_| bytes).map_err(|cause| self.failure(cause))
    }

    pub(super) fn refusal(&self, why: &str) -> Error {
        Error::stopped(format!("{}: {why}", Escaped(self.name)))
    }

    pub(super) fn wrong_encoding(&self, line: u64) -> Error {
        Error::stopped(format!(
            "{}, line {line}: the bytes are not {} text, and an encoding is never guessed; name the file's \
             `--encoding` (`encoding=` in Python), such as windows-1252, utf-16le or, for EBCDIC, cp037",
            Escaped(self.name),
            self.encoding.name()
        ))
    }

    pub(super) fn plan(&self, job: &Draft) -> Result<Arc<Plan>> {
        let source = Source::new(self.name.into(), job.clone().finish(&FileNames::one(self.name))?.job.into_bytes())?;
        Plan::new(&source, source.parse()?).map(Arc::new)
    }

    /// Gives `take` each record type's clean rows under a trial job.
    pub(super) fn scan(&self, job: &Draft, mut take: impl FnMut(usize, &RecordBatch)) -> Result<Rejects> {
        let (plan, options) = (self.plan(job)?, Options::new(self.pool.clone()));
        let mut file = self.file;
        file.rewind().map_err(|cause| self.failure(cause))?;
        let reading: Box<dyn Iterator<Item = Result<Settled>>> = if plan.reads_tables() {
            let table = TableFile::open(file, &plan).map_err(|cause| self.failure(cause))?;
            Box::new(Reading::of_batches(plan, self.name, table.schema.clone(), table, options)?)
        } else {
            Box::new(Reading::new(plan, self.name, file, options))
        };
        let mut rejects = Rejects::default();
        for settled in reading {
            let settled = settled?;
            let first_of = |kind| settled.problems.iter().find(|problem| problem.kind() == kind).map(Problem::line);
            if let Some(line) = first_of(Kind::ProcessingError) {
                return Err(self.wrong_encoding(line));
            }
            rejects.long_line = rejects.long_line.or(first_of(Kind::LongLine));
            if let Some(stop) = settled.stop {
                return Err(stop);
            }
            rejects.count += settled.counts.discarded;
            rejects.read += settled.counts.read;
            rejects.first = rejects.first.or(settled.problems.into_iter().next());
            settled.batches.iter().enumerate().for_each(|(table, batch)| take(table, batch));
        }
        Ok(rejects)
    }
}
