//! Cells: where each field of each record lies. After this, no code knows which format it reads.

use std::ops::Range;
use std::sync::Arc;

/// Some whole UTF-8 characters in a block's bytes. A missing cell is empty.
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

impl Slot {
    pub fn end(self) -> usize {
        self.width.map_or(usize::MAX, |width| (self.offset + width) as usize)
    }
}

/// The cells of one record type in one block.
pub struct Grid {
    slots: Arc<[Slot]>,
    /// The text of each row. In a regular row, each cell is at its slot.
    rows: Vec<Cell>,
    /// The other rows, and all their cells, row after row.
    irregular: Vec<u32>,
    cells: Vec<Cell>,
    /// Where `cells` instead has every cell, field after field: how far apart the fields start, and the number of rows.
    by_column: Option<(usize, usize)>,
}

impl Grid {
    pub fn new(slots: Arc<[Slot]>, rows: usize) -> Grid {
        Grid { slots, rows: Vec::with_capacity(rows), irregular: Vec::new(), cells: Vec::new(), by_column: None }
    }

    /// A whole grid, in which each field's cells start `stride` after those of the one before.
    pub fn of_columns(cells: Vec<Cell>, stride: usize, rows: usize) -> Grid {
        Grid { cells, by_column: Some((stride, rows)), ..Grid::new(Arc::default(), 0) }
    }

    #[inline]
    pub fn push_regular(&mut self, text: Range<usize>) {
        self.rows.push(Cell::new(text));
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
        cells.clear();
        if let Some((stride, rows)) = self.by_column {
            return cells.extend_from_slice(&self.cells[field * stride..][..rows]);
        }
        let Slot { offset, width } = self.slots[field];
        match width {
            Some(len) => cells.extend(self.rows.iter().map(|row| Cell { start: row.start + offset, len })),
            None => cells.extend(
                self.rows.iter().map(|row| Cell { start: row.start + offset, len: row.len.saturating_sub(offset) }),
            ),
        }
        for (&row, all) in self.irregular.iter().zip(self.cells.chunks_exact(self.slots.len())) {
            cells[row as usize] = all[field];
        }
    }
}
