//! The side of a pass that runs the job. It takes the engine's rows and problems, and sends them to the consumer.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::SyncSender;

use arrow_array::{RecordBatch, RecordBatchOptions, new_null_array};
use arrow_schema::SchemaRef;
use flatmill::{ErrorKind, JudgedRecords, Problem, Run};
use flatmill_core::error::Error;
use flatmill_core::sink::Reshape;

use crate::failure::Failure;
use crate::problems::ProblemLog;
use crate::source::{self, Source};
use crate::{floats, views};

/// What a pass that came to its end leaves behind.
pub(crate) struct Account {
    pub report: String,
    pub problems: ProblemLog,
}

/// What the run sends to its consumer.
pub(crate) enum Message {
    Batch(RecordBatch),
    /// A block in which records were discarded.
    Discarded {
        count: u64,
        first_problem: Option<String>,
    },
    /// The last message. A run that finished gives its report's warnings.
    End {
        account: Option<Account>,
        warnings: Result<Vec<String>, Failure>,
    },
}

/// What to read, and in which shape to give it.
#[derive(Clone)]
pub(crate) struct ReadSettings {
    pub job: flatmill::Job,
    pub sources: Vec<Source>,
    pub rejects: Option<PathBuf>,
    pub reject_sheet: Option<PathBuf>,
    pub threads: Option<NonZeroUsize>,
    /// For each column of `schema`, its index in the job's table.
    pub columns: Vec<usize>,
    pub schema: SchemaRef,
    /// Whether texts are given as string views.
    pub views: bool,
}

impl ReadSettings {
    /// Sets `lost_digits` if a column that was to be floats holds a number that none can. That batch must not be used.
    pub(crate) fn reshape(&self, lost_digits: Arc<AtomicBool>) -> Reshape {
        let indexes = self.columns.clone();
        let schema = self.schema.clone();
        let convert = if self.views { views::column } else { Arc::clone };
        Arc::new(move |batch| {
            let mut columns = Vec::with_capacity(indexes.len());
            for (&index, field) in indexes.iter().zip(schema.fields()) {
                let column = floats::column(&convert(batch.column(index)), field.data_type());
                columns.push(column.unwrap_or_else(|| {
                    lost_digits.store(true, Ordering::SeqCst);
                    new_null_array(field.data_type(), batch.num_rows())
                }));
            }
            let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
            RecordBatch::try_new_with_options(schema.clone(), columns, &options).expect("the schema is the columns'")
        })
    }

    /// Runs the job on this thread. It sends every message but the last, which it returns.
    pub(crate) fn produce(&self, consumer: &SyncSender<Message>, cancel: &AtomicBool) -> Message {
        let run = match source::start(&self.job, &self.sources, cancel) {
            Ok(run) => run,
            Err(failure) => return Message::End { account: None, warnings: Err(failure) },
        };
        let run = self.rejects.iter().fold(run, Run::rejects);
        let run = self.reject_sheet.iter().fold(run, Run::reject_sheet);
        let run = self.threads.into_iter().fold(run, Run::threads);
        let mut problems = ProblemLog::new();
        let lost_digits = Arc::new(AtomicBool::new(false));
        let outcome = run.reshape(self.reshape(lost_digits.clone())).stream(|judged| {
            if lost_digits.load(Ordering::SeqCst) {
                let advice = "it now has a number with more digits than a float keeps, so call `read_fwf` again";
                return Err(Error::stopped(format!("the file has changed since its types were inferred: {advice}")));
            }
            judged.problems().iter().try_for_each(|problem| problems.add(problem)).map_err(Error::spooling)?;
            send(judged, consumer)
        });
        let outcome = outcome.map_err(Failure::from);
        let report = outcome.as_ref().map_or_else(|failure| failure.report.clone(), |report| Some(report.to_json()));
        let account = report.map(|report| Account { report, problems });
        Message::End { account, warnings: outcome.map(|report| report.warnings) }
    }
}

/// Sends a block's discards, and then its rows.
fn send(judged: JudgedRecords<'_>, consumer: &SyncSender<Message>) -> Result<(), Error> {
    let send =
        |message| consumer.send(message).map_err(|_| Error::new(ErrorKind::Cancelled, "the stream was given up"));
    let count = judged.discarded();
    if count > 0 {
        send(Message::Discarded { count, first_problem: judged.problems().first().map(Problem::to_string) })?;
    }
    judged.into_batches().into_iter().filter(|batch| batch.num_rows() > 0).map(Message::Batch).try_for_each(send)
}
