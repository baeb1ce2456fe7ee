//! Trims a cell and looks it up in the null list, a vector at a time.

use wide::u8x16;

use super::{Taken, window};
use crate::format::Cell;
use crate::value::Reader;

pub struct Trimmer {
    /// The bytes to leave out; with `keep_spaces`, two that UTF-8 never has.
    blanks: [u8; 2],
    /// The null list: each text, a mask of its bytes, and its length.
    nulls: Vec<(u128, u128, usize)>,
    /// Bytes at a cell's edge that the field's own trims might take.
    edges: Option<Box<[bool; 256]>>,
    /// Whether there is no null list and no trim of the field's own.
    bare: bool,
}

#[derive(Clone, Copy)]
pub struct Trimmed {
    pub start: usize,
    pub len: usize,
}

impl Trimmer {
    /// `None` if the null list has a text too long to compare in one step.
    pub fn new(reader: &Reader) -> Option<Trimmer> {
        let null = |text: &String| {
            let mut bytes = [0; 16];
            bytes.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
            Some((u128::from_le_bytes(bytes), u128::MAX >> (128 - 8 * text.len()), text.len()))
        };
        let nulls: Vec<_> = reader.nulls.iter().map(null).collect::<Option<_>>()?;
        let trimmed: String = reader.trim.start.iter().chain(&reader.trim.end).collect();
        let edges = (!trimmed.is_empty())
            .then(|| Box::new(std::array::from_fn(|byte| trimmed.as_bytes().contains(&(byte as u8)))));
        let blanks = if reader.trim.keep_spaces { [0xFF; 2] } else { [b' ', 0] };
        Some(Trimmer { blanks, bare: nulls.is_empty() && edges.is_none(), nulls, edges })
    }

    pub fn is_plain(&self) -> bool {
        self.bare && self.blanks == [b' ', 0]
    }

    /// A bit for each of the first `16 * N` bytes from `start` that is not blank.
    #[inline(always)]
    fn solid<const N: usize>(&self, bytes: &[u8], start: usize) -> u64 {
        let (vectors, _) = bytes[start..start + 16 * N].as_chunks::<16>();
        let blank = vectors.iter().rev().fold(0, |all, vector| {
            let vector = u8x16::from(*vector);
            let blank = vector.simd_eq(u8x16::splat(self.blanks[0])) | vector.simd_eq(u8x16::splat(self.blanks[1]));
            all << 16 | u64::from(blank.to_bitmask())
        });
        !blank
    }

    #[inline(always)]
    pub fn trim<const N: usize>(&self, bytes: &[u8], cell: Cell) -> Taken<Trimmed> {
        let (start, len) = (cell.start as usize, cell.len as usize);
        let (value, mut sure) = if len <= 16 * N {
            let solid = self.solid::<N>(bytes, start) & ((1 << len) - 1);
            // Both ends are 0 for a blank cell.
            let end = (2 * solid + 1).ilog2() as usize;
            let lead = (solid | 1 << end).trailing_zeros() as usize;
            (Trimmed { start: start + lead, len: end - lead }, true)
        } else {
            self.trim_wide(bytes, cell)
        };
        let mut present = value.len > 0;
        if !self.bare {
            let text = u128::from_le_bytes(*window(bytes, value.start));
            for &(null, mask, len) in &self.nulls {
                present &= (value.len != len) | (text & mask != null);
            }
            if let Some(edges) = &self.edges {
                let last = value.start + value.len.saturating_sub(1);
                sure &= (value.len == 0) | !(edges[usize::from(bytes[value.start])] | edges[usize::from(bytes[last])]);
            }
        }
        Taken { value, present, sure }
    }

    #[inline(never)]
    fn trim_wide(&self, bytes: &[u8], cell: Cell) -> (Trimmed, bool) {
        let (mut start, mut end) = (usize::MAX, 0);
        if cell.is_plain() {
            let cell = cell.range();
            for at in cell.clone().step_by(32) {
                let solid = self.solid::<2>(bytes, at) & ((1 << (cell.end - at).min(32)) - 1);
                if solid != 0 {
                    (start, end) = (start.min(at + solid.trailing_zeros() as usize), at + solid.ilog2() as usize + 1);
                }
            }
        }
        (Trimmed { start: start.min(end), len: end.saturating_sub(start) }, cell.is_plain())
    }
}
