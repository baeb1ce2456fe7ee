//! Lists the columns of a table file.

use std::io::{self, Seek};

use arrow_schema::{FieldRef, Schema};
use flatmill_core::error::{Error, Result};
use flatmill_core::file::SharedFile;
use flatmill_core::format::table::{holds_bytes, lossless_type};
use flatmill_core::job::InputFormat;
use flatmill_core::problem::show::Quoted;
use flatmill_core::value::Type;
use flatmill_io::table::{likeliest_heading_row, sheet_tops, table_schema};

/// Each column's heading, and the type that holds its values without loss, unless that is a string. A workbook's
/// columns have no type, and a blank heading is `""`. The file is left at its start.
///
/// A workbook's heading row is the first of its first 20 rows that are not blank to have the most headings for which
/// `is_known` is true. With no `sheet`, every sheet that is not hidden is searched.
pub(crate) fn table_columns(
    file: &mut SharedFile,
    format: InputFormat,
    sheet: Option<&str>,
    is_known: &dyn Fn(&str) -> bool,
) -> Result<Vec<(String, Option<Type>)>> {
    let mut list = || -> io::Result<Vec<_>> {
        let columns = if format == InputFormat::Xlsx {
            let tops = sheet_tops(file, sheet)?;
            let found = likeliest_heading_row(&tops, &|cell| is_known(cell.to_string().trim()));
            let Some(found) = found else { return file.rewind().map(|()| Vec::new()) };
            let headings = found.row.headings(found.row.width());
            for above in found.sheet.rows.iter().take_while(|row| row.number < found.row.number) {
                let cells: Vec<_> = above.cells.iter().map(|(_, cell)| cell.to_string()).collect();
                refuse_record_above(&cells, headings.len())?;
            }
            headings.into_iter().map(|heading| (heading, None)).collect()
        } else {
            schema_columns(&*table_schema(file, format)?, is_known).map_err(io::Error::other)?
        };
        file.rewind().map(|()| columns)
    };
    list().map_err(|cause| Error::reading("the table", cause))
}

/// The same for a table with types. It refuses a known column of bytes, whose hex digits would be written as a text.
pub(crate) fn schema_columns(
    schema: &Schema,
    is_known: &dyn Fn(&str) -> bool,
) -> Result<Vec<(String, Option<Type>)>, String> {
    let column = |field: &FieldRef| match holds_bytes(field) && is_known(field.name()) {
        true => Err(format!("the column {} holds bytes; turn it into text", Quoted(field.name()))),
        false => Ok((field.name().clone(), lossless_type(field.data_type()))),
    };
    schema.fields().iter().map(column).collect()
}

/// Rows above the heading row are passed over as titles, but sorting a sheet can put records there. A row counts as one if
/// it has a number, and values for two columns or more, and for at least half of all `width`.
pub(crate) fn refuse_record_above(cells: &[String], width: usize) -> io::Result<()> {
    let values: Vec<_> = cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty()).collect();
    let is_number = |value: &&str| value.parse::<f64>().is_ok_and(f64::is_finite);
    if values.len() < 2 || values.len() * 2 < width || !values.iter().any(is_number) {
        return Ok(());
    }
    let row = values.join(", ");
    let advice = "move it below the headings or, if it is a title, delete it";
    Err(io::Error::other(format!("the row {} above the headings looks like a record; {advice}", Quoted(&row))))
}
