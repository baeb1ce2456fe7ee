//! A job and its sources, which can be read any number of times.

use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_schema::{Schema, SchemaRef};
use flatmill_core::problem::show::{Quoted, suggestion};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::export::{self, Batches};
use crate::failure::Failure;
use crate::floats::FloatSurvey;
use crate::job::Job;
use crate::pass::{LastAccount, Pass};
use crate::producer::ReadSettings;
use crate::source::{self, Source};
use crate::threads::interruptible;
use crate::views;

#[derive(Clone)]
#[pyclass(frozen, module = "flatmill._native")]
pub struct Reader {
    settings: ReadSettings,
    account: LastAccount,
}

#[pymethods]
impl Reader {
    #[new]
    fn new(
        job: &Job,
        sources: Vec<Source>,
        rejects: Option<PathBuf>,
        reject_sheet: Option<PathBuf>,
        threads: Option<NonZeroUsize>,
    ) -> Result<Reader, Failure> {
        let job = job.0.without_deliveries()?.with_only_params()?;
        let schema = job.only_schema()?;
        if let Some(field) = schema.fields().iter().find(|field| field.name().contains('\0')) {
            return Err(Failure::invalid(format!("rename the field {}: Arrow passes no NUL", Quoted(field.name()))));
        }
        let columns = (0..schema.fields().len()).collect();
        let settings = ReadSettings { job, sources, rejects, reject_sheet, threads, columns, schema, views: false };
        Ok(Reader { settings, account: LastAccount::default() })
    }

    fn select(&self, names: Vec<String>) -> Result<Reader, Failure> {
        let mut indexes = Vec::new();
        for name in &names {
            let Some((index, _)) = self.settings.schema.column_with_name(name) else {
                let advice = suggestion(name, self.settings.schema.fields().iter().map(|field| field.name().as_str()));
                return Err(Failure::invalid(format!("`columns`: the record has no column {}{advice}", Quoted(name))));
            };
            if indexes.contains(&index) {
                return Err(Failure::invalid(format!("`columns` names {} twice", Quoted(name))));
            }
            indexes.push(index);
        }
        let schema = self.settings.schema.project(&indexes).map_err(Failure::invalid)?.into();
        let mut reader = self.clone();
        reader.settings.columns = indexes.iter().map(|&index| self.settings.columns[index]).collect();
        reader.settings.schema = schema;
        Ok(reader)
    }

    fn with_views(&self) -> Reader {
        let fields: Vec<_> = self.settings.schema.fields().iter().map(|field| views::field(field)).collect();
        let mut reader = self.clone();
        reader.settings.schema = Schema::new(fields).into();
        reader.settings.views = true;
        reader
    }

    /// Gives floats for each decimal column that loses no digit by it. For a wide one, it reads the sources to find
    /// out.
    fn with_floats(&self, py: Python<'_>) -> PyResult<Reader> {
        let mut reader = self.clone();
        interruptible(py, move |cancel| {
            let settings = &mut reader.settings;
            let mut survey = FloatSurvey::new(settings.schema.clone());
            if survey.needs_rows() {
                let run = source::start(&settings.job, &settings.sources, cancel)?;
                run.reshape(settings.reshape(Arc::default())).stream(|judged| {
                    judged.into_batches().iter().for_each(|batch| survey.see(batch));
                    Ok(())
                })?;
            }
            settings.schema = survey.finish();
            Ok(reader)
        })
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        export::schema(py, &self.settings.schema)
    }

    fn capsule<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        export::stream(py, self.settings.schema.clone(), Pass::new(self.settings.clone(), self.account.clone()))
    }

    fn stream(&self) -> Stream {
        let pass = Pass::new(self.settings.clone(), self.account.clone());
        Stream { schema: self.settings.schema.clone(), pass: Mutex::new(pass) }
    }

    fn report(&self) -> Option<String> {
        self.account.lock().as_ref().map(|account| account.report.clone())
    }

    fn problems(&self) -> io::Result<Option<Vec<u8>>> {
        self.account.lock().as_mut().map(|account| account.problems.lines()).transpose()
    }
}

/// A pass that the package reads itself. Unlike a reader of an Arrow stream, it gets each exception with its own type.
#[pyclass(module = "flatmill._native")]
pub struct Stream {
    schema: SchemaRef,
    pass: Mutex<Pass>,
}

#[pymethods]
impl Stream {
    fn take(&mut self, py: Python<'_>, rows: Option<usize>) -> PyResult<Batches> {
        let pass = self.pass.get_mut().unwrap_or_else(PoisonError::into_inner);
        Ok(Batches { schema: self.schema.clone(), batches: pass.gather(py, rows.unwrap_or(usize::MAX))? })
    }

    fn close(&mut self) {
        self.pass.get_mut().unwrap_or_else(PoisonError::into_inner).give_up("the stream is closed");
    }
}
