//! The file around the pages: row groups and the footer.
//!
//! The footer describes every chunk of every row group, so it grows with the file. It is spelled as each group is
//! written and spooled to disk once large; the `parquet` crate's writer would keep it all in memory.

use std::collections::VecDeque;
use std::io::{self, BufWriter, Seek, Write};
use std::mem::take;

use arrow_schema::{Field, SchemaRef};
use tempfile::SpooledTempFile;

use super::codec::Codec;
use super::column::{Chunk, PLAIN, RLE};
use super::pandas::{self, Seen};
use super::schema::{self, Physical};
use super::thrift::{self, BINARY, Fields, I32, STRUCT};

const MAGIC: &[u8] = b"PAR1";
const CREATED_BY: &str = concat!("flatmill version ", env!("CARGO_PKG_VERSION"));

pub struct File<W: Write> {
    out: BufWriter<W>,
    schema: SchemaRef,
    codec: Codec,
    position: u64,
    rows: u64,
    groups: usize,
    /// The `RowGroup` structs so far.
    spool: SpooledTempFile,
    /// The last group's pages that are not written yet, and their size.
    pages: VecDeque<Vec<u8>>,
    unwritten: u64,
    /// That group's size and rows.
    last: (u64, u64),
    /// One for each column.
    seen: Vec<Seen>,
}

impl<W: Write> File<W> {
    pub fn new(out: W, schema: SchemaRef, codec: Codec) -> io::Result<Self> {
        let mut out = BufWriter::with_capacity(16 << 10, out);
        out.write_all(MAGIC)?;
        let spool = SpooledTempFile::new(4 << 20);
        let (rows, groups, pages, unwritten, last) = Default::default();
        let seen = vec![Seen::default(); schema.fields().len()];
        Ok(File { out, schema, codec, position: MAGIC.len() as u64, rows, groups, spool, pages, unwritten, last, seen })
    }

    /// Writes the last group in step with the next, which has `rows` so far. All at once, it would stall the encoders.
    pub fn keep_pace(&mut self, rows: usize) -> io::Result<()> {
        let (size, all) = self.last;
        self.write_down_to(size.saturating_sub(size * rows as u64 * 3 / (2 * all.max(1))))
    }

    fn write_down_to(&mut self, left: u64) -> io::Result<()> {
        while self.unwritten > left
            && let Some(page) = self.pages.pop_front()
        {
            self.unwritten -= page.len() as u64;
            self.out.write_all(&page)?;
        }
        Ok(())
    }

    /// Takes a chunk for each column, or nothing if there are none.
    pub fn add_group(&mut self, chunks: Vec<Chunk>) -> io::Result<()> {
        let Some(rows) = chunks.first().map(|chunk| chunk.rows) else { return Ok(()) };
        for ((seen, field), chunk) in self.seen.iter_mut().zip(self.schema.fields()).zip(&chunks) {
            seen.add(schema::type_of(field), chunk);
        }
        let start = self.position;
        let mut description = Vec::new();
        thrift::structure(&mut description, |group| {
            let columns = group.list(1, STRUCT, chunks.len());
            for (chunk, field) in chunks.iter().zip(self.schema.fields()) {
                thrift::structure(columns, |column| {
                    column.i64(2, 0); // file_offset: required, but no longer used
                    column.structure(3, |meta| describe(meta, chunk, field, self.codec, self.position));
                });
                self.position += chunk.size();
            }
            group.i64(2, chunks.iter().map(|chunk| chunk.uncompressed_size).sum());
            group.i64(3, rows);
            group.i64(5, start);
            group.i64(6, self.position - start);
        });
        self.rows += rows;
        self.groups += 1;
        self.spool.write_all(&description)?;
        self.write_down_to(0)?;
        self.pages
            .extend(chunks.into_iter().flat_map(|chunk| chunk.dictionary_page.into_iter().chain(chunk.data_pages)));
        (self.unwritten, self.last) = (self.position - start, (self.position - start, rows));
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.write_down_to(0)?;
        let columns = self.schema.fields().len();
        let (mut head, mut tail) = (Vec::new(), Vec::new());
        thrift::structure(&mut tail, |file| {
            file.i32(1, 1); // version
            schema::elements(file.list(2, STRUCT, columns + 1), &self.schema);
            file.i64(3, self.rows);
            // The spooled row groups go here.
            head = take(file.list(4, STRUCT, self.groups));
            if let Some(note) = pandas::note(&self.schema, |place| self.seen[place].would_lose_digits()) {
                thrift::structure(file.list(5, STRUCT, 1), |pair| {
                    pair.binary(1, pandas::KEY.as_bytes());
                    pair.binary(2, note.as_bytes());
                });
            }
            file.binary(6, CREATED_BY.as_bytes());
            // Readers trust the statistics only of columns that declare their type's order.
            let orders = file.list(7, STRUCT, columns);
            (0..columns).for_each(|_| thrift::structure(orders, |order| order.choice(1)));
        });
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
fn describe(meta: &mut Fields, chunk: &Chunk, field: &Field, codec: Codec, start: u64) {
    let dictionary = chunk.dictionary_page.as_ref();
    let mut encodings = chunk.encodings.clone();
    encodings.extend(dictionary.iter().map(|_| PLAIN).chain([RLE]));
    let encodings = &Vec::from_iter(encodings)[..];
    meta.i32(1, Physical::of(schema::type_of(field)) as i32);
    let list = meta.list(2, I32, encodings.len());
    encodings.iter().for_each(|&encoding| thrift::integer(list, encoding.into()));
    thrift::binary(meta.list(3, BINARY, 1), field.name().as_bytes());
    meta.i32(4, codec.code());
    meta.i64(5, chunk.rows);
    meta.i64(6, chunk.uncompressed_size);
    meta.i64(7, chunk.size());
    meta.i64(9, start + dictionary.map_or(0, Vec::len) as u64); // data_page_offset
    if dictionary.is_some() {
        meta.i64(11, start);
    }
    meta.structure(12, |statistics| {
        statistics.i64(3, chunk.nulls);
        if let Some((min, max)) = &chunk.bounds {
            statistics.binary(5, &max.plain);
            statistics.binary(6, &min.plain);
            statistics.bool(7, max.exact);
            statistics.bool(8, min.exact);
        }
    });
}
