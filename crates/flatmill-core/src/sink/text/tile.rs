//! Rows in which every value has a slot of fixed width, filled a column at a time. Removing the gaps makes them text.

use std::borrow::Cow;
use std::ops::Range;

use wide::u8x16;

use crate::vector::{GAP, squeeze, tuned, window};

/// Rows are filled in strips of about this size, which stay in the processor's nearest cache.
const STRIP_BYTES: usize = 24 << 10;
const MIN_STRIP_ROWS: usize = 8;
const MAX_STRIP_ROWS: usize = 128;

/// No slot is wider. A longer text must override its slot.
pub(super) const MAX_TEXT_WIDTH: usize = 256;
/// Texts are copied in steps of one of these two sizes.
pub(super) const NARROW_COPY: usize = 16;
pub(super) const WIDE_COPY: usize = 32;

/// The constants and slots that every row of a batch is made of, from left to right.
#[derive(Default)]
pub(super) struct Tile<'a> {
    /// A row with its constants, and with gaps in all its slots.
    blank_row: Vec<u8>,
    /// Each slot, with its offset in a row.
    slots: Vec<(usize, Slot<'a>)>,
    overrides: Vec<Override>,
    override_bytes: Vec<u8>,
}

/// A stretch of fixed width in every row, with what each row has there.
pub(super) enum Slot<'a> {
    /// One byte for each row.
    Bytes(Vec<u8>),
    /// Eight bytes for each row.
    Words(Vec<u64>),
    /// One text for each row. `width` is [`NARROW_COPY`], or a multiple of [`WIDE_COPY`].
    Texts { bytes: Cow<'a, [u8]>, offsets: Cow<'a, [i32]>, width: usize },
}

/// A text of any length that one row has in place of a slot.
struct Override {
    row: usize,
    /// An index in [`Tile::slots`].
    slot: usize,
    /// A range of [`Tile::override_bytes`].
    text: Range<usize>,
}

impl<'a> Tile<'a> {
    /// Adds the same text to every row.
    pub(super) fn add_constant(&mut self, text: &[u8]) {
        self.blank_row.extend_from_slice(text);
    }

    pub(super) fn add_slot(&mut self, slot: Slot<'a>) {
        let offset = self.blank_row.len();
        self.blank_row.resize(offset + slot.width(), GAP);
        self.slots.push((offset, slot));
    }

    /// Gives one row the text that `write` appends, in place of the slot that is added next.
    pub(super) fn override_next_slot(&mut self, row: usize, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.override_bytes.len();
        write(&mut self.override_bytes);
        self.overrides.push(Override { row, slot: self.slots.len(), text: start..self.override_bytes.len() });
    }

    /// The text of the rows. Each row's end is pushed to `row_ends`.
    pub(super) fn render(mut self, rows: usize, mut row_ends: Option<&mut Vec<usize>>) -> Vec<u8> {
        let row_width = self.blank_row.len();
        let strip_rows = (STRIP_BYTES / row_width).clamp(MIN_STRIP_ROWS, MAX_STRIP_ROWS).min(rows).max(1);
        // A slot steps through the strip in whole rows from its own offset, so its last step reaches into a spare row.
        let mut strip = self.blank_row.repeat(strip_rows + 1);
        self.overrides.sort_by_key(|text| (text.row, text.slot));
        let mut overrides = &self.overrides[..];
        let mut out = Vec::new();
        for first_row in (0..rows).step_by(strip_rows) {
            let rows_here = first_row..rows.min(first_row + strip_rows);
            self.fill_strip(rows_here.clone(), &mut strip);
            if let Some(row_ends) = &mut row_ends {
                for (row, bytes) in rows_here.zip(strip.chunks_exact(row_width)) {
                    self.append_rows(row..row + 1, bytes, &mut overrides, &mut out);
                    row_ends.push(out.len());
                }
            } else {
                self.append_rows(rows_here, &strip, &mut overrides, &mut out);
            }
            // The first strip shows how much room the others need. An eighth is added to be safe.
            if first_row == 0 && rows > strip_rows {
                let usual_row = out.len().min(strip_rows * row_width) / strip_rows + 1;
                out.reserve(
                    (rows - strip_rows) * (usual_row + usual_row / 8) + strip.len() + self.override_bytes.len(),
                );
            }
        }
        out
    }

    #[inline(always)]
    fn fill_strip(&self, rows: Range<usize>, strip: &mut [u8]) {
        let row_width = self.blank_row.len();
        for (offset, slot) in &self.slots {
            let rows = rows.clone();
            let strip = &mut strip[*offset..];
            tuned(
                #[inline(always)]
                move || slot.fill(rows, strip, row_width),
            );
        }
    }

    /// Appends filled rows without their gaps. `filled` starts at the first of `rows`.
    /// Their overrides are taken from the front of `overrides`.
    #[inline(always)]
    fn append_rows(&self, rows: Range<usize>, filled: &[u8], overrides: &mut &[Override], out: &mut Vec<u8>) {
        let row_width = self.blank_row.len();
        let mut done = 0;
        while let Some((next, later)) = overrides.split_first().filter(|(next, _)| next.row < rows.end) {
            *overrides = later;
            let (offset, slot) = &self.slots[next.slot];
            let slot_start = (next.row - rows.start) * row_width + offset;
            squeeze(&filled[done..slot_start], out);
            out.extend_from_slice(&self.override_bytes[next.text.clone()]);
            done = slot_start + slot.width();
        }
        squeeze(&filled[done..rows.len() * row_width], out);
    }
}

impl Slot<'_> {
    fn width(&self) -> usize {
        match self {
            Slot::Bytes(_) => 1,
            Slot::Words(_) => 8,
            Slot::Texts { width, .. } => *width,
        }
    }

    /// Writes the values of `rows`. `strip` starts at this slot's offset in the first of them.
    #[inline(always)]
    fn fill(&self, rows: Range<usize>, strip: &mut [u8], row_width: usize) {
        let targets = strip.chunks_exact_mut(row_width);
        match self {
            Slot::Bytes(bytes) => targets.zip(&bytes[rows]).for_each(|(target, &byte)| target[0] = byte),
            Slot::Words(words) => {
                targets.zip(&words[rows]).for_each(|(target, word)| target[..8].copy_from_slice(&word.to_le_bytes()))
            }
            Slot::Texts { bytes, offsets, width } => {
                let bytes = &bytes[..];
                let offsets = &offsets[rows.start..=rows.end];
                let texts = targets.zip(offsets.iter().zip(&offsets[1..]));
                // The casts through `u32` tell the compiler that no sum below can overflow.
                let texts = texts.map(|(target, (&start, &end))| {
                    (target, start as u32 as usize, end.wrapping_sub(start) as u32 as usize)
                });
                match *width {
                    NARROW_COPY => {
                        for (target, start, len) in texts {
                            copy_text::<NARROW_COPY>(target, bytes, start, len)
                        }
                    }
                    WIDE_COPY => {
                        for (target, start, len) in texts {
                            copy_text::<WIDE_COPY>(target, bytes, start, len)
                        }
                    }
                    width => {
                        for (target, start, len) in texts {
                            for at in (0..width).step_by(WIDE_COPY) {
                                copy_text::<WIDE_COPY>(
                                    &mut target[at..],
                                    bytes,
                                    start + at.min(len),
                                    len.saturating_sub(at),
                                );
                            }
                        }
                    }
                }
            }
        }
    }
}

/// Writes `N` bytes: as much of a text as fits, and gaps behind it.
#[inline(always)]
fn copy_text<const N: usize>(target: &mut [u8], bytes: &[u8], start: usize, len: usize) {
    // A window on this has `len` zeros and then gaps. A gap has all bits set, so `|` lays it over any byte.
    static ZEROS_THEN_GAPS: [[u8; WIDE_COPY]; 2] = [[0; WIDE_COPY], [GAP; WIDE_COPY]];
    let gaps = window::<N>(ZEROS_THEN_GAPS.as_flattened(), WIDE_COPY - len.min(WIDE_COPY));
    let target = &mut target[..N];
    if let Some(source) = bytes.get(start..start + N) {
        for at in (0..N).step_by(16) {
            let text = u8x16::from(*window(source, at)) | u8x16::from(*window(gaps, at));
            target[at..at + 16].copy_from_slice(text.as_array());
        }
    } else {
        // The text is too near the end of the bytes to read `N` of them.
        std::hint::cold_path();
        target.copy_from_slice(gaps);
        target[..len.min(N)].copy_from_slice(&bytes[start..start + len.min(N)]);
    }
}
