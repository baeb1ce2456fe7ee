//! A few rows under construction, each on a line of its own, so that they can be written a column at a time.

use std::hint::select_unpredictable;
use std::ops::Range;

use arrow_buffer::NullBuffer;

use crate::value::spell::{OVERRUN, Pen};
use crate::vector::tuned;

/// As many rows as one word of a null bitmap covers.
const MOST_ROWS: usize = 64;
/// A tile of very wide rows has fewer of them.
const MOST_BYTES: usize = 1 << 20;
const CACHE_LINE: usize = 64;

/// What surrounds a field's values.
pub struct Frame {
    pub quoted: bool,
    /// At most four bytes.
    pub null: &'static str,
    pub after: Vec<u8>,
}

impl Frame {
    /// The most bytes that the frame adds to a value.
    pub fn widest(&self) -> usize {
        self.null.len().max(2 * usize::from(self.quoted)) + self.after.len()
    }
}

pub struct Tile {
    buffer: Vec<u8>,
    stride: usize,
    /// Where each line ends so far. The narrow type spares the pen its checks for overflow.
    ends: Vec<u32>,
    /// The rows of the batch that the lines stand for.
    pub rows: Range<usize>,
}

impl Tile {
    /// A tile for rows of up to `widest` bytes, placed before the first row.
    pub fn new(widest: usize) -> Tile {
        // An odd number of cache lines spreads the rows over the cache's sets.
        let stride = ((widest + OVERRUN).div_ceil(CACHE_LINE) | 1) * CACHE_LINE;
        let lines = (MOST_BYTES / stride).clamp(1, MOST_ROWS);
        Tile {
            buffer: vec![0; u32::try_from(lines * stride).expect("a row is under 4 GiB") as usize],
            stride,
            ends: vec![0; lines],
            rows: 0..0,
        }
    }

    /// Empties the lines and moves on to the next of `total` rows, if there are any.
    pub fn advance(&mut self, total: usize) -> bool {
        self.rows = self.rows.end..total.min(self.rows.end + self.ends.len());
        self.ends.truncate(self.rows.len());
        for (line, end) in self.ends.iter_mut().enumerate() {
            *end = (line * self.stride) as u32;
        }
        !self.rows.is_empty()
    }

    pub fn lines(&self) -> impl Iterator<Item = &[u8]> {
        self.ends.iter().enumerate().map(|(line, &end)| &self.buffer[line * self.stride..end as usize])
    }

    #[inline(always)]
    fn each<T>(&mut self, items: impl Iterator<Item = T>, mut write: impl FnMut(&mut Pen, T)) {
        let (buffer, ends) = (&mut self.buffer[..], &mut self.ends[..]);
        tuned(
            #[inline(always)]
            move || {
                for (end, item) in ends.iter_mut().zip(items) {
                    let mut pen = Pen { buffer: &mut *buffer, at: *end as usize };
                    write(&mut pen, item);
                    *end = pen.at as u32;
                }
            },
        );
    }

    /// Adds the same text to every line.
    pub fn append(&mut self, text: &[u8]) {
        for piece in text.chunks(OVERRUN) {
            let mut padded = [0; OVERRUN];
            padded[..piece.len()].copy_from_slice(piece);
            self.each(self.rows.clone(), |pen, _| pen.put(padded, piece.len()));
        }
    }

    /// Adds a framed value to every line. Nulls come unpredictably, so no branch depends on them:
    /// a null is spelled as `T`'s default and then taken back.
    #[inline(never)]
    pub fn column<T: Default>(
        &mut self,
        frame: &Frame,
        nulls: Option<&NullBuffer>,
        values: impl Iterator<Item = T>,
        spell: impl Fn(&mut Pen, T),
    ) {
        let mut present = nulls.map_or(u64::MAX, |nulls| {
            let bits = nulls.buffer().bit_chunks(nulls.offset() + self.rows.start, self.rows.len());
            bits.iter().next().unwrap_or_else(|| bits.remainder_bits())
        });
        let mut next_is_present = move || {
            let bit = present & 1 == 1;
            present >>= 1;
            bit
        };
        match (frame.quoted, frame.null, &frame.after[..]) {
            (false, "", &[after]) if nulls.is_none() => self.each(
                values,
                #[inline(always)]
                move |pen, value| {
                    spell(pen, value);
                    pen.put([after], 1);
                },
            ),
            (false, "", &[after]) => self.each(
                values,
                #[inline(always)]
                move |pen, value| {
                    let (start, present) = (pen.at, next_is_present());
                    spell(pen, select_unpredictable(present, value, T::default()));
                    pen.at = select_unpredictable(present, pen.at, start);
                    pen.put([after], 1);
                },
            ),
            (quoted, null, after) => {
                let mut padded_null = [0; 4];
                padded_null[..null.len()].copy_from_slice(null.as_bytes());
                self.each(
                    values,
                    #[inline(always)]
                    move |pen, value| {
                        let (start, present) = (pen.at, next_is_present());
                        pen.put(*b"\"", usize::from(quoted));
                        spell(pen, select_unpredictable(present, value, T::default()));
                        pen.put(*b"\"", usize::from(quoted));
                        pen.at = select_unpredictable(present, pen.at, start);
                        pen.put(padded_null, select_unpredictable(present, 0, null.len()));
                    },
                );
                self.append(after);
            }
        }
    }

    /// Replaces the value just added to `row`, which was `length` bytes without its frame, with `text`, quotes and all.
    pub fn amend(&mut self, row: usize, frame: &Frame, length: usize, text: &[u8]) {
        let end = &mut self.ends[row - self.rows.start];
        let at = *end as usize - frame.after.len() - length - 2 * usize::from(frame.quoted);
        let mut pen = Pen { buffer: &mut self.buffer, at };
        pen.bytes(text);
        pen.bytes(&frame.after);
        *end = pen.at as u32;
    }
}
