//! The Arrow PyCapsule interface.

use std::collections::HashMap;

use arrow_array::ffi::FFI_ArrowSchema;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchOptions};
use arrow_schema::{ArrowError, DataType, Schema, SchemaRef};
use flatmill_io::parquet::pandas;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::failure::Failure;
use crate::floats::{self, FloatSurvey};

/// With the note that keeps `pandas.DataFrame.from_arrow` from making floats of integers.
fn noted(schema: &Schema) -> Schema {
    let note = pandas::note(schema, |index| schema.field(index).data_type() == &DataType::Int64);
    let metadata: HashMap<_, _> = note.into_iter().map(|note| (pandas::KEY.to_owned(), note)).collect();
    schema.clone().with_metadata(metadata)
}

pub(crate) fn schema<'py>(py: Python<'py>, schema: &Schema) -> PyResult<Bound<'py, PyCapsule>> {
    let schema = noted(schema);
    PyCapsule::new_with_value(py, FFI_ArrowSchema::try_from(&schema).map_err(Failure::invalid)?, c"arrow_schema")
}

pub(crate) fn stream<'py>(
    py: Python<'py>,
    schema: SchemaRef,
    batches: impl Iterator<Item = Result<RecordBatch, ArrowError>> + Send + 'static,
) -> PyResult<Bound<'py, PyCapsule>> {
    let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(batches, noted(&schema).into())));
    PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
}

/// Batches that are read already, so that whoever takes them neither waits nor meets an error.
#[pyclass(frozen, module = "flatmill._native")]
pub struct Batches {
    pub schema: SchemaRef,
    pub batches: Vec<RecordBatch>,
}

#[pymethods]
impl Batches {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The interface lets a producer keep to its own schema.
        let _ = requested_schema;
        stream(py, self.schema.clone(), self.batches.clone().into_iter().map(Ok))
    }

    /// The same rows, with floats for each decimal column that loses no digit by it.
    fn with_floats(&self, py: Python<'_>) -> Batches {
        py.detach(|| {
            let mut survey = FloatSurvey::new(self.schema.clone());
            self.batches.iter().for_each(|batch| survey.see(batch));
            let schema = survey.finish();
            let convert = |batch: &RecordBatch| {
                let columns = batch.columns().iter().zip(schema.fields());
                let columns = columns.map(|(column, field)| floats::column(column, field.data_type()));
                let columns = columns.collect::<Option<_>>().expect("the survey saw these rows");
                let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
                RecordBatch::try_new_with_options(schema.clone(), columns, &options)
                    .expect("the schema is the columns'")
            };
            let batches = self.batches.iter().map(convert).collect();
            Batches { schema, batches }
        })
    }

    fn __bool__(&self) -> bool {
        !self.batches.is_empty()
    }
}
