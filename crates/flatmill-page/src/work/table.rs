//! Shows a workbook, a Parquet file or an Arrow file: its rows as lines of text, and its headings.

use std::collections::HashSet;
use std::io::{self, Read};

use flatmill_core::error::Result;
use flatmill_core::file::{SharedFile, Spool};
use flatmill_core::job::{Feature, InputFormat};
use flatmill_core::layout::folded;
use flatmill_io::table::{Cell, likeliest_heading_row, sheet_tops, table_schema, table_text};

use super::input_file::{FileText, InputFile};
use super::sketch::Sketch;

/// A table file, as far as a job that may be unfinished says how to read it.
pub(super) struct ShownTable {
    pub text: FileText,
    /// An empty one stands for a column that has none.
    pub headings: Vec<String>,
    /// The line of the text that has the first record.
    pub first_line: u64,
}

impl ShownTable {
    /// `None` unless the job reads tables and the text called `name`, or else the first, is one. Any other is shown as
    /// it is, and reading it says what is wrong.
    pub(super) fn of(file: &InputFile, name: Option<&str>, sketch: &Sketch) -> Result<Option<ShownTable>> {
        if !sketch.input.format.has(Feature::TableFile) {
            return Ok(None);
        }
        let (name, unpacked) = unpacked(file, name)?;
        Ok(ShownTable::open(name, unpacked, sketch).ok())
    }

    fn open(name: String, file: SharedFile, sketch: &Sketch) -> io::Result<ShownTable> {
        let input = &sketch.input;
        let (sheet, headings, first_line) = if input.format == InputFormat::Xlsx {
            let mut tops = sheet_tops(&file, input.sheet.as_deref())?;
            tops.iter_mut().for_each(|top| top.rows.retain(|row| row.number > input.header_lines()));
            let known: HashSet<_> = sketch.headings.iter().map(|heading| folded(heading)).collect();
            let is_known = |cell: &Cell| known.contains(&folded(&cell.to_string()));
            let by_job = likeliest_heading_row(&tops, &is_known)
                .filter(|it| it.row.cells.iter().any(|(_, cell)| is_known(cell)));
            match by_job.or_else(|| likeliest_heading_row(&tops, &|cell| matches!(cell, Cell::Text(_)))) {
                Some(found) => {
                    let row =
                        if input.header() && input.header_lines() == 0 { found.row } else { &found.sheet.rows[0] };
                    (found.sheet.name.clone(), row.headings(row.width()), row.number + u64::from(input.header()))
                }
                None => (tops[0].name.clone(), Vec::new(), 1),
            }
        } else {
            let schema = table_schema(&file, input.format)?;
            (String::new(), schema.fields().iter().map(|field| field.name().clone()).collect(), 1)
        };
        let reader: Box<dyn Read + Send> = Box::new(table_text(file, input.format, sheet)?);
        Ok(ShownTable { text: FileText { name, reader }, headings, first_line })
    }
}

/// One text of a file, with its name, as a file that can be read in any order.
pub(super) fn unpacked(file: &InputFile, name: Option<&str>) -> Result<(String, SharedFile)> {
    if !file.is_packed() {
        return Ok((file.name.clone(), file.open()?));
    }
    let FileText { name, mut reader } = file.text(name)?;
    let mut copy = Spool::default();
    io::copy(&mut reader, &mut copy).map_err(|cause| file.failure(cause))?;
    Ok((name, SharedFile::new(copy)))
}
