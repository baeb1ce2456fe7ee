//! Gives every row of one sheet as texts, with no regard to a job.

use std::io;

use flatmill_core::file::SharedFile;

use super::open::open_workbook;
use super::sheet::{SheetRow, SheetVisitor};

/// Gives `take` the texts of each row, empty rows too, for as long as it returns true.
pub(in crate::table) fn read_lines(
    file: &SharedFile,
    sheet: &str,
    take: &mut dyn FnMut(&[String]) -> bool,
) -> io::Result<()> {
    open_workbook(file)?.visit(&mut LineReader { sheet, take, next: 1 })
}

struct LineReader<'a> {
    sheet: &'a str,
    take: &'a mut dyn FnMut(&[String]) -> bool,
    /// The number of the next row.
    next: u64,
}

impl SheetVisitor for LineReader<'_> {
    fn sheet(&mut self, name: &str, _: bool) -> bool {
        name == self.sheet
    }

    fn row(&mut self, row: SheetRow) -> io::Result<bool> {
        let mut empty_rows = std::mem::replace(&mut self.next, row.number + 1)..row.number;
        Ok(empty_rows.all(|_| (self.take)(&[])) && (self.take)(&row.headings(row.width())))
    }
}
