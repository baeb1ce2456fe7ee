//! One column of the open row group: cuts its pages, and decides how long a dictionary pays.

use std::collections::BTreeSet;
use std::io;
use std::mem::replace;

use arrow_array::Array;
use arrow_buffer::BooleanBufferBuilder;
use flatmill_core::value::Type;

use super::bounds::Bound;
use super::codec::Compressor;
use super::dictionary::Dictionary;
use super::hybrid;
use super::schema::Physical;
use super::thrift::{self, Fields};
use super::values::Values;

pub const PLAIN: i32 = 0;
pub const RLE: i32 = 3;
pub const DELTA_BINARY_PACKED: i32 = 5;
pub const DELTA_LENGTH_BYTE_ARRAY: i32 = 6;
pub const DELTA_BYTE_ARRAY: i32 = 7;
pub const RLE_DICTIONARY: i32 = 8;

const PAGE_BYTES: usize = 512 << 10;
/// After a page that compresses by less than a third, this many are only stored, if the codec is meant to be quick.
const UNTRIED: usize = 15;

/// One column of a row group, encoded. Each page begins with its header.
#[derive(Default)]
pub struct Chunk {
    pub dictionary_page: Option<Vec<u8>>,
    pub data_pages: Vec<Vec<u8>>,
    data_size: usize,
    pub encodings: BTreeSet<i32>,
    /// How many more pages are taken to compress as poorly as the last one that was tried.
    untried: usize,
    pub uncompressed_size: u64,
    pub rows: u64,
    pub nulls: u64,
    pub bounds: Option<(Bound, Bound)>,
}

#[derive(Clone, Copy)]
enum Page {
    Data { encoding: i32 },
    Dictionary,
}

impl Chunk {
    pub fn size(&self) -> u64 {
        (self.dictionary_page.as_ref().map_or(0, Vec::len) + self.data_size) as u64
    }

    fn add(&mut self, kind: Page, count: usize, body: &[u8], compressor: &mut Compressor) -> io::Result<()> {
        let is_new = matches!(kind, Page::Data { encoding } if self.encodings.insert(encoding));
        let tries = is_new || self.untried == 0 || matches!(kind, Page::Dictionary);
        let compressed = if tries { compressor.compress(body) } else { compressor.store(body) }?;
        self.untried = match tries {
            true if compressed.len() * 3 > body.len() * 2 => UNTRIED,
            true => 0,
            false => self.untried - 1,
        };
        if i32::try_from(body.len().max(compressed.len())).is_err() {
            return Err(io::Error::other("a Parquet page is over 2 GiB"));
        }
        let mut page = Vec::with_capacity(compressed.len() + 32);
        thrift::structure(&mut page, |header| {
            let (code, id, encodings): (_, _, &[i32]) = match kind {
                // Those of the values, the definition levels and the repetition levels.
                Page::Data { encoding } => (0, 5, &[encoding, RLE, RLE]),
                Page::Dictionary => (2, 7, &[PLAIN]),
            };
            header.i32(1, code);
            header.i32(2, body.len() as i32);
            header.i32(3, compressed.len() as i32);
            header.structure(id, |details: &mut Fields| {
                details.i32(1, count as i32);
                (2..).zip(encodings).for_each(|(id, &encoding)| details.i32(id, encoding));
            });
        });
        self.uncompressed_size += (page.len() + body.len()) as u64;
        page.extend_from_slice(compressed);
        match kind {
            Page::Data { .. } => {
                self.data_size += page.len();
                self.data_pages.push(page);
            }
            Page::Dictionary => self.dictionary_page = Some(page),
        }
        Ok(())
    }
}

pub struct Column {
    chunk: Chunk,
    /// These three are the open page.
    values: Values,
    validity: BooleanBufferBuilder,
    nulls: usize,
}

impl Column {
    pub fn new(ty: Type) -> Column {
        Column { chunk: Chunk::default(), values: Values::new(ty), validity: BooleanBufferBuilder::new(0), nulls: 0 }
    }

    pub fn memory(&self) -> usize {
        let closed = self.chunk.size() as usize + self.chunk.data_pages.capacity() * 48;
        self.values.memory() + self.validity.capacity() / 8 + closed
    }

    pub fn push(&mut self, array: &dyn Array, page_rows: usize, compressor: &mut Compressor) -> io::Result<()> {
        match array.nulls() {
            Some(nulls) => self.validity.append_buffer(nulls.inner()),
            None => self.validity.append_n(array.len(), true),
        }
        self.nulls += array.null_count();
        self.values.push(array);
        let full = self.dictionary_is_full();
        if full || self.validity.len() >= page_rows || self.values.size() >= PAGE_BYTES {
            self.close_page(compressor)?;
        }
        if full { self.close_dictionary(compressor) } else { Ok(()) }
    }

    /// Ends the row group, and leaves the column ready for the next.
    pub fn take_chunk(&mut self, compressor: &mut Compressor) -> io::Result<Chunk> {
        if !self.validity.is_empty() {
            self.close_page(compressor)?;
        }
        self.close_dictionary(compressor)?;
        let Column { chunk, values, .. } = replace(self, Column::new(self.values.ty));
        Ok(Chunk { bounds: values.bounds.finish(Physical::of(values.ty)), ..chunk })
    }

    /// A key saves less on a number than on a text, so a large dictionary of numbers stops paying sooner.
    fn dictionary_is_full(&self) -> bool {
        self.values.dictionary.as_ref().is_some_and(|dictionary| match self.values.ty {
            Type::Text => dictionary.plain().len() >= 4 << 20 || dictionary.len() >= 250_000,
            _ => dictionary.len() >= 60_000,
        })
    }

    fn close_page(&mut self, compressor: &mut Compressor) -> io::Result<()> {
        let values = &mut self.values;
        // The first page is the sample: where it is mostly distinct, the chunk goes without a dictionary.
        let is_distinct = |dictionary: &Dictionary| dictionary.len() * 3 > values.keys.len() * 2;
        if self.chunk.data_pages.is_empty() && values.dictionary.as_ref().is_some_and(is_distinct) {
            values.drop_dictionary();
        }
        let rows = self.validity.len();
        let mut body = Vec::with_capacity(rows / 8 + values.keys.len() * 3 + values.size() + 32);
        hybrid::levels(&mut body, self.validity.as_slice(), rows, self.nulls);
        let encoding = values.encode(&mut body);
        self.chunk.rows += rows as u64;
        self.chunk.nulls += self.nulls as u64;
        self.validity.truncate(0);
        self.nulls = 0;
        self.chunk.add(Page::Data { encoding }, rows, &body, compressor)
    }

    /// Any later pages of the chunk go without one.
    fn close_dictionary(&mut self, compressor: &mut Compressor) -> io::Result<()> {
        let Some(dictionary) = self.values.dictionary.take() else { return Ok(()) };
        self.chunk.add(Page::Dictionary, dictionary.len(), dictionary.plain(), compressor)
    }
}
