//! Trims a column's cells and looks them up in the null list, a vector at a time.

use std::borrow::Cow;
use std::cell::OnceCell;

use crate::blocks::Cell;
use crate::value::CellReader;
use crate::vector::{first_bytes, lanes, matching_under, tuned, window};

pub(super) struct Trimmer {
    keep_spaces: bool,
    /// The null list: each text, a mask of its bytes, and its length.
    nulls: Vec<(u128, u128, u32)>,
    /// Bytes at a cell's edge that the field's own trims might take.
    edges: Option<Box<[bool; 256]>>,
}

/// A column's cells, trimmed: empty if null, and not plain if only the general path can tell.
pub(super) struct Trimmed<'a> {
    pub bytes: &'a [u8],
    pub cells: Cow<'a, [Cell]>,
    /// No cell is longer.
    pub longest: u32,
    heads: OnceCell<Vec<u64>>,
}

impl Trimmed<'_> {
    /// The eight bytes at the start of each cell.
    pub(super) fn heads(&self) -> &[u64] {
        self.heads.get_or_init(|| self.words(|cell| cell.start))
    }

    /// The eight bytes at some place in each cell.
    #[inline(always)]
    pub(super) fn words(&self, place: impl Fn(Cell) -> u32) -> Vec<u64> {
        let bytes = self.bytes;
        lanes(self.cells.iter(), move |&cell| u64::from_le_bytes(*window(bytes, place(cell) as usize)))
    }
}

impl Trimmer {
    /// `None` if the null list has a text too long to compare in one step.
    pub(super) fn new(reader: &CellReader) -> Option<Trimmer> {
        let null = |text: &String| {
            let text = reader.stored().map_or(Some(text.clone().into_bytes()), |stored| stored.bytes(text))?;
            let mut bytes = [0; 16];
            bytes.get_mut(..text.len())?.copy_from_slice(&text);
            Some((u128::from_le_bytes(bytes), u128::MAX >> (128 - 8 * text.len()), text.len() as u32))
        };
        let nulls: Vec<_> = reader.nulls.iter().map(null).collect::<Option<_>>()?;
        let trimmed: String = reader.trim.start.iter().chain(&reader.trim.end).collect();
        let is_edge = |byte| trimmed.as_bytes().contains(&(byte as u8));
        let edges = (!trimmed.is_empty()).then(|| Box::new(std::array::from_fn(is_edge)));
        Some(Trimmer { keep_spaces: reader.trim.keep_spaces, nulls, edges })
    }

    /// Whether it takes spaces and NULs, and does nothing else.
    pub(super) fn is_plain(&self) -> bool {
        self.nulls.is_empty() && self.edges.is_none() && !self.keep_spaces
    }

    pub(super) fn trim<'a>(&self, bytes: &'a [u8], cells: &'a [Cell]) -> Trimmed<'a> {
        let longest = tuned(
            #[inline(always)]
            || cells.iter().fold(0, |longest, cell| cell.len.max(longest)),
        );
        let mut column = Trimmed { bytes, cells: cells.into(), longest, heads: OnceCell::new() };
        match longest {
            _ if self.keep_spaces => {}
            ..=8 => {
                let words = column.words(|cell| cell.start);
                let trimmed = lanes(
                    cells.iter().zip(&words),
                    #[inline(always)]
                    |(&cell, &word)| trim_word(cell, word),
                );
                let shift =
                    |((old, new), word): ((&Cell, &Cell), &u64)| word >> (8 * (new.start.wrapping_sub(old.start) & 7));
                column.heads = lanes(cells.iter().zip(&trimmed).zip(&words), shift).into();
                column.cells = trimmed.into();
            }
            9..=16 => column.cells = trim_all::<16>(bytes, cells).into(),
            17..=32 => column.cells = trim_all::<32>(bytes, cells).into(),
            33..=64 => column.cells = trim_wide(bytes, cells).into(),
            _ => {
                column.cells = lanes(
                    cells.iter(),
                    #[inline(always)]
                    |&cell| trim_any(bytes, cell),
                )
                .into()
            }
        }
        if let Some(edges) = &self.edges {
            for cell in column.cells.to_mut().iter_mut().filter(|cell| cell.len > 0 && cell.is_plain()) {
                let text = &bytes[cell.range()];
                if edges[usize::from(text[0])] || edges[usize::from(text[text.len() - 1])] {
                    (*cell, column.longest) = (Cell::VOID, u32::MAX);
                }
            }
        }
        for &(null, mask, len) in &self.nulls {
            let unless = move |cell: &Cell, differs: bool| Cell {
                len: if (cell.len != len) | differs { cell.len } else { 0 },
                ..*cell
            };
            column.cells = Cow::Owned(match len {
                ..=8 => lanes(column.cells.iter().zip(column.heads()), move |(cell, &head)| {
                    unless(cell, head & mask as u64 != null as u64)
                }),
                _ => lanes(column.cells.iter(), move |cell| {
                    unless(cell, u128::from_le_bytes(*window(bytes, cell.start as usize)) & mask != null)
                }),
            });
        }
        column
    }
}

/// A bit for each byte that is neither a space nor a NUL.
#[inline(always)]
fn solid<const WINDOW: usize>(bytes: &[u8], start: usize) -> u64 {
    !matching_under(window::<WINDOW>(bytes, start), !b' ', 0)
}

/// A cell of up to eight bytes, which `word` starts with.
#[inline(always)]
fn trim_word(cell: Cell, word: u64) -> Cell {
    let solid = word & 0xDFDF_DFDF_DFDF_DFDF & first_bytes(cell.len);
    // Both ends are 0 for a blank cell.
    let (lead, end) = (solid.trailing_zeros() / 8 % 8, 8 - solid.leading_zeros() / 8);
    Cell { start: cell.start + lead, len: end - lead }
}

#[inline(always)]
fn trim_by(cell: Cell, solid: u32) -> Cell {
    let solid = solid & !u32::MAX.unbounded_shl(cell.len);
    let (lead, end) = (solid.trailing_zeros() % 32, 32 - solid.leading_zeros());
    Cell { start: cell.start + lead, len: end - lead }
}

fn trim_all<const WINDOW: usize>(bytes: &[u8], cells: &[Cell]) -> Vec<Cell> {
    let solids = lanes(
        cells.iter(),
        #[inline(always)]
        move |cell| solid::<WINDOW>(bytes, cell.start as usize) as u32,
    );
    lanes(
        cells.iter().zip(&solids),
        #[inline(always)]
        |(&cell, &solid)| trim_by(cell, solid),
    )
}

/// The same for cells of up to 64 bytes, whose bits take a whole word.
fn trim_wide(bytes: &[u8], cells: &[Cell]) -> Vec<Cell> {
    lanes(
        cells.iter(),
        #[inline(always)]
        move |cell| {
            let solid = solid::<64>(bytes, cell.start as usize) & !u64::MAX.unbounded_shl(cell.len);
            let (lead, end) = (solid.trailing_zeros() % 64, 64 - solid.leading_zeros());
            Cell { start: cell.start + lead, len: end - lead }
        },
    )
}

#[inline(always)]
fn trim_any(bytes: &[u8], cell: Cell) -> Cell {
    if !cell.is_plain() {
        return Cell::VOID;
    }
    let (cell, mut start, mut end) = (cell.range(), usize::MAX, 0);
    for at in cell.clone().step_by(32) {
        let solid = solid::<32>(bytes, at) as u32 & !u32::MAX.unbounded_shl((cell.end - at) as u32);
        if solid != 0 {
            (start, end) = (start.min(at + solid.trailing_zeros() as usize), at + solid.ilog2() as usize + 1);
        }
    }
    Cell::new(start.min(end)..end)
}
