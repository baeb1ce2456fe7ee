//! Reads Parquet files.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::Arc;

use arrow_array::RecordBatchReader;
use arrow_schema::{DataType, Field, Schema, SchemaRef, TimeUnit};
use bytes::Bytes;
use flatmill_core::file::SharedFile;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::Type as PhysicalType;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::Type;

use super::prefetch::Decoder;
use crate::guard::damaged;

const BATCH_ROWS: i64 = 8 << 10;
/// A batch of wide rows ends at about this size instead.
const BATCH_BYTES: i64 = 2 << 20;

pub(super) fn open(file: SharedFile) -> io::Result<(SchemaRef, Decoder)> {
    let file = Chunks { size: file.size()?, file };
    let stated = ArrowReaderMetadata::load(&file, ArrowReaderOptions::new()).map_err(damaged)?;
    let footer = stated.metadata().clone();
    refuse_joined_files(&file.file, &footer)?;
    let stored = stated.parquet_schema().root_schema().get_fields();
    let fields = stated.schema().fields().iter().zip(stored).map(|(field, stored)| as_read(field, stored));
    let fields: Vec<_> = fields.collect();
    let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
    let metadata = ArrowReaderMetadata::try_new(footer.clone(), options).unwrap_or(stated);
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata);
    let reader = builder.with_batch_size(batch_rows(&footer)).build().map_err(damaged)?;
    let schema = reader.schema();
    let decoder: Decoder = Box::new(move |send| {
        let mut found = 0;
        for batch in reader {
            let batch = batch.map_err(damaged)?;
            found += batch.num_rows() as i64;
            if !send(batch) {
                return Ok(Vec::new());
            }
        }
        let stated: i64 = footer.row_groups().iter().map(|group| group.num_rows()).sum();
        match found == stated {
            true => Ok(Vec::new()),
            false => Err(damaged(format!("it has {found} rows, and its footer says {stated}"))),
        }
    });
    Ok((schema, decoder))
}

/// A file as the library reads it.
struct Chunks {
    file: SharedFile,
    size: u64,
}

impl Length for Chunks {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for Chunks {
    type T = BufReader<SharedFile>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(self.file.at(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        if length as u64 > self.size.saturating_sub(start) {
            return Err(ParquetError::EOF("a page lies past the end of the file".into()));
        }
        let mut bytes = vec![0; length];
        self.file.at(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

/// The type that a column is decoded to.
fn as_read(field: &Field, stored: &Type) -> Field {
    fn is_text(kind: &DataType) -> bool {
        match kind {
            DataType::Dictionary(_, values) => is_text(values),
            _ => matches!(kind, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View),
        }
    }
    let is_int96 = stored.is_primitive() && stored.get_physical_type() == PhysicalType::INT96;
    field.clone().with_data_type(match field.data_type() {
        // Writers note how they held a text in memory. Parquet stores all those alike, and the plain one is cut fastest.
        text if is_text(text) => DataType::Utf8,
        // Spark's older timestamps would wrap around in nanoseconds, from the year 2262 on.
        DataType::Timestamp(_, zone) if is_int96 => DataType::Timestamp(TimeUnit::Microsecond, zone.clone()),
        other => other.clone(),
    })
}

fn batch_rows(footer: &ParquetMetaData) -> usize {
    let size =
        |chunk: &ColumnChunkMetaData| chunk.unencoded_byte_array_data_bytes().unwrap_or(chunk.uncompressed_size());
    let row_sizes = footer
        .row_groups()
        .iter()
        .map(|group| group.columns().iter().map(size).fold(0, i64::saturating_add) / group.num_rows().max(1));
    (BATCH_BYTES / row_sizes.max().unwrap_or(1).max(1)).clamp(1, BATCH_ROWS) as usize
}

/// If files were joined with `cat`, the last one's footer would be applied to the first one's pages. The bytes that the
/// footer does not account for are then as many as the earlier files have, so the seam between two marks is there.
fn refuse_joined_files(mut file: &SharedFile, footer: &ParquetMetaData) -> io::Result<()> {
    let end = |offset: Option<i64>, length: Option<i32>| Some(offset?.saturating_add(length?.into()));
    let ends = footer.row_groups().iter().flat_map(|group| group.columns()).flat_map(|chunk| {
        let start = chunk.dictionary_page_offset().filter(|&offset| offset > 0).unwrap_or(chunk.data_page_offset());
        [
            Some(start.saturating_add(chunk.compressed_size())),
            end(chunk.column_index_offset(), chunk.column_index_length()),
            end(chunk.offset_index_offset(), chunk.offset_index_length()),
            end(chunk.bloom_filter_offset(), chunk.bloom_filter_length()),
        ]
    });
    let accounted = ends.flatten().max().unwrap_or(4).max(0) as u64;
    let mut bytes = [0; 8];
    let tail = file.seek(SeekFrom::End(-8))?;
    file.read_exact(&mut bytes)?;
    let footer_length = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
    let Some(seam) = tail.checked_sub(u64::from(footer_length) + accounted + 4) else { return Ok(()) };
    file.seek(SeekFrom::Start(seam))?;
    file.read_exact(&mut bytes)?;
    match &bytes {
        b"PAR1PAR1" => Err(io::Error::other("it is several Parquet files that are joined; give each as an input")),
        _ => Ok(()),
    }
}
