//! The file around the pages: row groups and the footer.
//!
//! The footer describes every chunk of every row group, so it grows with the file. It is encoded as each group is
//! written and spooled to disk once large; the `parquet` crate's writer would keep it all in memory.

use std::collections::VecDeque;
use std::io::{self, BufWriter, Seek, Write};
use std::mem::take;

use arrow_schema::{Field, SchemaRef};
use flatmill_core::file::Spool;

use super::codec::Codec;
use super::column::Chunk;
use super::ids::encoding::{PLAIN, RLE};
use super::ids::{column_chunk, column_meta_data, column_order, file_meta_data, key_value, row_group, statistics};
use super::pandas::{self, ColumnSummary};
use super::schema::{self, Physical};
use super::thrift::{self, BINARY, Fields, I32, STRUCT};

const MAGIC: &[u8] = b"PAR1";
const CREATED_BY: &str = concat!("flatmill version ", env!("CARGO_PKG_VERSION"));

/// Writes row groups that are encoded already, and then the footer.
pub(super) struct FileWriter<W: Write> {
    out: BufWriter<W>,
    schema: SchemaRef,
    codec: Codec,
    /// Where the next row group will start.
    position: u64,
    rows: u64,
    groups: usize,
    /// The `RowGroup` structs so far.
    spool: Spool,
    /// The last group's pages that are not written yet.
    pages: VecDeque<Vec<u8>>,
    /// The size of `pages`.
    unwritten: u64,
    last_group_size: u64,
    last_group_rows: u64,
    /// One for each column.
    summaries: Vec<ColumnSummary>,
}

impl<W: Write> FileWriter<W> {
    pub(super) fn new(out: W, schema: SchemaRef, codec: Codec) -> io::Result<Self> {
        let mut out = BufWriter::with_capacity(16 << 10, out);
        out.write_all(MAGIC)?;
        Ok(FileWriter {
            out,
            summaries: vec![ColumnSummary::default(); schema.fields().len()],
            schema,
            codec,
            position: MAGIC.len() as u64,
            rows: 0,
            groups: 0,
            spool: Spool::new(4 << 20),
            pages: VecDeque::new(),
            unwritten: 0,
            last_group_size: 0,
            last_group_rows: 0,
        })
    }

    /// Writes a share of the last row group, in proportion to the `rows` that the next one has so far.
    ///
    /// Writing a group all at once would stall the encoders. It is all written when the next is two thirds as long.
    pub(super) fn keep_pace(&mut self, rows: usize) -> io::Result<()> {
        let due = self.last_group_size * rows as u64 * 3 / (2 * self.last_group_rows.max(1));
        self.write_down_to(self.last_group_size.saturating_sub(due))
    }

    /// Writes waiting pages until at most `left` bytes of them remain.
    fn write_down_to(&mut self, left: u64) -> io::Result<()> {
        while self.unwritten > left
            && let Some(page) = self.pages.pop_front()
        {
            self.unwritten -= page.len() as u64;
            self.out.write_all(&page)?;
        }
        Ok(())
    }

    /// Takes a row group, which is a chunk for each column. An empty list adds nothing.
    pub(super) fn add_group(&mut self, chunks: Vec<Chunk>) -> io::Result<()> {
        let Some(rows) = chunks.first().map(|chunk| chunk.rows) else { return Ok(()) };
        for ((summary, field), chunk) in self.summaries.iter_mut().zip(self.schema.fields()).zip(&chunks) {
            summary.add(schema::type_of(field), chunk);
        }
        let mut description = Vec::new();
        thrift::structure(&mut description, |group| self.describe_group(group, &chunks, rows));
        self.spool.write_all(&description)?;
        self.write_down_to(0)?;

        let size = chunks.iter().map(Chunk::size).sum();
        self.position += size;
        self.rows += rows;
        self.groups += 1;
        self.unwritten = size;
        self.last_group_size = size;
        self.last_group_rows = rows;
        for chunk in chunks {
            self.pages.extend(chunk.dictionary_page);
            self.pages.extend(chunk.data_pages);
        }
        Ok(())
    }

    /// Fills the `RowGroup` of chunks that begin at `self.position`.
    fn describe_group(&self, group: &mut Fields, chunks: &[Chunk], rows: u64) {
        let mut position = self.position;
        let columns = group.list(row_group::COLUMNS, STRUCT, chunks.len());
        for (chunk, field) in chunks.iter().zip(self.schema.fields()) {
            thrift::structure(columns, |column| {
                // The format requires this field, but no longer uses it.
                column.i64(column_chunk::FILE_OFFSET, 0);
                column.structure(column_chunk::META_DATA, |meta| {
                    describe_chunk(meta, chunk, field, self.codec, position)
                });
            });
            position += chunk.size();
        }
        group.i64(row_group::TOTAL_BYTE_SIZE, chunks.iter().map(|chunk| chunk.uncompressed_size).sum());
        group.i64(row_group::NUM_ROWS, rows);
        group.i64(row_group::FILE_OFFSET, self.position);
        group.i64(row_group::TOTAL_COMPRESSED_SIZE, position - self.position);
    }

    /// The bytes of the `FileMetaData` that come before the spooled row groups, and those that come after.
    fn footer_around_groups(&self) -> (Vec<u8>, Vec<u8>) {
        let columns = self.schema.fields().len();
        let mut head = Vec::new();
        let mut tail = Vec::new();
        thrift::structure(&mut tail, |file| {
            file.i32(file_meta_data::VERSION, 1);
            schema::elements(file.list(file_meta_data::SCHEMA, STRUCT, columns + 1), &self.schema);
            file.i64(file_meta_data::NUM_ROWS, self.rows);
            // All that was written so far moves to `head`, since the items of this list are in the spool.
            head = take(file.list(file_meta_data::ROW_GROUPS, STRUCT, self.groups));
            if let Some(note) = pandas::note(&self.schema, |index| self.summaries[index].would_lose_digits()) {
                thrift::structure(file.list(file_meta_data::KEY_VALUE_METADATA, STRUCT, 1), |pair| {
                    pair.binary(key_value::KEY, pandas::KEY.as_bytes());
                    pair.binary(key_value::VALUE, note.as_bytes());
                });
            }
            file.binary(file_meta_data::CREATED_BY, CREATED_BY.as_bytes());
            // Readers trust the statistics only of columns that declare their type's order.
            let orders = file.list(file_meta_data::COLUMN_ORDERS, STRUCT, columns);
            for _ in 0..columns {
                thrift::structure(orders, |order| order.choice(column_order::TYPE_ORDER));
            }
        });
        (head, tail)
    }

    pub(super) fn finish(mut self) -> io::Result<W> {
        self.write_down_to(0)?;
        let (head, tail) = self.footer_around_groups();
        let size = self.spool.stream_position()? + (head.len() + tail.len()) as u64;
        let size = i32::try_from(size).map_err(|_| io::Error::other("the Parquet footer is over 2 GiB"))?;
        self.spool.rewind()?;
        self.out.write_all(&head)?;
        io::copy(&mut self.spool, &mut self.out)?;
        self.out.write_all(&[&tail, &size.to_le_bytes()[..], MAGIC].concat())?;
        self.out.flush()?;
        self.out.into_inner().map_err(io::IntoInnerError::into_error)
    }
}

/// Fills the `ColumnMetaData` of a chunk that begins at `start`.
fn describe_chunk(meta: &mut Fields, chunk: &Chunk, field: &Field, codec: Codec, start: u64) {
    let dictionary = chunk.dictionary_page.as_ref();
    let mut encodings = chunk.encodings.clone();
    encodings.extend(dictionary.iter().map(|_| PLAIN).chain([RLE]));
    let encodings = &Vec::from_iter(encodings)[..];
    meta.i32(column_meta_data::TYPE, Physical::of(schema::type_of(field)) as i32);
    let list = meta.list(column_meta_data::ENCODINGS, I32, encodings.len());
    encodings.iter().for_each(|&encoding| thrift::integer(list, encoding.into()));
    thrift::binary(meta.list(column_meta_data::PATH_IN_SCHEMA, BINARY, 1), field.name().as_bytes());
    meta.i32(column_meta_data::CODEC, codec.code());
    meta.i64(column_meta_data::NUM_VALUES, chunk.rows);
    meta.i64(column_meta_data::TOTAL_UNCOMPRESSED_SIZE, chunk.uncompressed_size);
    meta.i64(column_meta_data::TOTAL_COMPRESSED_SIZE, chunk.size());
    meta.i64(column_meta_data::DATA_PAGE_OFFSET, start + dictionary.map_or(0, Vec::len) as u64);
    if dictionary.is_some() {
        meta.i64(column_meta_data::DICTIONARY_PAGE_OFFSET, start);
    }
    meta.structure(column_meta_data::STATISTICS, |fields| {
        fields.i64(statistics::NULL_COUNT, chunk.nulls);
        if let Some((min, max)) = &chunk.bounds {
            fields.binary(statistics::MAX_VALUE, &max.plain);
            fields.binary(statistics::MIN_VALUE, &min.plain);
            fields.bool(statistics::IS_MAX_VALUE_EXACT, max.exact);
            fields.bool(statistics::IS_MIN_VALUE_EXACT, min.exact);
        }
    });
}
