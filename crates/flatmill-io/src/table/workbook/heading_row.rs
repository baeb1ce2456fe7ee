//! Finds the sheet that a job reads, and its heading row.

use std::cmp::Reverse;
use std::collections::HashSet;

use flatmill_core::format::extra_columns::ExtraColumnStop;
use flatmill_core::job::{Column, Input};
use flatmill_core::layout::{WantedHeadings, folded, is_lacking};
use flatmill_core::problem::show::{Quoted, suggestion};

use super::cell::Cell;
use super::sheet::{MAX_COLUMNS, SheetRow};
use super::tops::{SheetTop, TOP_ROWS, listed};

pub struct HeadingRow<'t> {
    pub sheet: &'t SheetTop,
    pub row: &'t SheetRow,
}

/// Of the rows at the top of these sheets, the first that has the most cells for which `is_heading` is true.
pub fn likeliest_heading_row<'t>(tops: &'t [SheetTop], is_heading: &dyn Fn(&Cell) -> bool) -> Option<HeadingRow<'t>> {
    let rows = tops.iter().flat_map(|sheet| sheet.rows.iter().map(move |row| HeadingRow { sheet, row }));
    rows.min_by_key(|found| Reverse(found.row.cells.iter().filter(|(_, cell)| is_heading(cell)).count()))
}

/// Where a job's records are in a workbook.
pub(super) struct SheetTable {
    pub name: String,
    /// The sheet's place in the workbook.
    pub index: usize,
    /// The number of the first row that may be a record.
    pub first_line: u64,
    /// One for each column that is read. It is empty where the column has none.
    pub headings: Vec<String>,
    pub wanted: WantedHeadings,
    /// Whether a value to the right of those columns stops the run.
    pub is_closed: bool,
}

/// A row's cells in the form in which headings are compared.
pub(super) fn folded_cells(row: &SheetRow) -> HashSet<String> {
    row.cells.iter().map(|(_, cell)| folded(&cell.to_string())).collect()
}

/// Finds the one sheet that has the job's headings. To pick the first of several would leave out the others' records.
pub(super) fn find_table<'c>(
    tops: &[SheetTop],
    input: &Input,
    columns: impl Iterator<Item = &'c Column>,
    extra_columns: Option<&ExtraColumnStop>,
) -> Result<SheetTable, String> {
    let (numbered, named): (Vec<_>, Vec<_>) = columns.partition(|column| column.number().is_some());
    let numbers: Vec<_> = numbered.iter().filter_map(|column| Some(column.number()? as usize)).collect();
    let wanted = WantedHeadings::new(named.iter().copied());
    let searched = if input.header_lines() > 0 { 1 } else { TOP_ROWS };
    let found = tops.iter().filter_map(|sheet| {
        Some(HeadingRow {
            sheet,
            row: sheet.rows.iter().take(searched).find(|row| wanted.are_all_in(&folded_cells(row)))?,
        })
    });
    let found: Vec<_> = found.collect();
    let ignored = extra_columns.iter().flat_map(|stop| stop.ignored_indexes()).map(|index| index + 1);
    let least_width = numbers.iter().copied().chain(ignored).max().unwrap_or(1).min(MAX_COLUMNS);
    let (sheet, first_line, headings) = match &found[..] {
        [] if input.header() => return Err(explain_missing(tops, &named, &wanted, input.header_lines() > 0)),
        [] | [_] if !input.header() => {
            let sheet = found.first().map_or(&tops[0], |found| found.sheet);
            let width = sheet.rows.iter().map(SheetRow::width).fold(least_width, usize::max);
            (sheet, input.header_lines() + 1, vec![String::new(); width])
        }
        &[HeadingRow { sheet, row }] => {
            let is_value = |(column, cell): &(usize, Cell)| {
                numbers.contains(&(column + 1)) && cell.to_string().contains(|c: char| c.is_ascii_digit())
            };
            if named.is_empty() && input.header.is_none() && row.cells.iter().any(is_value) {
                return Err(format!(
                    "row {} may be a record and not a heading row; set `header` to true or false",
                    row.number
                ));
            }
            // Where a value with no heading stops the run, the table takes in those of the first records.
            let below = sheet.rows.iter().filter(|other| extra_columns.is_some() && other.number > row.number);
            let width = below.map(SheetRow::width).fold(row.width().max(least_width), usize::max);
            (sheet, row.number + 1, row.headings(width))
        }
        several => {
            let names = listed(several.iter().map(|found| found.sheet.name.as_str()));
            return Err(format!("the sheets {names} all fit the job; name the one to read with `sheet` in [input]"));
        }
    };
    Ok(SheetTable {
        name: sheet.name.clone(),
        index: sheet.index,
        first_line,
        headings,
        wanted,
        is_closed: extra_columns.is_some(),
    })
}

/// Names the first heading that the likeliest row lacks.
fn explain_missing(tops: &[SheetTop], named: &[&Column], wanted: &WantedHeadings, is_placed: bool) -> String {
    let is_wanted = |cell: &Cell| wanted.contains(&folded(&cell.to_string()));
    let Some(HeadingRow { sheet, row }) = likeliest_heading_row(tops, &is_wanted) else {
        return "it has no heading row, nor any other".into();
    };
    let row = if is_placed { &sheet.rows[0] } else { row };
    let cells: Vec<_> = row.cells.iter().map(|(_, cell)| cell.to_string()).collect();
    let found = folded_cells(row);
    let lacking: Vec<_> = named.iter().filter(|column| is_lacking(column, &found)).collect();
    let spare = cells.iter().map(|cell| cell.trim()).filter(|cell| !wanted.contains(&folded(cell)));
    let hint = match suggestion(&lacking[0].headings()[0], spare) {
        nearest if !nearest.is_empty() || lacking.len() < named.len() => nearest,
        _ if is_placed => "; the heading row comes after `header_lines`".into(),
        _ => "; if the sheet has no heading row, set `header = false`, and if that is below row 20, `header_lines`"
            .into(),
    };
    let more = if lacking.len() > 1 { format!(" (and {} more)", lacking.len() - 1) } else { String::new() };
    format!(
        "the heading {}{more} is missing from row {} of the sheet {}{hint}",
        lacking[0],
        row.number,
        Quoted(&sheet.name)
    )
}
