//! Cells: where each field of each record lies. After this, no code knows which format it reads.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use wide::i32x8;

use crate::vector::tuned;

/// Some whole UTF-8 characters in a block's bytes, or all the bytes of a stored number. A missing cell is empty.
///
/// A cell that is not plain has a flag in the high bits of `len`, so that any kernel finds it too long to take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cell {
    pub start: u32,
    pub len: u32,
}

impl Cell {
    const DAMAGED: u32 = 1 << 31;
    const FLAGS: u32 = 3 << 30;
    /// Null because of an error in its record.
    pub const VOID: Cell = Cell { start: 0, len: 1 << 30 };

    pub fn new(bytes: Range<usize>) -> Cell {
        Cell { start: bytes.start as u32, len: bytes.len() as u32 }
    }

    /// Marks a cell in which U+FFFD stands for bytes that the encoding forbids.
    pub fn damaged_if(self, damaged: bool) -> Cell {
        Cell { len: self.len | if damaged { Cell::DAMAGED } else { 0 }, ..self }
    }

    pub fn is_damaged(self) -> bool {
        self.len & Cell::DAMAGED != 0
    }

    pub fn is_plain(self) -> bool {
        self.len & Cell::FLAGS == 0
    }

    pub fn size(self) -> u32 {
        self.len & !Cell::FLAGS
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.size()) as usize
    }

    /// Not for a stored number.
    pub fn text(self, bytes: &[u8]) -> &str {
        str::from_utf8(&bytes[self.range()]).expect("a cell is UTF-8")
    }
}

/// A field's place in a regular row. Without a width, it takes the rest of the row.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub offset: u32,
    pub width: Option<u32>,
}

/// How messages name it.
impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.width {
            Some(1) => write!(f, "column {}", self.offset + 1),
            Some(width) => write!(f, "columns {}-{}", self.offset + 1, self.offset + width),
            None => write!(f, "columns {} on", self.offset + 1),
        }
    }
}

impl Slot {
    /// That of a field which reads nothing.
    pub const EMPTY: Slot = Slot { offset: 0, width: Some(0) };

    pub fn end(self) -> usize {
        self.width.map_or(usize::MAX, |width| (self.offset + width) as usize)
    }
}

/// The cells of one record type in one block.
pub struct Grid {
    slots: Arc<[Slot]>,
    /// The text of each row. In a regular row, each cell is at its slot.
    rows: Vec<Cell>,
    /// The rows with a few characters of several bytes, and for each further byte its character's position. Only the
    /// first `stretches` count.
    stretched: Vec<(u32, i32x8)>,
    stretches: usize,
    /// Which fields are stored numbers, and if any are, where each row starts as it stood.
    stored: Arc<[bool]>,
    raws: Vec<u32>,
    /// The other rows, and all their cells, row after row.
    irregular: Vec<u32>,
    cells: Vec<Cell>,
    /// Where `cells` instead has every cell, field after field: how far apart the fields start, and the number of rows.
    by_column: Option<(usize, usize)>,
}

impl Grid {
    pub fn new(slots: Arc<[Slot]>, rows: usize) -> Grid {
        Grid {
            slots,
            rows: Vec::with_capacity(rows),
            stretched: Vec::new(),
            stretches: 0,
            stored: Arc::default(),
            raws: Vec::new(),
            irregular: Vec::new(),
            cells: Vec::new(),
            by_column: None,
        }
    }

    pub fn with_stored(self, stored: &Arc<[bool]>, raws: impl Iterator<Item = u32>) -> Grid {
        if stored.contains(&true) { Grid { stored: stored.clone(), raws: raws.collect(), ..self } } else { self }
    }

    pub fn is_stored(&self, field: usize) -> bool {
        self.stored.get(field) == Some(&true)
    }

    /// How far apart to lay columns. A power of two apart, they would share their places in the cache.
    pub fn stride(rows: usize) -> usize {
        (rows.div_ceil(8) | 1) * 8
    }

    /// A whole grid, in which each field's cells start `stride` after those of the one before.
    pub fn of_columns(cells: Vec<Cell>, stride: usize, rows: usize) -> Grid {
        Grid { cells, by_column: Some((stride, rows)), ..Grid::new(Arc::default(), 0) }
    }

    #[inline]
    pub fn push_regular(&mut self, text: Range<usize>) {
        self.rows.push(Cell::new(text));
    }

    #[inline]
    pub fn extend_regular(&mut self, texts: impl Iterator<Item = Range<usize>>) {
        self.rows.extend(texts.map(Cell::new));
    }

    /// Adds a row whose slots count characters. Such rows come unpredictably, so no branch depends on `stretches`.
    #[inline]
    pub fn push_stretched(&mut self, text: Range<usize>, owners: i32x8, stretches: bool) {
        if self.stretches == self.stretched.len() {
            self.stretched.resize(2 * self.stretches + 64, Default::default());
        }
        self.stretched[self.stretches] = (self.rows.len() as u32, owners);
        self.stretches += usize::from(stretches);
        self.push_regular(text);
    }

    /// Adds a row of one cell for each slot, and lends them back.
    pub fn push_cells(&mut self, cells: impl Iterator<Item = Cell>) -> &mut [Cell] {
        let from = self.cells.len();
        self.irregular.push(self.rows.len() as u32);
        self.rows.push(Cell::default());
        self.cells.extend(cells);
        debug_assert_eq!(self.cells.len() - from, self.slots.len());
        &mut self.cells[from..]
    }

    /// Fills `cells` with one field's cell in every row.
    pub fn column(&self, field: usize, cells: &mut Vec<Cell>) {
        if let Some((stride, rows)) = self.by_column {
            cells.clear();
            return cells.extend_from_slice(&self.cells[field * stride..][..rows]);
        }
        let Slot { offset, width } = self.slots[field];
        cells.resize(self.rows.len(), Cell::default());
        let (cells, rows, stretched) = (&mut cells[..], &self.rows[..], &self.stretched[..self.stretches]);
        let (least, of_row) = width.map_or((0, u32::MAX), |width| (width, 0));
        tuned(
            #[inline(always)]
            || {
                if self.is_stored(field) {
                    let raws = cells.iter_mut().zip(&self.raws);
                    return raws.for_each(|(cell, raw)| *cell = Cell { start: raw + offset, len: least });
                }
                for (cell, row) in cells.iter_mut().zip(rows) {
                    *cell = Cell { start: row.start + offset, len: least + (row.len.saturating_sub(offset) & of_row) };
                }
                for &(row, owners) in stretched {
                    let before =
                        |position: u32| owners.simd_lt(i32x8::splat(position as i32)).to_bitmask().count_ones();
                    let (cell, lead) = (&mut cells[row as usize], before(offset));
                    *cell = Cell { start: cell.start + lead, len: least + before(offset + least) - lead };
                }
            },
        );
        for (&row, all) in self.irregular.iter().zip(self.cells.chunks_exact(self.slots.len())) {
            cells[row as usize] = all[field];
        }
    }
}
