//! A job and its sources, which can be read any number of times.

use std::io::{self, BufWriter, Read, Seek, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow_array::{RecordBatch, RecordBatchOptions, new_null_array};
use arrow_schema::{Schema, SchemaRef};
use flatmill::{ErrorKind, Run};
use flatmill_core::error::Error;
use flatmill_core::problem::show::{Quoted, suggestion};
use flatmill_core::sink::Reshape;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use tempfile::SpooledTempFile;

use crate::export::{self, Batches};
use crate::failure::Failure;
use crate::floats::{self, Survey};
use crate::job::Job;
use crate::pass::{Pass, Step};
use crate::run::interruptible;
use crate::source::{self, Source};
use crate::views;

/// Problems of more bytes than this wait on disk.
const PROBLEMS_HELD: usize = 1 << 20;

/// What a pass that came to its end leaves behind.
pub struct Account {
    pub report: String,
    /// JSON Lines.
    problems: BufWriter<SpooledTempFile>,
}

#[derive(Clone)]
#[pyclass(frozen, module = "flatmill._native")]
pub struct Reader {
    job: flatmill::Job,
    pub sources: Vec<Source>,
    rejects: Option<PathBuf>,
    threads: Option<NonZeroUsize>,
    /// The place of each column in the job's table.
    columns: Vec<usize>,
    schema: SchemaRef,
    views: bool,
    account: Arc<Mutex<Option<Account>>>,
}

#[pymethods]
impl Reader {
    #[new]
    fn new(
        job: &Job,
        sources: Vec<Source>,
        rejects: Option<PathBuf>,
        threads: Option<NonZeroUsize>,
    ) -> Result<Reader, Failure> {
        let (job, schema) = job.0.for_stream()?;
        if let Some(field) = schema.fields().iter().find(|field| field.name().contains('\0')) {
            return Err(Failure::invalid(format!("rename the field {}: Arrow passes no NUL", Quoted(field.name()))));
        }
        let columns = (0..schema.fields().len()).collect();
        Ok(Reader { job, sources, rejects, threads, columns, schema, views: false, account: Arc::default() })
    }

    fn select(&self, names: Vec<String>) -> Result<Reader, Failure> {
        let mut places = Vec::new();
        for name in &names {
            let Some((place, _)) = self.schema.column_with_name(name) else {
                let advice = suggestion(name, self.schema.fields().iter().map(|field| field.name().as_str()));
                return Err(Failure::invalid(format!("`columns`: the record has no column {}{advice}", Quoted(name))));
            };
            if places.contains(&place) {
                return Err(Failure::invalid(format!("`columns` names {} twice", Quoted(name))));
            }
            places.push(place);
        }
        let schema = self.schema.project(&places).map_err(Failure::invalid)?.into();
        Ok(Reader { columns: places.iter().map(|&place| self.columns[place]).collect(), schema, ..self.clone() })
    }

    fn with_views(&self) -> Reader {
        let fields: Vec<_> = self.schema.fields().iter().map(|field| views::field(field)).collect();
        Reader { schema: Schema::new(fields).into(), views: true, ..self.clone() }
    }

    /// Gives floats for each decimal column that loses no digit by it. For a wide one, it reads the sources to find out.
    fn with_floats(&self, py: Python<'_>) -> PyResult<Reader> {
        let reader = self.clone();
        interruptible(py, move |cancel| {
            let mut survey = Survey::new(reader.schema.clone());
            if survey.needs_rows() {
                let run = source::start(&reader.job, &reader.sources, cancel)?;
                run.stream(reader.reshape(Arc::default()), |taken| {
                    taken.batches.iter().for_each(|batch| survey.see(batch));
                    Ok(())
                })?;
            }
            Ok(Reader { schema: survey.finish(), ..reader })
        })
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        export::schema(py, &self.schema)
    }

    fn capsule<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        export::stream(py, self.schema.clone(), Pass::new(self.clone()))
    }

    fn stream(&self) -> Stream {
        Stream(self.schema.clone(), Mutex::new(Pass::new(self.clone())))
    }

    fn report(&self) -> Option<String> {
        self.account().as_ref().map(|account| account.report.clone())
    }

    fn problems(&self) -> io::Result<Option<Vec<u8>>> {
        let lines = |account: &mut Account| {
            let mut lines = Vec::new();
            account.problems.rewind()?;
            account.problems.get_mut().read_to_end(&mut lines).map(|_| lines)
        };
        self.account().as_mut().map(lines).transpose()
    }
}

impl Reader {
    pub fn account(&self) -> MutexGuard<'_, Option<Account>> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sets `lost_digits` if a column that was to be floats holds a number that none can. That batch must not be used.
    fn reshape(&self, lost_digits: Arc<AtomicBool>) -> Reshape {
        let (places, schema) = (self.columns.clone(), self.schema.clone());
        let convert = if self.views { views::column } else { Arc::clone };
        Arc::new(move |batch| {
            let mut columns = Vec::with_capacity(places.len());
            for (&place, field) in places.iter().zip(schema.fields()) {
                let column = floats::column(&convert(batch.column(place)), field.data_type());
                columns.push(column.unwrap_or_else(|| {
                    lost_digits.store(true, Ordering::SeqCst);
                    new_null_array(field.data_type(), batch.num_rows())
                }));
            }
            let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
            RecordBatch::try_new_with_options(schema.clone(), columns, &options).expect("the schema is the columns'")
        })
    }

    /// Runs the job on this thread, sending every step but the last, which it returns.
    pub fn read(&self, steps: &SyncSender<Step>, cancel: &AtomicBool) -> Step {
        let run = match source::start(&self.job, &self.sources, cancel) {
            Ok(run) => self.threads.into_iter().fold(self.rejects.iter().fold(run, Run::rejects), Run::threads),
            Err(failure) => return Step::End(None, Err(failure)),
        };
        let mut problems = BufWriter::new(SpooledTempFile::new(PROBLEMS_HELD));
        let lost_digits = Arc::new(AtomicBool::new(false));
        let outcome = run.stream(self.reshape(lost_digits.clone()), |taken| {
            if lost_digits.load(Ordering::SeqCst) {
                let advice = "it now has a number with more digits than a float keeps, so call `read_fwf` again";
                return Err(Error::stopped(format!("the file has changed since its types were inferred: {advice}")));
            }
            for problem in taken.problems {
                let written = serde_json::to_writer(&mut problems, problem).map_err(io::Error::from);
                written.and_then(|()| problems.write_all(b"\n")).map_err(Error::spooling)?;
            }
            let count = taken.discarded;
            let discards = (count > 0).then(|| Step::Discarded(count, taken.problems.first().map(|p| p.to_string())));
            let batches = taken.batches.into_iter().filter(|batch| batch.num_rows() > 0).map(Step::Batch);
            let gone = |_| Error::new(ErrorKind::Cancelled, "the stream was given up");
            discards.into_iter().chain(batches).try_for_each(|step| steps.send(step).map_err(gone))
        });
        let outcome = outcome.map_err(Failure::from);
        let report = outcome.as_ref().map_or_else(|failure| failure.report.clone(), |report| Some(report.to_json()));
        Step::End(report.map(|report| Account { report, problems }), outcome.map(|report| report.warnings))
    }
}

/// One pass, pulled by the package itself, which so gets the engine's exceptions as they are.
#[pyclass(module = "flatmill._native")]
pub struct Stream(SchemaRef, Mutex<Pass>);

#[pymethods]
impl Stream {
    fn take(&mut self, py: Python<'_>, rows: Option<usize>) -> PyResult<Batches> {
        let pass = self.1.get_mut().unwrap_or_else(PoisonError::into_inner);
        Ok(Batches(self.0.clone(), pass.gather(py, rows.unwrap_or(usize::MAX))?))
    }

    fn close(&mut self) {
        self.1.get_mut().unwrap_or_else(PoisonError::into_inner).give_up("the stream is closed");
    }
}
