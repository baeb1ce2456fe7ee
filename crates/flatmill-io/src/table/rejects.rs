//! Writes the rejected rows of table files as a table of the same kind.

use std::io::{self, BufWriter, Seek, Write};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_schema::{DataType, Schema, SchemaRef};
use arrow_select::take::take;
use flatmill_core::blocks::{CopiedRecord, CopyPlace, Extract, Joiner};
use flatmill_core::file::Spool;
use flatmill_core::format::table::{CopiedRows, SheetPlace};
use flatmill_core::job::{Input, InputFormat, Job};
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use crate::arrow::{ArrowWriter, Codec};
use crate::guard::guarded;
use crate::xlsx::{RejectWorkbook, RowPlace};

/// A row group of rejects ends once it takes this much memory.
const ROW_GROUP_BYTES: usize = 16 << 20;

/// It builds the table in a temporary file, and hands it over when it is closed.
pub struct TableJoiner {
    input: Input,
    row_place: RowPlace,
    writer: Option<TableWriter>,
    /// The line of the last record written from the input that is being read, or 0.
    last_line: u64,
    /// How many records the file has.
    row_count: u64,
}

enum TableWriter {
    Workbook(Box<RejectWorkbook>),
    /// The library's writer, since rejects may have any type that a Parquet file can hold.
    Parquet(Box<parquet::arrow::ArrowWriter<Spool>>),
    Arrow(Box<ArrowWriter<BufWriter<Spool>>>),
}

impl TableJoiner {
    /// The reject file will suit the job's `[input]`.
    pub fn new(job: &Job) -> TableJoiner {
        let row_place = if job.pgp.can_encrypt() { RowPlace::Memory } else { RowPlace::Disk };
        TableJoiner { input: job.input.clone(), row_place, writer: None, last_line: 0, row_count: 0 }
    }

    /// How many rows stand above the first record. Only a workbook has any.
    fn rows_above(&self) -> u64 {
        if self.input.format == InputFormat::Xlsx {
            self.input.header_lines() + u64::from(self.input.header())
        } else {
            0
        }
    }

    fn append(&mut self, rows: &RecordBatch) -> io::Result<()> {
        let place = SheetPlace::of(rows.schema_ref());
        let rows = on_its_own(rows)?;
        let writer = match &mut self.writer {
            Some(writer) => writer,
            none => none.insert(TableWriter::new(&self.input, rows.schema(), place, self.row_place)?),
        };
        match writer {
            TableWriter::Workbook(sheet) => sheet.write(&rows),
            TableWriter::Parquet(writer) => {
                guarded(|| Ok(writer.write(&rows)?))?;
                if writer.memory_size() > ROW_GROUP_BYTES { Ok(writer.flush()?) } else { Ok(()) }
            }
            TableWriter::Arrow(writer) => writer.write(&rows),
        }
    }
}

impl TableWriter {
    fn new(
        input: &Input,
        schema: SchemaRef,
        place: Option<SheetPlace>,
        row_place: RowPlace,
    ) -> io::Result<TableWriter> {
        Ok(match input.format {
            InputFormat::Xlsx => {
                let name = place.map(|place| place.sheet).or(input.sheet.clone()).unwrap_or_default();
                TableWriter::Workbook(Box::new(RejectWorkbook::new(&name, &schema, input, row_place)?))
            }
            InputFormat::Parquet => {
                let (file, properties) =
                    (Spool::default(), WriterProperties::builder().set_compression(Compression::SNAPPY));
                let writer =
                    guarded(|| Ok(parquet::arrow::ArrowWriter::try_new(file, schema, Some(properties.build()))?))?;
                TableWriter::Parquet(Box::new(writer))
            }
            _ => TableWriter::Arrow(Box::new(ArrowWriter::new(BufWriter::new(Spool::default()), schema, Codec::None)?)),
        })
    }

    fn finish(self) -> io::Result<Spool> {
        match self {
            TableWriter::Workbook(sheet) => sheet.finish(Spool::default()),
            TableWriter::Parquet(writer) => Ok(writer.into_inner()?),
            TableWriter::Arrow(writer) => Ok(writer.finish()?.into_inner()?),
        }
    }
}

impl Joiner for TableJoiner {
    fn next_input(&mut self) {
        self.last_line = 0;
    }

    fn write(&mut self, extract: &Extract, _: &mut dyn Write) -> io::Result<Vec<CopiedRecord>> {
        let mut all_listed = Vec::new();
        let Some(copied) = extract.content::<CopiedRows>() else { return Ok(all_listed) };
        for (rows, listed) in copied.after(self.last_line) {
            self.append(rows)?;
            // Places matter only to a sheet, for which every row is listed.
            let numbered = listed.iter().zip(self.rows_above() + self.row_count + 1..);
            all_listed
                .extend(numbered.map(|(&record, row)| CopiedRecord { place: Some(CopyPlace::Row(row)), ..record }));
            self.row_count += rows.num_rows() as u64;
        }
        self.last_line = self.last_line.max(copied.last_line);
        Ok(all_listed)
    }

    fn close(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.last_line = 0;
        self.row_count = 0;
        let Some(writer) = self.writer.take() else { return Ok(()) };
        let mut file = writer.finish()?;
        file.rewind()?;
        io::copy(&mut file, out).map(drop)
    }
}

/// The rows without the values that they share with others of their batch, and without what the table's writer noted
/// about the whole of it. Every column may have nulls, since the rows of several inputs may meet.
fn on_its_own(rows: &RecordBatch) -> io::Result<RecordBatch> {
    let columns: Vec<_> = rows.columns().iter().map(own_values).collect::<io::Result<_>>()?;
    let fields = rows.schema_ref().fields().iter().zip(&columns);
    let fields = fields
        .map(|(field, column)| field.as_ref().clone().with_data_type(column.data_type().clone()).with_nullable(true));
    let options = RecordBatchOptions::new().with_row_count(Some(rows.num_rows()));
    let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
    RecordBatch::try_new_with_options(schema, columns, &options).map_err(io::Error::other)
}

fn own_values(column: &ArrayRef) -> io::Result<ArrayRef> {
    Ok(match column.data_type() {
        DataType::Dictionary(..) => {
            let dictionary = column.as_any_dictionary();
            own_values(&take(dictionary.values(), dictionary.keys(), None).map_err(io::Error::other)?)?
        }
        DataType::Utf8View => Arc::new(column.as_string_view().gc()),
        DataType::BinaryView => Arc::new(column.as_binary_view().gc()),
        _ => column.clone(),
    })
}
