//! What the reader of each kind of workbook gives.

use std::io;

use super::cell::Cell;
use crate::guard::damaged;
use crate::xlsx::FILLER;

/// The most columns that any kind of workbook has.
pub(super) const MAX_COLUMNS: usize = 16_384;
/// The most rows that any kind of workbook has. That is LibreOffice's, and 16 times Excel's.
const MAX_ROWS: u64 = 1 << 24;

/// A row that has a cell.
#[derive(Clone)]
pub struct SheetRow {
    /// Its number in the sheet, from 1.
    pub number: u64,
    /// Each cell that is not empty, with the index of its column, from left to right.
    pub cells: Vec<(usize, Cell)>,
}

impl SheetRow {
    pub(super) fn new(number: u64) -> io::Result<SheetRow> {
        match number {
            1..=MAX_ROWS => Ok(SheetRow { number, cells: Vec::new() }),
            _ => Err(damaged(format!("no sheet has a row {number}"))),
        }
    }

    pub(super) fn push(&mut self, column: usize, cell: Cell) -> io::Result<()> {
        match self.cells.binary_search_by_key(&column, |(column, _)| *column) {
            _ if matches!(&cell, Cell::Text(text) if text.is_empty()) => {}
            Err(place) if column < MAX_COLUMNS => self.cells.insert(place, (column, cell)),
            _ => return Err(damaged(format!("row {} has a cell twice, or past the last column", self.number))),
        }
        Ok(())
    }

    pub(super) fn is_blank(&self) -> bool {
        self.cells.iter().all(|(_, cell)| cell.is_blank())
    }

    /// Whether it only keeps the place of a header or footer line in a reject file.
    pub(super) fn is_filler(&self) -> bool {
        matches!(&self.cells[..], [(0, Cell::Text(text))] if text == FILLER)
    }

    /// How many columns it takes up to its last cell.
    pub fn width(&self) -> usize {
        self.cells.last().map_or(0, |(column, _)| column + 1)
    }

    /// Its cells as the headings of `width` columns. An empty one is `""`.
    pub fn headings(&self, width: usize) -> Vec<String> {
        let mut headings = vec![String::new(); width];
        for (column, cell) in self.cells.iter().filter(|(column, _)| *column < width) {
            headings[*column] = cell.to_string().trim().into();
        }
        headings
    }
}

pub(super) trait SheetVisitor {
    /// A sheet begins. Says whether its rows are wanted.
    fn sheet(&mut self, name: &str, is_hidden: bool) -> bool;

    /// Takes the sheet's next row, and says whether more of them are wanted.
    fn row(&mut self, row: SheetRow) -> io::Result<bool>;
}

pub(super) trait Workbook: Send {
    /// Goes through the sheets in their order.
    fn visit(&mut self, visitor: &mut dyn SheetVisitor) -> io::Result<()>;
}
