//! One column of the open row group: cuts its pages, and decides how long a dictionary pays.

use std::collections::BTreeSet;
use std::io;
use std::mem::replace;

use arrow_array::Array;
use arrow_buffer::BooleanBufferBuilder;
use flatmill_core::value::Type;

use super::bounds::Bound;
use super::codec::{Compressor, SnappyChoice};
use super::dictionary::Dictionary;
use super::hybrid;
use super::ids::encoding::{PLAIN, RLE};
use super::ids::{data_page_header, dictionary_page_header, page_header, page_type};
use super::quick_snappy::PageContent;
use super::schema::Physical;
use super::thrift::{self, Fields};
use super::values::Values;

const PAGE_BYTES: usize = 512 << 10;

/// One column of a row group, encoded. Each page begins with its header.
#[derive(Default)]
pub(super) struct Chunk {
    pub dictionary_page: Option<Vec<u8>>,
    pub data_pages: Vec<Vec<u8>>,
    data_size: usize,
    pub encodings: BTreeSet<i32>,
    snappy_choice: SnappyChoice,
    pub uncompressed_size: u64,
    pub rows: u64,
    pub nulls: u64,
    pub bounds: Option<(Bound, Bound)>,
}

#[derive(Clone, Copy)]
enum PageKind {
    Data { encoding: i32, content: PageContent },
    Dictionary,
}

impl PageKind {
    /// Fills the `PageHeader` of a page of `count` values.
    fn describe(self, header: &mut Fields, count: usize, size: usize, compressed_size: usize) {
        let type_code = match self {
            PageKind::Data { .. } => page_type::DATA_PAGE,
            PageKind::Dictionary => page_type::DICTIONARY_PAGE,
        };
        header.i32(page_header::TYPE, type_code);
        header.i32(page_header::UNCOMPRESSED_PAGE_SIZE, size as i32);
        header.i32(page_header::COMPRESSED_PAGE_SIZE, compressed_size as i32);
        match self {
            PageKind::Data { encoding, .. } => header.structure(page_header::DATA_PAGE_HEADER, |data| {
                data.i32(data_page_header::NUM_VALUES, count as i32);
                data.i32(data_page_header::ENCODING, encoding);
                data.i32(data_page_header::DEFINITION_LEVEL_ENCODING, RLE);
                data.i32(data_page_header::REPETITION_LEVEL_ENCODING, RLE);
            }),
            PageKind::Dictionary => header.structure(page_header::DICTIONARY_PAGE_HEADER, |dictionary| {
                dictionary.i32(dictionary_page_header::NUM_VALUES, count as i32);
                dictionary.i32(dictionary_page_header::ENCODING, PLAIN);
            }),
        }
    }
}

impl Chunk {
    pub(super) fn size(&self) -> u64 {
        (self.dictionary_page.as_ref().map_or(0, Vec::len) + self.data_size) as u64
    }

    fn add_page(&mut self, kind: PageKind, count: usize, body: &[u8], compressor: &mut Compressor) -> io::Result<()> {
        let compressed = match kind {
            PageKind::Data { encoding, content } => {
                if self.encodings.insert(encoding) {
                    self.snappy_choice = SnappyChoice::default();
                }
                self.snappy_choice.compress(body, content, compressor)?
            }
            PageKind::Dictionary => compressor.compress(body)?,
        };
        if i32::try_from(body.len().max(compressed.len())).is_err() {
            return Err(io::Error::other("a Parquet page is over 2 GiB"));
        }
        let mut page = Vec::with_capacity(compressed.len() + 32);
        thrift::structure(&mut page, |header| kind.describe(header, count, body.len(), compressed.len()));
        self.uncompressed_size += (page.len() + body.len()) as u64;
        page.extend_from_slice(compressed);
        match kind {
            PageKind::Data { .. } => {
                self.data_size += page.len();
                self.data_pages.push(page);
            }
            PageKind::Dictionary => self.dictionary_page = Some(page),
        }
        Ok(())
    }
}

/// Whether a column's pages use a dictionary.
///
/// A column of text keeps to the choice of its first page for the whole file. Where one has pages of both kinds, even
/// in different row groups, fastparquet reads the plain ones as nulls. Its dictionary then grows until the row group
/// ends, which it does when the encoders hold too much.
#[derive(Clone, Copy, PartialEq, Eq)]
enum DictionaryUse {
    WhileItPays,
    Always,
    Never,
}

pub(super) struct Column {
    dictionary_use: DictionaryUse,
    chunk: Chunk,
    /// `values`, `validity` and `nulls` make up the open page.
    values: Values,
    validity: BooleanBufferBuilder,
    nulls: usize,
}

impl Column {
    pub(super) fn new(ty: Type) -> Column {
        Column::starting_chunk(ty, DictionaryUse::WhileItPays)
    }

    fn starting_chunk(ty: Type, dictionary_use: DictionaryUse) -> Column {
        Column {
            dictionary_use,
            chunk: Chunk::default(),
            values: Values::new(ty, dictionary_use != DictionaryUse::Never),
            validity: BooleanBufferBuilder::new(0),
            nulls: 0,
        }
    }

    pub(super) fn memory(&self) -> usize {
        let closed = self.chunk.size() as usize + self.chunk.data_pages.capacity() * 48;
        self.values.memory() + self.validity.capacity() / 8 + closed
    }

    pub(super) fn push(&mut self, array: &dyn Array, page_rows: usize, compressor: &mut Compressor) -> io::Result<()> {
        match array.nulls() {
            Some(nulls) => self.validity.append_buffer(nulls.inner()),
            None => self.validity.append_n(array.len(), true),
        }
        self.nulls += array.null_count();
        self.values.push(array);
        if self.dictionary_is_full() || self.validity.len() >= page_rows || self.values.size() >= PAGE_BYTES {
            self.close_page(compressor)?;
        }
        if self.dictionary_is_full() {
            self.close_dictionary(compressor)?;
        }
        Ok(())
    }

    /// Ends the row group, and leaves the column ready for the next.
    pub(super) fn take_chunk(&mut self, compressor: &mut Compressor) -> io::Result<Chunk> {
        if !self.validity.is_empty() {
            self.close_page(compressor)?;
        }
        self.close_dictionary(compressor)?;
        let next = Column::starting_chunk(self.values.ty, self.dictionary_use);
        let Column { chunk, values, .. } = replace(self, next);
        Ok(Chunk { bounds: values.bounds.finish(Physical::of(values.ty)), ..chunk })
    }

    /// Whether the dictionary is so large that the page must end. For numbers, a dictionary this large no longer
    /// saves space. For texts, it is a large enough sample to decide whether the column keeps a dictionary.
    fn dictionary_is_full(&self) -> bool {
        let is_full = |dictionary: &Dictionary| dictionary.len() >= 60_000 || dictionary.plain().len() >= 4 << 20;
        self.dictionary_use == DictionaryUse::WhileItPays && self.values.dictionary.as_ref().is_some_and(is_full)
    }

    /// Decides from the open page whether a dictionary pays. The decision holds for the chunk, or for the whole
    /// column if that holds text.
    fn judge_dictionary(&mut self) {
        let values = &mut self.values;
        let count = values.keys.len();
        // Few values tell nothing, and a needless dictionary costs less than a missing one.
        let repeats = |dictionary: &Dictionary| count < 100 || dictionary.len() * 3 <= count * 2;
        let pays = values.dictionary.as_ref().is_some_and(repeats);
        if !pays {
            values.drop_dictionary();
        }
        if values.ty == Type::Text {
            self.dictionary_use = if pays { DictionaryUse::Always } else { DictionaryUse::Never };
        }
    }

    fn close_page(&mut self, compressor: &mut Compressor) -> io::Result<()> {
        if self.dictionary_use == DictionaryUse::WhileItPays && self.chunk.data_pages.is_empty() {
            self.judge_dictionary();
        }
        let values = &mut self.values;
        let rows = self.validity.len();
        let mut body = Vec::with_capacity(rows / 8 + values.keys.len() * 3 + values.size() + 32);
        hybrid::levels(&mut body, self.validity.as_slice(), rows, self.nulls);
        let values_start = body.len();
        let encoding = values.encode(&mut body);
        let content = match (encoding, Physical::of(values.ty)) {
            (PLAIN, Physical::Bytes) => PageContent::Texts(values_start),
            (PLAIN, Physical::Int64 | Physical::Double) => PageContent::Numbers(values_start),
            _ => PageContent::Other,
        };
        self.chunk.rows += rows as u64;
        self.chunk.nulls += self.nulls as u64;
        self.validity.truncate(0);
        self.nulls = 0;
        self.chunk.add_page(PageKind::Data { encoding, content }, rows, &body, compressor)
    }

    /// Writes the dictionary page, if there is a dictionary. Any later pages of the chunk are plain.
    fn close_dictionary(&mut self, compressor: &mut Compressor) -> io::Result<()> {
        let Some(dictionary) = self.values.dictionary.take() else { return Ok(()) };
        self.chunk.add_page(PageKind::Dictionary, dictionary.len(), dictionary.plain(), compressor)
    }
}
