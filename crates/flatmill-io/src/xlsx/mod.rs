//! The xlsx output: a sheet for each table, whose rows wait in a temporary file until the workbook is packed.

mod cell;
#[cfg(test)]
mod tests;

use std::io::{self, Write};

use arrow_array::RecordBatch;
use flatmill_core::sink::OutputTable;
use flatmill_core::value::Type;
use flatmill_core::value::column::value_at;
use rust_xlsxwriter::utility::check_sheet_name;
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, XlsxError};

use crate::panics::caught;
use crate::sql::{clash, column_names};
use cell::{Cell, Style};

const MAX_ROWS: usize = 1_048_576;
const MAX_COLUMNS: usize = 16_384;
/// In UTF-16 units.
const MAX_TEXT: usize = 32_767;
const ADVICE: &str = "write CSV, Parquet or SQLite instead";

/// Refuses tables that no workbook holds.
pub fn check(tables: &[OutputTable]) -> Result<(), String> {
    if let Some((a, b)) = clash(tables.iter().map(|table| &*table.name), str::to_lowercase) {
        return Err(format!("the sheets {a:?} and {b:?} are one name to Excel; rename a record type"));
    }
    for table in tables {
        let (name, count) = (&*table.name, table.schema.fields().len());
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

pub struct XlsxWriter<W> {
    out: W,
    workbook: Workbook,
    sheets: Vec<Sheet>,
    /// More than the XML of all cells takes.
    size_bound: u64,
}

struct Sheet {
    table: OutputTable,
    styles: Vec<Style>,
    rows: usize,
}

impl<W: Write + Send> XlsxWriter<W> {
    pub fn new(out: W, tables: &[OutputTable], header: bool) -> io::Result<Self> {
        check(tables).map_err(io::Error::other)?;
        let (mut workbook, mut sheets) = (Workbook::new(), Vec::new());
        guarded(|| {
            // The time of the run would make every file differ.
            let created = ExcelDateTime::from_ymd(2000, 1, 1)?;
            workbook.set_properties(&DocProperties::new().set_creation_datetime(&created));
            let bold = Format::new().set_bold().set_num_format("@");
            for table in tables {
                let sheet = workbook.add_worksheet_with_constant_memory()?.set_name(&*table.name)?;
                let kinds = table.schema.fields().iter().map(|field| Type::of(field.data_type()));
                let styles: Vec<_> = kinds.map(Style::of).collect();
                for ((name, style), column) in column_names(table).zip(&styles).zip(0..) {
                    sheet.set_column_width(column, (name.chars().count().clamp(style.width, 60) + 2) as f64)?;
                    if header {
                        sheet.write_string_with_format(0, column, name, &bold)?;
                    }
                }
                sheet.set_freeze_panes(header.into(), 0)?;
                sheets.push(Sheet { table: table.clone(), styles, rows: header.into() });
            }
            Ok(())
        })?;
        Ok(XlsxWriter { out, workbook, sheets, size_bound: 0 })
    }

    /// Adds rows to the sheet of `tables[table]`.
    pub fn write(&mut self, table: usize, batch: &RecordBatch) -> io::Result<()> {
        let Sheet { table: OutputTable { name, schema, .. }, styles, rows } = &mut self.sheets[table];
        let refuse = |why: String| XlsxError::IoError(io::Error::other(format!("{why}; {ADVICE}")));
        guarded(|| {
            if *rows + batch.num_rows() > MAX_ROWS {
                return Err(refuse(format!("{name:?} has more than the {MAX_ROWS} rows that a sheet holds")));
            }
            let (sheet, text_format) = (self.workbook.worksheet_from_index(table)?, Format::new().set_num_format("@"));
            for index in 0..batch.num_rows() {
                let row = *rows as u32;
                *rows += 1;
                for ((array, style), column) in batch.columns().iter().zip(&*styles).zip(0..) {
                    self.size_bound += 400;
                    match Cell::of(value_at(array.as_ref(), index)) {
                        Cell::Empty => continue,
                        Cell::Boolean(b) => sheet.write_boolean(row, column, b),
                        Cell::Number(x) => sheet.write_number_with_format(row, column, x, &style.number),
                        Cell::Fractional(x) => sheet.write_number_with_format(row, column, x, &style.fractional),
                        Cell::Text(text) if text.len() > MAX_TEXT && text.encode_utf16().count() > MAX_TEXT => {
                            let field = schema.field(column.into()).name();
                            return Err(refuse(format!(
                                "{field:?} in row {rows} of {name:?} has more than the {MAX_TEXT} characters \
                                 that a cell holds"
                            )));
                        }
                        Cell::Text(text) => {
                            self.size_bound += 7 * text.len() as u64;
                            sheet.write_string_with_format(row, column, text, &text_format)
                        }
                    }?;
                }
            }
            Ok(())
        })
    }

    pub fn finish(mut self) -> io::Result<W> {
        // Some readers do not know ZIP64, so it is used only where a sheet may need it.
        self.workbook.use_zip_large_file(self.size_bound > u32::MAX.into());
        let mut out = Unfailing { out: self.out, outcome: Ok(()) };
        guarded(|| self.workbook.save_to_writer(&mut out))?;
        out.outcome.map(|()| out.out)
    }
}

/// Keeps its first error to itself, since the library's zip writer would print it.
struct Unfailing<W> {
    out: W,
    outcome: io::Result<()>,
}

impl<W: Write> Write for Unfailing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.outcome.is_ok() {
            self.outcome = self.out.write_all(bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.outcome.is_ok() {
            self.outcome = self.out.flush();
        }
        Ok(())
    }
}

/// Calls the library, which panics when it cannot write its temporary files.
fn guarded(call: impl FnOnce() -> Result<(), XlsxError>) -> io::Result<()> {
    match caught(call) {
        Some(Ok(())) => Ok(()),
        Some(Err(XlsxError::IoError(error))) => Err(error),
        Some(Err(error)) => Err(io::Error::other(error.to_string())),
        None => Err(io::Error::other(format!(
            "the workbook cannot be built; see that {} has room",
            std::env::temp_dir().display()
        ))),
    }
}
