//! Parquet files, encoded straight from Arrow buffers.
//!
//! Pages are plain or hold keys into a dictionary. Some readers give wrong values for the format's other encodings.
//!
//! Batches gather into a round of a few megabytes. The pool feeds each round to the columns' encoders while the next
//! one gathers, so a row group is only ever held encoded. Where a page or a row group ends depends on
//! the batches alone, never on timing.

mod bounds;
mod codec;
mod column;
mod dictionary;
mod file;
mod hybrid;
mod ids;
pub mod pandas;
mod quick_snappy;
mod schema;
#[cfg(test)]
mod tests;
mod thrift;
mod values;

use std::io::{self, Write};
use std::mem::take;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::SchemaRef;
use flatmill_core::pool::{Pool, Task};

pub use codec::Codec;
use codec::Compressor;
use column::{Chunk, Column};
use file::FileWriter;

/// The sizes at which a page, a round and a row group end.
#[derive(Clone, Copy)]
struct Limits {
    page_rows: usize,
    round_bytes: usize,
    group_rows: usize,
    /// The memory that the encoders may hold.
    group_bytes: usize,
}

impl Limits {
    /// Every column has a page open, so a wide table gets shorter pages and a little more memory.
    fn for_columns(columns: usize) -> Limits {
        Limits {
            page_rows: ((4 << 20) / columns.max(1)).clamp(128, 1 << 15),
            round_bytes: 6 << 20,
            group_rows: 1 << 20,
            group_bytes: (48 << 20) + (columns << 10),
        }
    }
}

/// A slice keeps its whole batch alive, so small batches are limited by their number.
const ROUND_BATCHES: usize = 32;

/// Neighbouring columns that one task encodes.
struct ColumnSet {
    /// The index of the first of them in the schema.
    first: usize,
    columns: Vec<Column>,
    /// Filled by the round that ends a row group.
    chunks: Vec<Chunk>,
}

#[derive(PartialEq, Eq)]
enum Round {
    Usual,
    /// The last round ends its row group however small that is.
    Last,
}

/// Writes batches as one Parquet file, which is whole only after [`ParquetWriter::finish`].
pub struct ParquetWriter<W: Write + Send> {
    file: FileWriter<W>,
    codec: Codec,
    pool: Pool,
    limits: Limits,
    round: Vec<RecordBatch>,
    round_bytes: usize,
    group_rows: usize,
    column_sets: Vec<Task<io::Result<ColumnSet>>>,
}

impl<W: Write + Send> ParquetWriter<W> {
    pub fn new(out: W, schema: SchemaRef, codec: Codec, pool: Pool) -> io::Result<Self> {
        let limits = Limits::for_columns(schema.fields().len());
        Self::with_limits(out, schema, codec, pool, limits)
    }

    fn with_limits(out: W, schema: SchemaRef, codec: Codec, pool: Pool, limits: Limits) -> io::Result<Self> {
        if schema.fields().is_empty() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "a Parquet file needs at least one column"));
        }
        let set_size = schema.fields().len().div_ceil(pool.threads() * 4);
        let column_sets = schema.fields().chunks(set_size).enumerate().map(|(index, fields)| {
            let columns = fields.iter().map(|field| Column::new(schema::type_of(field))).collect();
            pool.spawn(move || Ok(ColumnSet { first: index * set_size, columns, chunks: Vec::new() }))
        });
        let column_sets = column_sets.collect();
        let file = FileWriter::new(out, schema, codec)?;
        Ok(ParquetWriter { file, codec, pool, limits, round: Vec::new(), round_bytes: 0, group_rows: 0, column_sets })
    }

    pub fn write(&mut self, batch: &RecordBatch) -> io::Result<()> {
        if batch.num_rows() == 0 {
            return Ok(());
        }
        self.round.push(batch.clone());
        self.round_bytes += batch.columns().iter().map(approximate_bytes).sum::<usize>();
        self.group_rows += batch.num_rows();
        if self.round_bytes >= self.limits.round_bytes || self.round.len() == ROUND_BATCHES {
            self.start_round(Round::Usual)?;
        }
        self.file.keep_pace(self.group_rows)
    }

    /// Writes the last row group and the footer, and flushes.
    pub fn finish(mut self) -> io::Result<W> {
        if self.group_rows > 0 {
            self.start_round(Round::Last)?;
        }
        let (_, chunks) = self.end_round()?;
        self.file.add_group(chunks)?;
        self.file.finish()
    }

    fn start_round(&mut self, round: Round) -> io::Result<()> {
        let (column_sets, chunks) = self.end_round()?;
        let held: usize = column_sets.iter().flat_map(|set| &set.columns).map(Column::memory).sum();
        let ends_group =
            round == Round::Last || self.group_rows >= self.limits.group_rows || held >= self.limits.group_bytes;
        if ends_group {
            self.group_rows = 0;
        }
        self.round_bytes = 0;
        let batches = Arc::new(take(&mut self.round));
        let codec = self.codec;
        let page_rows = self.limits.page_rows;
        for set in column_sets {
            let batches = Arc::clone(&batches);
            self.column_sets.push(self.pool.spawn(move || set.encode(&batches, codec, page_rows, ends_group)));
        }
        self.file.add_group(chunks)
    }

    /// Waits for the encoders, and takes the row group that they ended, if any.
    fn end_round(&mut self) -> io::Result<(Vec<ColumnSet>, Vec<Chunk>)> {
        let mut column_sets = self.column_sets.drain(..).map(Task::wait).collect::<io::Result<Vec<ColumnSet>>>()?;
        let chunks = column_sets.iter_mut().flat_map(|set| take(&mut set.chunks)).collect();
        Ok((column_sets, chunks))
    }
}

impl ColumnSet {
    fn encode(
        mut self,
        batches: &[RecordBatch],
        codec: Codec,
        page_rows: usize,
        ends_group: bool,
    ) -> io::Result<ColumnSet> {
        let mut compressor = Compressor::new(codec)?;
        for (index, column) in (self.first..).zip(&mut self.columns) {
            for batch in batches {
                column.push(batch.column(index), page_rows, &mut compressor)?;
            }
            if ends_group {
                self.chunks.push(column.take_chunk(&mut compressor)?);
            }
        }
        Ok(self)
    }
}

/// Roughly the memory of an array. Its buffers' capacity would be exact, but may differ from run to run.
fn approximate_bytes(array: &ArrayRef) -> usize {
    const BOOKKEEPING: usize = 256;
    let text = array.as_string_opt::<i32>().map_or(0, |text| values::text_bytes(text).len());
    BOOKKEEPING + text + array.len() * array.data_type().primitive_width().unwrap_or(4)
}
