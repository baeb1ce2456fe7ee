//! Opens a workbook of any kind.

use std::io::{self, BufReader};

use arrow_schema::SchemaRef;
use flatmill_core::file::SharedFile;
use flatmill_core::format::table::SheetPlace;
use flatmill_core::job::InputFormat;
use flatmill_core::plan::{Mode, Plan};
use zip::ZipArchive;

use super::batch_builder::BatchBuilder;
use super::heading_row::find_table;
use super::ods::Ods;
use super::records::RecordReader;
use super::sheet::Workbook;
use super::tops::{SheetTop, read_tops};
use super::xls::Xls;
use super::xlsx::Xlsx;
use crate::guard::{damaged, guarded};
use crate::table::kind::check_kind;
use crate::table::prefetch::Decoder;

/// Finds the job's records in a workbook.
pub(in crate::table) fn open(file: &SharedFile, plan: &Plan) -> io::Result<(SchemaRef, Decoder)> {
    let mut input = plan.job.input.clone();
    // The rows that stand for these lines are known by their text, so that no record is lost if they were deleted.
    if plan.mode == Mode::Resubmit {
        (input.header_lines, input.footer_lines) = (None, Some(0));
    }
    let mut workbook = open_workbook(file)?;
    let tops = match read_tops(&mut *workbook, input.sheet.as_deref(), input.header_lines()) {
        // The name of an ods sheet may be none that the xlsx with its rejects can have.
        Err(error) if error.kind() == io::ErrorKind::NotFound && plan.mode == Mode::Resubmit => {
            read_tops(&mut *workbook, None, input.header_lines())
        }
        tops => tops,
    };
    let extra_columns = plan.format.table().and_then(|table| table.extra_columns.as_deref());
    let table = find_table(&tops?, &input, plan.wanted_columns(), extra_columns).map_err(io::Error::other)?;
    let place = SheetPlace { sheet: table.name.clone(), first_line: table.first_line };
    let builder = BatchBuilder::new(&place, &table.headings);
    let (schema, footer_lines) = (builder.schema.clone(), input.footer_lines);
    let is_written = plan.job.output.layout.is_some();
    let decoder: Decoder = Box::new(move |send| {
        let mut reader = RecordReader::new(table, footer_lines, builder, send);
        let outcome = workbook.visit(&mut reader);
        let total_row = reader.total_row();
        let mut warnings = reader.finish();
        outcome?;
        if let Some(number) = total_row {
            // In a file of payments, a total would be paid as one more.
            if is_written {
                let advice = "delete it or, if it is a record, move it up";
                return Err(io::Error::other(format!("row {number}, the last, looks like a total; {advice}")));
            }
            warnings.push(format!(
                "row {number} looks like a total, but was read as a record; if it is none, set `footer_lines = 1`"
            ));
        }
        Ok(warnings)
    });
    Ok((schema, decoder))
}

/// The first rows of the sheet with this name or, with none, of each sheet that is not hidden.
pub fn sheet_tops(file: &SharedFile, sheet: Option<&str>) -> io::Result<Vec<SheetTop>> {
    guarded(|| read_tops(&mut *open_workbook(file)?, sheet, 0))
}

pub(super) fn open_workbook(file: &SharedFile) -> io::Result<Box<dyn Workbook>> {
    let head = check_kind(file, InputFormat::Xlsx)?;
    let file = BufReader::new(file.clone());
    if !head.starts_with(b"PK") {
        return Ok(Box::new(Xls::open(file)?));
    }
    let zip = ZipArchive::new(file).map_err(damaged)?;
    let is_ods = zip.index_for_name("mimetype").is_some() || zip.index_for_name("content.xml").is_some();
    Ok(if is_ods { Box::new(Ods(zip)) } else { Box::new(Xlsx::open(zip)?) })
}
