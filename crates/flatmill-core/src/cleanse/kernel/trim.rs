//! Trims a column's cells and looks them up in the null list, a vector at a time.

use super::window;
use crate::format::Cell;
use crate::value::Reader;
use crate::vector::{matching, tuned};

pub struct Trimmer {
    /// The bytes to leave out; with `keep_spaces`, one that UTF-8 never has.
    blanks: [u8; 2],
    /// The null list: each text, a mask of its bytes, and its length.
    nulls: Vec<(u128, u128, u32)>,
    /// Bytes at a cell's edge that the field's own trims might take.
    edges: Option<Box<[bool; 256]>>,
}

impl Trimmer {
    /// `None` if the null list has a text too long to compare in one step.
    pub fn new(reader: &Reader) -> Option<Trimmer> {
        let null = |text: &String| {
            let mut bytes = [0; 16];
            bytes.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
            Some((u128::from_le_bytes(bytes), u128::MAX >> (128 - 8 * text.len()), text.len() as u32))
        };
        let nulls: Vec<_> = reader.nulls.iter().map(null).collect::<Option<_>>()?;
        let trimmed: String = reader.trim.start.iter().chain(&reader.trim.end).collect();
        let is_edge = |byte| trimmed.as_bytes().contains(&(byte as u8));
        let edges = (!trimmed.is_empty()).then(|| Box::new(std::array::from_fn(is_edge)));
        Some(Trimmer { blanks: if reader.trim.keep_spaces { [0xFF; 2] } else { [b' ', 0] }, nulls, edges })
    }

    /// Whether it takes spaces and NULs, and does nothing else.
    pub fn is_plain(&self) -> bool {
        self.nulls.is_empty() && self.edges.is_none() && self.blanks == [b' ', 0]
    }

    /// Each cell trimmed: empty if it is null, and not plain if only the general path can tell.
    pub fn trim(&self, bytes: &[u8], cells: &[Cell]) -> Vec<Cell> {
        let mut trimmed = cells.to_vec();
        let cells = &mut trimmed[..];
        tuned(
            #[inline(always)]
            || {
                match cells.iter().fold(0, |longest, cell| cell.len.max(longest)) {
                    ..=16 => self.trim_all::<16>(bytes, cells),
                    17..=32 => self.trim_all::<32>(bytes, cells),
                    _ => cells.iter_mut().for_each(|cell| *cell = self.trim_any(bytes, *cell)),
                }
                if let Some(edges) = &self.edges {
                    for cell in cells.iter_mut().filter(|cell| cell.len > 0 && cell.is_plain()) {
                        let text = &bytes[cell.range()];
                        if edges[usize::from(text[0])] || edges[usize::from(text[text.len() - 1])] {
                            *cell = Cell::VOID;
                        }
                    }
                }
                for &(null, mask, len) in &self.nulls {
                    for cell in cells.iter_mut() {
                        let text = u128::from_le_bytes(*window(bytes, cell.start as usize));
                        cell.len *= u32::from((cell.len != len) | (text & mask != null));
                    }
                }
            },
        );
        trimmed
    }

    #[inline(always)]
    fn trim_all<const WINDOW: usize>(&self, bytes: &[u8], cells: &mut [Cell]) {
        let blanks = self.blanks;
        for cell in cells {
            *cell = trim_short::<WINDOW>(bytes, *cell, blanks);
        }
    }

    #[inline(always)]
    fn trim_any(&self, bytes: &[u8], cell: Cell) -> Cell {
        if cell.len <= 32 {
            return trim_short::<32>(bytes, cell, self.blanks);
        }
        if !cell.is_plain() {
            return Cell::VOID;
        }
        let (cell, mut start, mut end) = (cell.range(), usize::MAX, 0);
        for at in cell.clone().step_by(32) {
            let solid = !matching(window::<32>(bytes, at), self.blanks) & ((1 << (cell.end - at).min(32)) - 1);
            if solid != 0 {
                (start, end) = (start.min(at + solid.trailing_zeros() as usize), at + solid.ilog2() as usize + 1);
            }
        }
        Cell::new(start.min(end)..end)
    }
}

#[inline(always)]
fn trim_short<const WINDOW: usize>(bytes: &[u8], cell: Cell, blanks: [u8; 2]) -> Cell {
    let solid = !matching(window::<WINDOW>(bytes, cell.start as usize), blanks) & ((1 << cell.len) - 1);
    // Both ends are 0 for a blank cell.
    let (lead, end) = (solid.trailing_zeros() % 64, 64 - solid.leading_zeros());
    Cell { start: cell.start + lead, len: end - lead }
}
