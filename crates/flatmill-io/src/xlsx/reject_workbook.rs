//! Writes the rejected rows of a workbook, so that each cell reads again as it did.

use std::io::{self, Write};

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use flatmill_core::format::table::{TableValue, value_reader};
use flatmill_core::job::Input;
use flatmill_core::value::{Type, Value};
use rust_xlsxwriter::utility::check_sheet_name;
use rust_xlsxwriter::{Format, Formula, Workbook, Worksheet, XlsxError};

use super::cell::{Cell, ROW_TAGS_BYTES, Style};
use super::library::{call_library, new_workbook, save};
use super::temp_space::{RowPlace, TempSpace};

/// The errors that an xlsx cell can hold. Any other fault is written as the first.
const ERRORS: [&str; 7] = ["#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];
/// Room for a date and a time, which Excel would otherwise show as `###`.
const COLUMN_WIDTH: u16 = 20;
/// What stands in a row that only keeps the place of a header or footer line. The row may be deleted.
pub(crate) const FILLER: &str = "(no record)";

pub(crate) struct RejectWorkbook {
    workbook: Workbook,
    /// The index of the next row, from 0.
    row: u32,
    footer_lines: u32,
    /// The most bytes that the rows so far take as XML.
    max_xml_bytes: u64,
    temp_space: TempSpace,
}

impl RejectWorkbook {
    /// The headings and the rows stand where a job with these keys in `[input]` looks for them.
    pub(crate) fn new(name: &str, schema: &Schema, input: &Input, place: RowPlace) -> io::Result<RejectWorkbook> {
        let mut workbook = new_workbook(None)?;
        let temp_space = TempSpace::new(place);
        let first = u32::try_from(input.header_lines()).unwrap_or(u32::MAX - 1);
        call_library(|| {
            let sheet = temp_space.add_sheet(&mut workbook)?;
            sheet.set_name(if check_sheet_name(name).is_ok() { name } else { "rejected" })?;
            (0..first).try_for_each(|row| sheet.write_string(row, 0, FILLER).map(drop))?;
            let bold = Format::new().set_bold().set_num_format("@");
            for (field, column) in schema.fields().iter().zip(0..) {
                sheet.set_column_width(column, COLUMN_WIDTH)?;
                if input.header() {
                    // A heading row that is all blank would not be found again.
                    let is_unnamed = schema.fields().iter().all(|field| field.name().is_empty());
                    sheet.write_string_with_format(
                        first,
                        column,
                        if is_unnamed { "column" } else { field.name() },
                        &bold,
                    )?;
                }
            }
            Ok(())
        })?;
        let (row, footer_lines) = (first + u32::from(input.header()), input.footer_lines());
        Ok(RejectWorkbook { workbook, row, footer_lines, max_xml_bytes: 0, temp_space })
    }

    pub(crate) fn write(&mut self, rows: &RecordBatch) -> io::Result<()> {
        let columns = rows.schema_ref().fields().iter().zip(rows.columns()).map(|(field, column)| {
            value_reader(field, column)
                .ok_or_else(|| io::Error::other(format!("no cell holds a {}", field.data_type())))
        });
        let columns: Vec<_> = columns.collect::<io::Result<_>>()?;
        call_library(|| {
            let sheet = self.workbook.worksheet_from_index(0)?;
            for index in 0..rows.num_rows() {
                let mut row_bytes = ROW_TAGS_BYTES;
                for (read, column) in columns.iter().zip(0..) {
                    row_bytes += write_cell(sheet, self.row, column, read(index))?;
                }
                self.row += 1;
                self.max_xml_bytes += row_bytes;
                self.temp_space.claim(row_bytes, self.max_xml_bytes)?;
            }
            Ok(())
        })
    }

    pub(crate) fn finish<W: Write + Send>(mut self, out: W) -> io::Result<W> {
        call_library(|| {
            let sheet = self.workbook.worksheet_from_index(0)?;
            (0..self.footer_lines).try_for_each(|line| sheet.write_string(self.row + line, 0, FILLER).map(drop))
        })?;
        save(&mut self.workbook, 2 * self.max_xml_bytes, out)
    }
}

/// Gives the most bytes that the cell takes as XML.
fn write_cell(sheet: &mut Worksheet, row: u32, column: u16, value: TableValue<'_>) -> Result<u64, XlsxError> {
    let mut text = Vec::new();
    value.spell(&mut text);
    let text = String::from_utf8_lossy(&text);
    let number = |code: String| (text.parse().map_or(Cell::Text(text.clone()), Cell::Number), code);
    let moment = |value: Value<'static>, kind| (Cell::of(value), Style::code_of(kind).into_owned());
    let (cell, code) = match value {
        TableValue::Null => return Ok(0),
        TableValue::NumberText(_) => number(text.trim_start_matches('-').replace(|c: char| c != '.', "0")),
        TableValue::Fault(_) if text.parse::<f64>().is_ok() => number("0".into()),
        TableValue::Fault(fault) => {
            let error = ERRORS.into_iter().find(|&error| error == fault).unwrap_or(ERRORS[0]);
            sheet.write_formula(row, column, Formula::new(error).set_result(error))?;
            return Ok(2 * Cell::Text(error.into()).max_xml_bytes());
        }
        TableValue::Typed(date @ Value::Date(_)) => moment(date, Type::Date),
        TableValue::Typed(time @ Value::Time(_)) => moment(time, Type::Time),
        TableValue::Typed(both @ Value::DateTime(_)) => moment(both, Type::DateTime),
        TableValue::Typed(other) => (Cell::of(other), "General".into()),
        TableValue::Text(_) | TableValue::Bytes(_) | TableValue::Utc(_) => (Cell::Text(text.clone()), String::new()),
    };
    let shown = |code: String| Format::new().set_num_format(code);
    match &cell {
        Cell::Empty => return Ok(0),
        &Cell::Boolean(value) => sheet.write_boolean(row, column, value),
        &Cell::Number(value) => sheet.write_number_with_format(row, column, value, &shown(as_shown(&text, code))),
        &Cell::Fractional(value) => sheet.write_number_with_format(row, column, value, &shown(code + ".000")),
        Cell::Text(text) => sheet.write_string_with_format(row, column, &**text, &shown("@".into())),
    }?;
    Ok(cell.max_xml_bytes())
}

/// A number's format asks for zeros only where its text has some that the value does not need. Otherwise a shorter
/// number that is typed over it would gain zeros.
fn as_shown(text: &str, code: String) -> String {
    if !code.starts_with('0') {
        return code;
    }
    let (whole, decimals) = code.split_once('.').unwrap_or((&code, ""));
    let whole = if text.trim_start_matches('-').starts_with('0') { whole } else { "0" };
    match decimals {
        "" => whole.into(),
        _ if text.ends_with('0') => format!("{whole}.{decimals}"),
        _ => format!("{whole}.{}", "#".repeat(decimals.len().min(30))),
    }
}
