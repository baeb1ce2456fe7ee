//! Takes records in bulk where positions are bytes: those whose text is ASCII, whatever their other bytes are.

use wide::u8x16;

use crate::blocks::{Block, Grid, Record};
use crate::encoding::Encoding;
use crate::layout::LineLayout;
use crate::vector::{translate, tuned};

pub(super) struct Bytewise {
    /// Where each row's text starts: in a translated copy for EBCDIC, and else where the row does.
    pub texts: Vec<u32>,
    /// Ones over the bytes of a row that are read as text. `None` if no row can be taken.
    mask: Option<Vec<u8x16>>,
    length: u32,
}

impl Bytewise {
    pub(super) fn new(block: &mut Block, encoding: Encoding, layout: &LineLayout, rows: &[u32]) -> Bytewise {
        let (bytes, record) = (&mut block.bytes, |row: &u32| &block.records[*row as usize]);
        let mut texts = Vec::with_capacity(rows.len());
        if let Some(table) = encoding.ascii_table() {
            let from = bytes.len();
            bytes.reserve((record(&rows[rows.len() - 1]).end - record(&rows[0]).start) as usize + 256);
            for run in rows.chunk_by(|a, b| a + 1 == *b) {
                let (start, end, copy) = (record(&run[0]).start, record(&run[run.len() - 1]).end, bytes.len() as u32);
                texts.extend(run.iter().map(|row| record(row).start - start + copy));
                bytes.extend_from_within(start as usize..end as usize);
            }
            translate(&mut bytes[from..], table);
        } else {
            texts.extend(rows.iter().map(|row| record(row).start));
        }
        // The last vector of a row reaches past its end.
        bytes.extend([0; 16]);
        let mask = (layout.optional.is_empty() && layout.length as usize <= bytes.len()).then(|| {
            let mut mask = vec![[0; 16]; layout.length.div_ceil(16) as usize];
            for (slot, _) in layout.slots.iter().zip(&*layout.stored).filter(|(_, stored)| !**stored) {
                mask.as_flattened_mut()[slot.offset as usize..][..slot.width.unwrap_or(0) as usize].fill(0xFF);
            }
            mask.into_iter().map(u8x16::from).collect()
        });
        Bytewise { texts, mask, length: layout.length }
    }

    /// Adds the first of `rows`, which end with the last, for as long as they are usual, and says how many were.
    pub(super) fn take(&self, bytes: &[u8], records: &[Record], rows: &[u32], grid: &mut Grid) -> usize {
        let Some(mask) = &self.mask else { return 0 };
        let (texts, length) = (&self.texts[self.texts.len() - rows.len()..], self.length);
        let count = tuned(
            #[inline(always)]
            || {
                let is_usual = |&(&row, &text): &(&u32, &u32)| {
                    let (line, vectors) = (&records[row as usize], bytes[text as usize..].as_chunks::<16>().0);
                    let all = || {
                        let masked = vectors.iter().zip(mask).map(|(vector, &mask)| u8x16::from(*vector) & mask);
                        masked.fold(u8x16::splat(0), |all, vector| all | vector)
                    };
                    line.end - line.start == length && !line.long && all().to_bitmask() == 0
                };
                rows.iter().zip(texts).take_while(is_usual).count()
            },
        );
        grid.extend_regular(texts[..count].iter().map(|&text| text as usize..(text + length) as usize));
        count
    }
}
