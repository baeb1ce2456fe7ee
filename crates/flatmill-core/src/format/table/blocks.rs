//! Divides the batches of one table into blocks.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::Schema;

use super::columns::find_columns;
use super::cut::TableHandler;
use super::layout::{TableKind, TableLayout};
use super::notes::{RowSlice, TableNotes};
use super::row_text::RowText;
use super::sheet::SheetPlace;
use super::sizes::row_sizes;
use super::values::TableValue;
use crate::blocks::{Block, BlockSize, Origin, Record, Role};
use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::layout::LINE_LIMIT;
use crate::problem::show::Escaped;

const LIMIT: usize = LINE_LIMIT as usize;
/// JSON spells a byte in six at most, and an eighth of the limit leaves ample room for the keys.
const MAY_BE_TOO_LARGE: usize = LIMIT / 8;

/// What a framer is to an input of bytes.
pub struct TableBlocks {
    origin: Arc<Origin>,
    handler: Arc<TableHandler>,
    /// The rows of the last batch that are in no block yet.
    rest: Option<RecordBatch>,
    /// The sizes of the first of those rows.
    sizes: VecDeque<usize>,
    /// Set if the table is a sheet of a workbook.
    place: Option<SheetPlace>,
    /// The number of the next row, from 1.
    next_line: u64,
    has_given_block: bool,
}

impl TableBlocks {
    /// Stops for a table whose columns do not suit the job.
    pub fn new(layout: Arc<TableLayout>, name: Arc<str>, schema: &Schema) -> Result<TableBlocks> {
        let columns =
            find_columns(&layout, schema).map_err(|why| Error::stopped(format!("{}: {why}", Escaped(&name))))?;
        let place = SheetPlace::of(schema);
        let is_file = layout.kind == TableKind::File;
        let handler = Arc::new(TableHandler { layout, columns });
        let mut origin = Origin::new(name, Encoding::UTF_8, handler.clone());
        if is_file {
            // A reject file that is a table has one set of columns.
            let columns = schema.fields().iter().map(|field| format!("{:?} {}\n", field.name(), field.data_type()));
            origin.dialect = columns.collect::<String>().into_bytes();
        }
        let (origin, sizes) = (Arc::new(origin), VecDeque::new());
        let mut blocks =
            TableBlocks { origin, handler, rest: None, sizes, place, next_line: 1, has_given_block: false };
        blocks.restart();
        Ok(blocks)
    }

    pub fn origin(&self) -> &Arc<Origin> {
        &self.origin
    }

    /// Gets ready for the same table from its first row on.
    pub fn restart(&mut self) {
        self.rest = None;
        self.sizes.clear();
        self.next_line = self.place.as_ref().map_or(1, |place| place.first_line);
        self.has_given_block = false;
    }

    /// The next block. Even a table with no rows has one.
    pub fn next(
        &mut self,
        size: BlockSize,
        mut next_batch: impl FnMut() -> Result<Option<RecordBatch>>,
    ) -> Result<Option<Block>> {
        let is_first = !std::mem::replace(&mut self.has_given_block, true);
        loop {
            match self.rest.take().filter(|rows| rows.num_rows() > 0) {
                Some(rows) => match self.block(rows, size) {
                    block if block.records.is_empty() => {}
                    block => return self.check_unnamed_columns(&block).map(|()| Some(block)),
                },
                None => self.rest = next_batch()?,
            }
            if self.rest.is_none() {
                return Ok(is_first.then(|| Block::new(self.origin.clone(), Role::Records)));
            }
        }
    }

    /// Makes a block of the first of these rows, and keeps the others.
    fn block(&mut self, rows: RecordBatch, size: BlockSize) -> Block {
        if self.sizes.is_empty() {
            self.sizes = row_sizes(&rows.slice(0, rows.num_rows().min(size.records))).into();
        }
        let mut slice = RowSlice { first_line: self.next_line, rows: rows.slice(0, self.sizes.len()), size: 0 };
        let mut count = 0;
        for row_size in &self.sizes {
            count += 1;
            slice.size += row_size;
            if slice.size >= size.bytes {
                break;
            }
        }
        let mut block = Block::new(self.origin.clone(), Role::Records);
        block.records.extend(self.sizes.range(..count).zip(self.next_line..).map(|(&row_size, line)| Record {
            line,
            long: row_size > MAY_BE_TOO_LARGE && self.is_too_large(&slice, line, row_size),
            ..Record::default()
        }));
        if self.place.is_some() {
            let columns: Vec<_> = (0..rows.num_columns()).filter_map(|column| slice.any_values(column)).collect();
            block
                .records
                .retain(|record| columns.iter().any(|value| value(slice.row(record.line)) != TableValue::Null));
        }
        self.sizes.drain(..count);
        self.next_line += count as u64;
        slice.rows = rows.slice(0, count);
        self.rest = Some(rows.slice(count, rows.num_rows() - count));
        block.notes = Some(Box::new(TableNotes { slices: vec![slice] }));
        block
    }

    /// Stops for a value in a column that has neither a heading nor a field, if the job says so.
    fn check_unnamed_columns(&self, block: &Block) -> Result<()> {
        let unnamed = &self.handler.columns.unnamed;
        let Some(stop) = self.handler.layout.extra_columns.as_ref().filter(|_| !unnamed.is_empty()) else {
            return Ok(());
        };
        let slice = &TableNotes::slices(block)[0];
        let columns: Vec<_> = unnamed.iter().map(|&column| (column, slice.values(column))).collect();
        let is_filled = |value| match value {
            TableValue::Null => false,
            TableValue::Text(text) => !text.trim().is_empty(),
            _ => true,
        };
        stop.check_rows(block, |record| {
            columns.iter().find(|(_, value)| is_filled(value(slice.row(record.line)))).map(|(column, _)| *column)
        })
    }

    /// Whether a row passes the limit as a line of a reject file, so that it could not be resubmitted.
    fn is_too_large(&self, slice: &RowSlice, line: u64, size: usize) -> bool {
        let is_json = self.handler.layout.kind == TableKind::Query;
        size > LIMIT || (is_json && RowText::new(&self.handler.columns.members, slice, line).json.len() > LIMIT)
    }
}
