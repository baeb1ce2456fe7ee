//! Lays a draft's rows out in columns, within Excel's limits, and writes them as a workbook or as CSV.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};

use flatmill_core::file::{SharedFile, Spool};
use flatmill_core::problem::show::counted;
use flatmill_core::sink::SheetFormat;
use flatmill_io::store::{Context, Location};
use flatmill_io::xlsx::{MAX_COLUMNS, MAX_ROWS, MAX_TEXT, MarkedTextWriter, RowPlace, has_title};

use super::csv;
use super::draft::{DraftCell, DraftRow, DraftSheet};

const TITLE: &str = "Rejected records";
/// The widths of a workbook's columns are chosen to suit this many rows.
const MEASURED_ROWS: usize = 1000;

/// A column that comes before the records' own cells.
#[derive(Clone, Copy)]
enum Lead {
    Input,
    Place,
    RejectFile,
    RejectPlace,
    RecordType,
    Reasons,
    /// It names the cells that a workbook would colour.
    BadCells,
}

impl Lead {
    fn heading(self) -> &'static str {
        match self {
            Lead::Input => "Input file",
            Lead::Place => "Place in input",
            Lead::RejectFile => "Reject file",
            Lead::RejectPlace => "Place in reject file",
            Lead::RecordType => "Record type",
            Lead::Reasons => "Reasons",
            Lead::BadCells => "Cells to correct",
        }
    }
}

pub(super) struct Table<'t> {
    draft: &'t DraftSheet,
    format: SheetFormat,
    reject_files: &'t [String],
    leads: Vec<Lead>,
    /// For each of the draft's columns, its index in the table.
    positions: Vec<usize>,
    /// One for each column that fits.
    headings: Vec<String>,
}

/// What has been written.
#[derive(Default)]
struct Tally {
    rows: usize,
    cut_cells: u64,
}

impl<'t> Table<'t> {
    pub(super) fn new(draft: &'t DraftSheet, reject_files: &'t [String], has_several_types: bool) -> io::Result<Self> {
        let format = SheetFormat::of(draft.route.endpoint.path()).map_err(io::Error::other)?;
        let mut leads = vec![Lead::Input, Lead::Place];
        leads.extend([Lead::RejectFile, Lead::RejectPlace].into_iter().filter(|_| !reject_files.is_empty()));
        leads.extend(has_several_types.then_some(Lead::RecordType));
        leads.push(Lead::Reasons);
        leads.extend((format == SheetFormat::Csv).then_some(Lead::BadCells));

        let mut headings: Vec<String> = leads.iter().map(|lead| lead.heading().into()).collect();
        let mut in_order: Vec<_> = draft.columns.iter().enumerate().collect();
        in_order.sort_by_key(|(_, column)| column.order);
        let mut positions = vec![0; in_order.len()];
        for (index, column) in in_order {
            positions[index] = headings.len();
            headings.push(fitted(column.heading.to_string(), &mut 0));
        }
        headings.truncate(MAX_COLUMNS);
        Ok(Table { draft, format, reject_files, leads, positions, headings })
    }

    /// Gives a warning for each limit of Excel's that the table passes.
    pub(super) fn write(&self, spool: &mut Spool, out: impl Write + Send) -> io::Result<Vec<String>> {
        let mut out = BufWriter::new(out);
        let tally = match self.format {
            SheetFormat::Xlsx => self.write_workbook(spool, &mut out)?,
            SheetFormat::Csv => self.write_csv(spool, &mut out)?,
        };
        out.flush()?;

        let mut warnings = Vec::new();
        if tally.rows >= MAX_ROWS {
            warnings.push(match self.format {
                SheetFormat::Xlsx => {
                    format!("has more than the {MAX_ROWS} rows of a sheet, so they go on in further sheets")
                }
                SheetFormat::Csv => {
                    format!("has more than the {MAX_ROWS} rows that Excel loads; a .xlsx would show all")
                }
            });
        }
        if tally.cut_cells > 0 {
            let cells = counted(tally.cut_cells, "cell");
            warnings.push(format!("has {cells} cut short, to the {MAX_TEXT} characters that a cell holds"));
        }
        if let left_out @ 1.. = self.leads.len() + self.positions.len() - self.headings.len() {
            warnings.push(format!(
                "lacks its last {}, since a sheet holds {MAX_COLUMNS}",
                counted(left_out as u64, "column")
            ));
        }
        Ok(warnings)
    }

    fn write_workbook(&self, spool: &mut Spool, out: impl Write + Send) -> io::Result<Tally> {
        let mut columns: Vec<_> = self.headings.iter().map(|heading| (heading.clone(), 0)).collect();
        self.each_row(spool, MEASURED_ROWS, |cells| {
            for ((_, longest), (text, _)) in columns.iter_mut().zip(cells) {
                *longest = text.lines().map(|line| line.chars().count()).fold(*longest, usize::max);
            }
            Ok(())
        })?;
        let mut workbook = MarkedTextWriter::new(
            TITLE,
            columns,
            MAX_ROWS as u32,
            RowPlace::for_file(self.draft.route.endpoint.path()),
        )?;
        let tally = self.each_row(spool, usize::MAX, |cells| workbook.write(cells))?;
        workbook.finish(out).map(|_| tally)
    }

    fn write_csv(&self, spool: &mut Spool, mut out: impl Write) -> io::Result<Tally> {
        out.write_all(csv::BOM.as_bytes())?;
        csv::write_row(&mut out, self.headings.iter().map(String::as_str), self.headings.len())?;
        self.each_row(spool, usize::MAX, |cells| {
            csv::write_row(&mut out, cells.iter().map(|(text, _)| &**text), self.leads.len())
        })
    }

    /// Gives `take` the texts of up to `most` rows, each with whether it is bad.
    fn each_row(
        &self,
        spool: &mut Spool,
        most: usize,
        mut take: impl FnMut(&[(String, bool)]) -> io::Result<()>,
    ) -> io::Result<Tally> {
        let bytes = &self.draft.bytes;
        spool.seek(SeekFrom::Start(bytes.start))?;
        let mut tally = Tally::default();
        for line in BufReader::new(spool.take(bytes.end - bytes.start)).lines().take(most) {
            let row: DraftRow = serde_json::from_str(&line?)?;
            let mut cells: Vec<_> = self
                .leads
                .iter()
                .map(|&lead| (fitted(self.lead_text(lead, &row), &mut tally.cut_cells), false))
                .collect();
            cells.resize(self.headings.len(), Default::default());
            for DraftCell(column, text, is_bad) in row.cells {
                if let Some(cell) = cells.get_mut(self.positions[column]) {
                    *cell = (fitted(text, &mut tally.cut_cells), is_bad);
                }
            }
            take(&cells)?;
            tally.rows += 1;
        }
        Ok(tally)
    }

    fn lead_text(&self, lead: Lead, row: &DraftRow) -> String {
        let reject_file =
            row.reject_file.and_then(|index| self.reject_files.get(index)).filter(|name| !name.is_empty());
        match lead {
            Lead::Input => row.input.clone(),
            Lead::Place => row.place.clone(),
            Lead::RejectFile => reject_file.cloned().unwrap_or_default(),
            Lead::RejectPlace => reject_file.map(|_| row.reject_place.clone()).unwrap_or_default(),
            Lead::RecordType => row.record_type.clone(),
            Lead::Reasons => row.reasons.clone(),
            Lead::BadCells => {
                let bad = row.cells.iter().filter(|DraftCell(_, _, is_bad)| *is_bad);
                bad.map(|DraftCell(column, ..)| &*self.draft.columns[*column].heading).collect::<Vec<_>>().join(", ")
            }
        }
    }
}

/// A text that a cell can hold and show. `cut_cells` counts those that were too long.
fn fitted(mut text: String, cut_cells: &mut u64) -> String {
    let is_unseen = |c: char| c.is_control() && !matches!(c, '\t' | '\n' | '\r');
    if text.contains(is_unseen) {
        text = text.chars().map(|c| if is_unseen(c) { c.escape_debug().collect() } else { String::from(c) }).collect();
    }
    // CSV may add an apostrophe.
    let room = MAX_TEXT - 1;
    if text.len() > room && text.encode_utf16().count() > room {
        let mut units = 0;
        text.retain(|c| {
            units += c.len_utf16();
            units < room
        });
        text.push('…');
        *cut_cells += 1;
    }
    text
}

/// Whether a file's contents show it to be a reject sheet.
pub(crate) fn is_sheet(location: &Location) -> bool {
    let has_our_headings = |file: SharedFile| {
        let mut opening = Vec::from(csv::BOM);
        csv::write_row(&mut opening, [Lead::Input, Lead::Place].map(Lead::heading).into_iter(), 0)?;
        let mut start = Vec::new();
        file.take(opening.len() as u64).read_to_end(&mut start)?;
        Ok(start.starts_with(opening.trim_ascii_end()))
    };
    let Ok(format) = SheetFormat::of(location.path()) else { return false };
    let found = location.open(&Context::default()).and_then(|file| match format {
        SheetFormat::Xlsx => has_title(file, TITLE),
        SheetFormat::Csv => has_our_headings(file),
    });
    found.unwrap_or(false)
}
