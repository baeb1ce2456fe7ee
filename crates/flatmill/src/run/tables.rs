//! Reads the inputs that are tables: a query's rows, a caller's batches, and table files.

use std::io::{self, Seek};
use std::sync::atomic::Ordering;

use arrow_array::RecordBatchReader;
use flatmill_core::error::{Error, Result};
use flatmill_core::job::Feature;
use flatmill_core::problem::show::Escaped;
use flatmill_core::run::Reading;
use flatmill_io::rows::QueryRows;
use flatmill_io::table::TableFile;

use super::active_run::{ActiveRun, Ending};
use super::input_settings::InputSettings;
use crate::inputs::InputText;
use crate::rejects::WholeInput;

impl ActiveRun<'_, '_> {
    /// Reads the rows of a table, and sends each of its blocks on.
    pub(super) fn read_table(&mut self, name: &str, rows: QueryRows<'_>, settings: &InputSettings) -> Result<()> {
        self.try_table(name, rows, settings)?.map_or(Ok(()), Err)
    }

    /// The same, but it gives the failure of a table that is to be rejected whole, and does not fail with it.
    fn try_table(&mut self, name: &str, rows: QueryRows<'_>, settings: &InputSettings) -> Result<Option<Error>> {
        let options = self.options_for(settings);
        let reading = Reading::of_batches(settings.plan.clone(), name, rows.schema, rows.batches, options);
        let mut reading = match reading {
            Ok(reading) => reading,
            Err(failure) => return self.fail_early(name, failure, settings),
        };
        self.begin(name, settings)?;
        // The output may have been opened only now.
        reading.options = self.options_for(settings);
        match self.route_all(&mut reading)? {
            Ending::Failed(failure) if reading.is_unreadable() => return Ok(Some(failure)),
            Ending::Failed(failure) => return Err(failure),
            Ending::Read(content) => self.note_content(content),
        }
        Ok(None)
    }

    /// Gives the failure of a table that could not be opened if the table is to be rejected whole, and else fails with it.
    fn fail_early(&mut self, name: &str, failure: Error, settings: &InputSettings) -> Result<Option<Error>> {
        match settings.plan.rejects_unreadable_inputs() {
            true => self.begin(name, settings).map(|()| Some(failure)),
            false => Err(failure),
        }
    }

    pub(super) fn read_batches(
        &mut self,
        name: &str,
        batches: &mut dyn RecordBatchReader,
        settings: &InputSettings,
    ) -> Result<()> {
        let shown = Escaped(name);
        if !settings.plan.job.input.format.has(Feature::TableFile) {
            return Err(Error::invalid(format!(
                "{shown} is a table, so the job needs `format = \"arrow\"` in [input]"
            )));
        }
        if self.is_once() {
            return Err(Error::invalid(format!("`once` knows an input by its bytes, and {shown} is no file")));
        }
        let schema = batches.schema();
        self.read_table(
            name,
            QueryRows { schema, batches: &mut batches.map(|batch| batch.map_err(io::Error::other)) },
            settings,
        )
    }

    /// Reads a workbook, a Parquet file or an Arrow file.
    pub(super) fn read_table_file(&mut self, text: InputText<'_>, settings: &InputSettings) -> Result<()> {
        let name = text.name;
        // A copy has been counted while it was made.
        let progress = text.second.is_some().then(|| (self.bytes.clone(), self.bytes.load(Ordering::Relaxed)));
        let mut file = text.into_file(self.context)?;
        let size = file.size().map_err(|cause| Error::reading(Escaped(name), cause))?;
        let reach = |count: u64| {
            if let Some((bytes, before)) = &progress {
                bytes.fetch_max(before + count.min(size), Ordering::Relaxed);
            }
        };
        let failure = match TableFile::open(&file, &settings.plan) {
            Ok(mut table) => {
                let schema = table.schema.clone();
                let batches = &mut table.by_ref().inspect(|_| reach(file.bytes_read()));
                let failure = self.try_table(name, QueryRows { schema, batches }, settings)?;
                self.report.warnings.extend(table.warnings().iter().map(|words| format!("{}: {words}", Escaped(name))));
                failure
            }
            Err(cause) => self.fail_early(name, Error::reading(Escaped(name), cause), settings)?,
        };
        reach(size);
        let Some(failure) = failure else { return Ok(()) };
        file.rewind().map_err(|cause| Error::reading(Escaped(name), cause))?;
        self.reject_whole(name, WholeInput::Text(&mut file), &failure)
    }
}
