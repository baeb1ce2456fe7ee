//! Takes runs of usual records in bulk where positions are bytes.
//!
//! A usual record is as long as its layout, and its text fields are ASCII. Its stored numbers may hold any bytes.

use wide::u8x16;

use crate::blocks::{Block, Grid, Record};
use crate::encoding::Encoding;
use crate::layout::LineLayout;
use crate::vector::{translate, tuned};

/// The bytes in one vector.
const VECTOR: usize = 16;
/// Spare capacity after a translated copy, so that padding which is appended later does not move the block's bytes.
const SLACK: usize = 256;

pub(super) struct ByteBulk {
    /// Where each row's text starts in the block. For EBCDIC that is in a copy which is translated to ASCII.
    pub text_starts: Vec<u32>,
    /// All bits are set in the bytes of a row that are read as text. `None` if no row can be taken.
    mask: Option<Vec<u8x16>>,
    length: u32,
}

impl ByteBulk {
    pub(super) fn new(block: &mut Block, encoding: Encoding, layout: &LineLayout, rows: &[u32]) -> ByteBulk {
        let text_starts = match encoding.ascii_table() {
            Some(table) => append_translated(block, rows, table),
            None => rows.iter().map(|&row| block.records[row as usize].start).collect(),
        };
        // The last vector of a row reaches past its end.
        block.bytes.extend([0; VECTOR]);
        let may_be_usual = layout.optional.is_empty() && layout.length as usize <= block.bytes.len();
        ByteBulk { text_starts, mask: may_be_usual.then(|| text_mask(layout)), length: layout.length }
    }

    /// Adds `rows` to the grid up to the first that is not usual, and says how many it added.
    /// `rows` must be the tail of the rows that [`ByteBulk::new`] was given.
    pub(super) fn take(&self, bytes: &[u8], records: &[Record], rows: &[u32], grid: &mut Grid) -> usize {
        let Some(mask) = &self.mask else { return 0 };
        let text_starts = &self.text_starts[self.text_starts.len() - rows.len()..];
        let length = self.length;
        let count = tuned(
            #[inline(always)]
            || {
                let is_usual = |&(&row, &start): &(&u32, &u32)| {
                    let line = &records[row as usize];
                    let (vectors, _) = bytes[start as usize..].as_chunks::<VECTOR>();
                    let is_ascii = || {
                        let masked = vectors.iter().zip(mask).map(|(vector, &mask)| u8x16::from(*vector) & mask);
                        masked.fold(u8x16::splat(0), |all, vector| all | vector).to_bitmask() == 0
                    };
                    line.end - line.start == length && !line.long && is_ascii()
                };
                rows.iter().zip(text_starts).take_while(is_usual).count()
            },
        );
        grid.extend_regular(text_starts[..count].iter().map(|&start| start as usize..(start + length) as usize));
        count
    }
}

/// Appends a copy of the rows to the block, translated by `table`, and says where each row starts in it.
fn append_translated(block: &mut Block, rows: &[u32], table: &[u8; 256]) -> Vec<u32> {
    let bytes = &mut block.bytes;
    let record = |row: &u32| &block.records[*row as usize];
    let span = |rows: &[u32]| record(&rows[0]).start..record(&rows[rows.len() - 1]).end;
    let mut starts = Vec::with_capacity(rows.len());
    let from = bytes.len();
    bytes.reserve(span(rows).len() + SLACK);
    for run in rows.chunk_by(|a, b| a + 1 == *b) {
        let original = span(run);
        let copy_start = bytes.len() as u32;
        starts.extend(run.iter().map(|row| record(row).start - original.start + copy_start));
        bytes.extend_from_within(original.start as usize..original.end as usize);
    }
    translate(&mut bytes[from..], table);
    starts
}

fn text_mask(layout: &LineLayout) -> Vec<u8x16> {
    let mut mask = vec![[0; VECTOR]; (layout.length as usize).div_ceil(VECTOR)];
    for (slot, _) in layout.slots.iter().zip(&*layout.stored).filter(|(_, stored)| !**stored) {
        mask.as_flattened_mut()[slot.offset as usize..][..slot.width.unwrap_or(0) as usize].fill(0xFF);
    }
    mask.into_iter().map(u8x16::from).collect()
}
