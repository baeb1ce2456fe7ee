//! Rows in which every value has a fixed place, filled a column at a time. Closing the gaps makes them text.

use std::borrow::Cow;
use std::ops::Range;

use wide::u8x16;

use crate::vector::{GAP, squeeze, tuned, window};

/// A few rows at a time, which stay in the processor's nearest cache.
const TILE_BYTES: usize = 24 << 10;
/// No text has a wider place. Longer ones are insertions.
pub(super) const WIDEST: usize = 256;

#[derive(Default)]
pub(super) struct Tile<'a> {
    /// A row before any value is in it.
    blank: Vec<u8>,
    /// Each with its offset in a row.
    parts: Vec<(usize, Part<'a>)>,
    /// Texts that stand in a row in place of a part, as ranges of `inserted`.
    insertions: Vec<(usize, usize, Range<usize>)>,
    inserted: Vec<u8>,
}

/// Something for each row.
pub(super) enum Part<'a> {
    Bytes(Vec<u8>),
    Words(Vec<u64>),
    /// `width` is 16, or a multiple of 32.
    Texts {
        bytes: Cow<'a, [u8]>,
        offsets: Cow<'a, [i32]>,
        width: usize,
    },
}

impl Part<'_> {
    fn width(&self) -> usize {
        match self {
            Part::Bytes(_) => 1,
            Part::Words(_) => 8,
            Part::Texts { width, .. } => *width,
        }
    }

    /// `lines` starts at the part's place in the first of `rows`.
    #[inline(always)]
    fn fill(&self, rows: Range<usize>, lines: &mut [u8], stride: usize) {
        let lines = lines.chunks_exact_mut(stride);
        match self {
            Part::Bytes(bytes) => lines.zip(&bytes[rows]).for_each(|(line, &byte)| line[0] = byte),
            Part::Words(words) => {
                lines.zip(&words[rows]).for_each(|(line, word)| line[..8].copy_from_slice(&word.to_le_bytes()))
            }
            Part::Texts { bytes, offsets, width } => {
                let (bytes, offsets) = (&bytes[..], &offsets[rows.start..=rows.end]);
                let texts = lines.zip(offsets.iter().zip(&offsets[1..]));
                let texts = texts.map(|(line, (&start, &end))| {
                    (line, start as u32 as usize, end.wrapping_sub(start) as u32 as usize)
                });
                match *width {
                    16 => {
                        for (line, start, len) in texts {
                            put::<16>(line, bytes, start, len)
                        }
                    }
                    32 => {
                        for (line, start, len) in texts {
                            put::<32>(line, bytes, start, len)
                        }
                    }
                    width => {
                        for (line, start, len) in texts {
                            for at in (0..width).step_by(32) {
                                put::<32>(&mut line[at..], bytes, start + at.min(len), len.saturating_sub(at));
                            }
                        }
                    }
                }
            }
        }
    }
}

/// Writes `N` bytes: the start of a text, and gaps behind it.
#[inline(always)]
fn put<const N: usize>(line: &mut [u8], bytes: &[u8], start: usize, len: usize) {
    static GAPS: [[u8; 32]; 2] = [[0; 32], [GAP; 32]];
    let (gaps, line) = (window::<N>(GAPS.as_flattened(), 32 - len.min(32)), &mut line[..N]);
    if let Some(wide) = bytes.get(start..start + N) {
        for at in (0..N).step_by(16) {
            let text = u8x16::from(*window(wide, at)) | u8x16::from(*window(gaps, at));
            line[at..at + 16].copy_from_slice(text.as_array());
        }
    } else {
        std::hint::cold_path();
        line.copy_from_slice(gaps);
        line[..len.min(N)].copy_from_slice(&bytes[start..start + len.min(N)]);
    }
}

impl<'a> Tile<'a> {
    /// Adds the same text to every row.
    pub(super) fn constant(&mut self, text: &[u8]) {
        self.blank.extend_from_slice(text);
    }

    pub(super) fn part(&mut self, part: Part<'a>) {
        let offset = self.blank.len();
        self.blank.resize(offset + part.width(), GAP);
        self.parts.push((offset, part));
    }

    /// Has what `write` appends stand in one row in place of the part that is added next.
    pub(super) fn insert(&mut self, row: usize, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.inserted.len();
        write(&mut self.inserted);
        self.insertions.push((row, self.parts.len(), start..self.inserted.len()));
    }

    /// The text of the rows. Each row's end is pushed to `row_ends`.
    pub(super) fn write(mut self, rows: usize, mut row_ends: Option<&mut Vec<usize>>) -> Vec<u8> {
        let stride = self.blank.len();
        let height = (TILE_BYTES / stride).clamp(8, 128).min(rows).max(1);
        // One more line lets every part see whole lines from its own offset.
        let mut lines = self.blank.repeat(height + 1);
        self.insertions.sort_by_key(|&(row, part, _)| (row, part));
        let (mut insertions, mut out) = (self.insertions.iter().peekable(), Vec::new());
        for first in (0..rows).step_by(height) {
            let strip = first..rows.min(first + height);
            for (offset, part) in &self.parts {
                let (strip, lines) = (strip.clone(), &mut lines[*offset..]);
                tuned(
                    #[inline(always)]
                    move || part.fill(strip, lines, stride),
                );
            }
            let (mut done, step) = (0, if row_ends.is_some() { 1 } else { strip.len() });
            for end in (step..=strip.len()).step_by(step) {
                while let Some((row, part, text)) = insertions.next_if(|(row, ..)| *row < first + end) {
                    let (offset, part) = &self.parts[*part];
                    let at = (row - first) * stride + offset;
                    squeeze(&lines[done..at], &mut out);
                    out.extend_from_slice(&self.inserted[text.clone()]);
                    done = at + part.width();
                }
                squeeze(&lines[std::mem::replace(&mut done, end * stride)..end * stride], &mut out);
                row_ends.iter_mut().for_each(|ends| ends.push(out.len()));
            }
            if first == 0 && rows > height {
                let usual = out.len().min(height * stride) / height + 1;
                out.reserve((rows - height) * (usual + usual / 8) + lines.len() + self.inserted.len());
            }
        }
        out
    }
}
