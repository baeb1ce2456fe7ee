//! Lets several processes share one run, as Spark's tasks do. None of it is promised.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::ArrowError;
use flatmill_core::cleanse::{ColumnSource, UniqueKey};
use flatmill_core::error::Error as Inner;
use flatmill_core::lookup::ListRows;
use flatmill_core::problem::Secrecy;

use super::lists::key_secrecy;
use crate::error::Error;
use crate::job::Job;

/// The key of a stream's metadata that holds what messages call the list.
const FILE: &str = "file";

#[doc(hidden)]
impl Job {
    /// Reads the lists and the date, as the start of a run does. `writes` says that it is for [`Job::write`].
    ///
    /// It gives an Arrow stream for each list, in the job's order, and `current_date` in days since 1970.
    pub fn outside_values(&self, writes: bool) -> Result<(Vec<Vec<u8>>, i32), Error> {
        let job = self.for_run(writes, None).map_err(Error::new)?;
        let lists = job.plan.job.lookup.iter().filter_map(|lookup| lookup.list.rows());
        let lists = lists.map(|rows| to_bytes(rows).expect("integers and texts can be written to memory"));
        Ok((lists.collect(), job.plan.job.today))
    }

    /// The job as that run has it. It must have the text and the set values of the job that gave the lists.
    pub fn with_shipped(&self, lists: &[impl AsRef<[u8]>], today: i32) -> Result<Job, Error> {
        let damaged = || Error::new(Inner::stopped("the lists that came with the job are damaged"));
        let lists: Option<Vec<_>> = lists.iter().map(|bytes| from_bytes(bytes.as_ref(), key_secrecy(self))).collect();
        let lists = lists.filter(|lists| lists.len() == self.plan.job.lookup.len()).ok_or_else(damaged)?;
        self.with_params().and_then(|job| job.with_outside_values(lists, Some(today))).map_err(Error::new)
    }

    /// Whether a record can be the duplicate of one in another file, so that one process must read all files.
    pub fn compares_files(&self) -> bool {
        let is_by_file = |key: &UniqueKey| key.sources.iter().any(|source| matches!(source, ColumnSource::File));
        !self.plan.cleanser.rules.iter().flat_map(|rules| &rules.unique).all(is_by_file)
    }
}

fn to_bytes(ListRows { file, table, .. }: &ListRows) -> Result<Vec<u8>, ArrowError> {
    let schema = Arc::unwrap_or_clone(table.schema()).with_metadata([(FILE.to_owned(), file.clone())]);
    let mut writer = StreamWriter::try_new(Vec::new(), &schema)?;
    writer.write(table)?;
    writer.into_inner()
}

fn from_bytes(bytes: &[u8], secrecy: Secrecy) -> Option<ListRows> {
    let table: RecordBatch = StreamReader::try_new(bytes, None).ok()?.next()?.ok()?;
    Some(ListRows { file: table.schema_ref().metadata().get(FILE)?.clone(), table, secrecy })
}
