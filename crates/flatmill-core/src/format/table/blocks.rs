//! Divides the batches of one table into blocks.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::Schema;

use super::columns::find_columns;
use super::cut::TableHandler;
use super::layout::TableLayout;
use super::notes::{RowSlice, TableNotes};
use super::row_text::RowText;
use crate::blocks::{Block, BlockSize, Origin, Record, Role};
use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::layout::LINE_LIMIT;
use crate::problem::show::Escaped;

/// What a framer is to an input of bytes.
pub struct TableBlocks {
    origin: Arc<Origin>,
    handler: Arc<TableHandler>,
    /// The rows of the last batch that are in no block yet.
    rest: Option<RecordBatch>,
    /// The number of the next row, from 1.
    next_line: u64,
    has_given_block: bool,
}

impl TableBlocks {
    /// Stops for a table whose columns do not suit the job.
    pub fn new(layout: Arc<TableLayout>, name: Arc<str>, schema: &Schema) -> Result<TableBlocks> {
        let columns =
            find_columns(&layout, schema).map_err(|why| Error::stopped(format!("{}: {why}", Escaped(&name))))?;
        let handler = Arc::new(TableHandler { layout, columns });
        let origin = Arc::new(Origin::new(name, Encoding::UTF_8, handler.clone()));
        Ok(TableBlocks { origin, handler, rest: None, next_line: 1, has_given_block: false })
    }

    pub fn origin(&self) -> &Arc<Origin> {
        &self.origin
    }

    /// Gets ready for the same table from its first row on.
    pub fn restart(&mut self) {
        self.rest = None;
        self.next_line = 1;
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
                Some(rows) => return Ok(Some(self.block(rows, size))),
                None => self.rest = next_batch()?,
            }
            if self.rest.is_none() {
                return Ok(is_first.then(|| Block::new(self.origin.clone(), Role::Records)));
            }
        }
    }

    /// Makes a block of the first of these rows, and keeps the others.
    fn block(&mut self, rows: RecordBatch, size: BlockSize) -> Block {
        let candidates = rows.slice(0, rows.num_rows().min(size.records));
        let mut slice = RowSlice { first_line: self.next_line, rows: candidates, size: 0 };
        let mut block = Block::new(self.origin.clone(), Role::Records);
        for row_size in row_sizes(&slice) {
            let long = self.is_too_large(&slice, self.next_line, row_size);
            block.records.push(Record { line: self.next_line, long, ..Record::default() });
            self.next_line += 1;
            slice.size += row_size;
            if slice.size >= size.bytes {
                break;
            }
        }
        let count = block.records.len();
        slice.rows = rows.slice(0, count);
        self.rest = Some(rows.slice(count, rows.num_rows() - count));
        block.notes = Some(Box::new(TableNotes { slices: vec![slice] }));
        block
    }

    /// Whether a row passes the limit as a line of a reject file, so that it could not be resubmitted.
    fn is_too_large(&self, slice: &RowSlice, line: u64, size: usize) -> bool {
        const LIMIT: usize = LINE_LIMIT as usize;
        // JSON spells a byte in six at most, and an eighth of the limit leaves ample room for the keys.
        let may_be_too_large = size > LIMIT / 8;
        size > LIMIT
            || (may_be_too_large && RowText::new(&self.handler.columns.members, slice, line).json.len() > LIMIT)
    }
}

/// About how many bytes each row takes as text. A batch's own size does not tell, since many rows may share one text.
fn row_sizes(slice: &RowSlice) -> impl Iterator<Item = usize> + use<> {
    let mut sizes = vec![0; slice.rows.num_rows()];
    for column in 0..slice.rows.num_columns() {
        match slice.rows.column(column).data_type().primitive_width() {
            Some(width) => sizes.iter_mut().for_each(|size| *size += width),
            None => {
                let value = slice.values(column);
                sizes.iter_mut().enumerate().for_each(|(row, size)| *size += value(row).size());
            }
        }
    }
    sizes.into_iter()
}
