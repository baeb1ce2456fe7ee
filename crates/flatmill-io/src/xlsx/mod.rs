//! The xlsx output: a sheet for each table, whose rows wait in a temporary file until the workbook is packed.

mod cell;
mod library;
mod marked_text;
mod reject_workbook;
mod temp_space;
#[cfg(test)]
mod tests;

use std::io::{self, Write};

use arrow_array::RecordBatch;
use flatmill_core::sink::OutputTable;
use flatmill_core::value::column::value_at;
use rust_xlsxwriter::utility::check_sheet_name;
use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError};

use crate::sql::{clash, column_names, fields};
use cell::{Cell, ROW_TAGS_BYTES, Style};
use library::{call_library, new_workbook, save};
pub use marked_text::{MarkedTextWriter, has_title};
pub(crate) use reject_workbook::{FILLER, RejectWorkbook};
pub use temp_space::RowPlace;
use temp_space::TempSpace;

pub const MAX_ROWS: usize = 1_048_576;
pub const MAX_COLUMNS: usize = 16_384;
/// The longest text of a cell, in UTF-16 units.
pub const MAX_TEXT: usize = 32_767;
const ADVICE: &str = "write CSV, Parquet or SQLite instead";

/// Refuses tables that no workbook holds.
pub fn check(tables: &[OutputTable]) -> Result<(), String> {
    if let Some((a, b)) = clash(tables.iter().map(|table| &*table.name), str::to_lowercase) {
        return Err(format!("the sheets {a:?} and {b:?} are one name to Excel; rename a record type"));
    }
    for table in tables {
        let name = &*table.name;
        let count = table.schema.fields().len();
        if check_sheet_name(name).is_err() || name.contains(char::is_control) || name.eq_ignore_ascii_case("history") {
            return Err(format!(
                "{name:?} cannot name a sheet; rename the record type. A sheet's name has 1 to 31 characters, \
                 none of * ? : [ ] \\ / and no ' at either end, and is not \"History\""
            ));
        }
        if count > MAX_COLUMNS {
            return Err(format!("{name:?} has {count} columns, and a sheet holds {MAX_COLUMNS}; {ADVICE}"));
        }
    }
    Ok(())
}

/// Writes batches as one workbook, which is whole only after [`XlsxWriter::finish`].
pub struct XlsxWriter<W> {
    out: W,
    workbook: Workbook,
    sheets: Vec<Sheet>,
    temp_space: TempSpace,
}

struct Sheet {
    table: OutputTable,
    styles: Vec<Style>,
    rows: usize,
    /// The most bytes that its rows so far take as XML.
    max_xml_bytes: u64,
    /// A far more generous bound on the same size, which decides whether the workbook needs ZIP64.
    zip_size_bound: u64,
}

impl Sheet {
    /// Sets an empty worksheet up for `table`, with a row of column names if `header` is set.
    fn start(worksheet: &mut Worksheet, table: &OutputTable, header: bool) -> Result<Sheet, XlsxError> {
        worksheet.set_name(&*table.name)?;
        let styles: Vec<_> = fields(table).map(|(_, kind)| Style::of(kind)).collect();
        let bold = Format::new().set_bold().set_num_format("@");
        let mut max_xml_bytes = ROW_TAGS_BYTES;
        for ((name, style), column) in column_names(table).zip(&styles).zip(0..) {
            let width = name.chars().count().clamp(style.width, 60) + 2;
            worksheet.set_column_width(column, width as f64)?;
            if header {
                worksheet.write_string_with_format(0, column, name, &bold)?;
                max_xml_bytes += Cell::Text(name.into()).max_xml_bytes();
            }
        }
        worksheet.set_freeze_panes(header.into(), 0)?;
        Ok(Sheet { table: table.clone(), styles, rows: header.into(), max_xml_bytes, zip_size_bound: 0 })
    }

    /// Appends row `index` of `batch`, and gives the most bytes that it takes as XML.
    fn append_row(
        &mut self,
        worksheet: &mut Worksheet,
        batch: &RecordBatch,
        index: usize,
        text_format: &Format,
    ) -> Result<u64, XlsxError> {
        let row = self.rows as u32;
        self.rows += 1;
        let mut row_bytes = ROW_TAGS_BYTES;
        for ((array, style), column) in batch.columns().iter().zip(&self.styles).zip(0..) {
            let cell = Cell::of(value_at(array.as_ref(), index));
            row_bytes += cell.max_xml_bytes();
            self.zip_size_bound += 400;
            match cell {
                Cell::Empty => continue,
                Cell::Boolean(b) => worksheet.write_boolean(row, column, b),
                Cell::Number(x) => worksheet.write_number_with_format(row, column, x, &style.number),
                Cell::Fractional(x) => worksheet.write_number_with_format(row, column, x, &style.fractional),
                Cell::Text(text) if text.len() > MAX_TEXT && text.encode_utf16().count() > MAX_TEXT => {
                    let field = self.table.schema.field(column.into()).name();
                    return Err(does_not_fit(format!(
                        "{field:?} in row {} of {:?} has more than the {MAX_TEXT} characters that a cell holds",
                        self.rows, self.table.name
                    )));
                }
                Cell::Text(text) => {
                    self.zip_size_bound += 7 * text.len() as u64;
                    worksheet.write_string_with_format(row, column, text, text_format)
                }
            }?;
        }
        self.max_xml_bytes += row_bytes;
        Ok(row_bytes)
    }
}

fn does_not_fit(why: String) -> XlsxError {
    XlsxError::IoError(io::Error::other(format!("{why}; {ADVICE}")))
}

impl<W: Write + Send> XlsxWriter<W> {
    pub fn new(out: W, tables: &[OutputTable], header: bool, place: RowPlace) -> io::Result<Self> {
        check(tables).map_err(io::Error::other)?;
        let mut workbook = new_workbook(None)?;
        let mut temp_space = TempSpace::new(place);
        let add_sheet = |table| Sheet::start(temp_space.add_sheet(&mut workbook)?, table, header);
        let sheets: Vec<Sheet> = call_library(|| tables.iter().map(add_sheet).collect())?;
        for sheet in &sheets {
            temp_space.claim(sheet.max_xml_bytes, sheet.max_xml_bytes)?;
        }
        Ok(XlsxWriter { out, workbook, sheets, temp_space })
    }

    /// Adds rows to the sheet of `tables[table]`.
    pub fn write(&mut self, table: usize, batch: &RecordBatch) -> io::Result<()> {
        let sheet = &mut self.sheets[table];
        call_library(|| {
            if sheet.rows + batch.num_rows() > MAX_ROWS {
                let name = &sheet.table.name;
                return Err(does_not_fit(format!("{name:?} has more than the {MAX_ROWS} rows that a sheet holds")));
            }
            let worksheet = self.workbook.worksheet_from_index(table)?;
            let text_format = Format::new().set_num_format("@");
            for index in 0..batch.num_rows() {
                let row_bytes = sheet.append_row(worksheet, batch, index, &text_format)?;
                self.temp_space.claim(row_bytes, sheet.max_xml_bytes)?;
            }
            Ok(())
        })
    }

    pub fn finish(mut self) -> io::Result<W> {
        let size_bound = self.sheets.iter().map(|sheet| sheet.zip_size_bound).sum();
        save(&mut self.workbook, size_bound, self.out)
    }
}
