//! Writes a workbook for people to read: text under a frozen heading row, with some cells coloured.

use std::io::{self, Read, Write};

use flatmill_core::file::SharedFile;
use rust_xlsxwriter::{Color, Format, FormatAlign, Workbook, XlsxError};

use super::cell::{Cell, ROW_TAGS_BYTES};
use super::library::{call_library, new_workbook, save};
use super::temp_space::{RowPlace, TempSpace};

/// A column is as wide as its longest line, within these bounds. Longer text is wrapped.
const NARROWEST: usize = 6;
const WIDEST: usize = 60;
/// A workbook's properties are sought in this many bytes.
const PROPERTIES_BYTES: u64 = 64 << 10;

/// Its caller keeps within Excel's limits on columns and on a cell's text. Rows go on in further sheets.
pub struct MarkedTextWriter {
    workbook: Workbook,
    title: &'static str,
    /// Each column's heading, and the length of its longest line.
    columns: Vec<(String, usize)>,
    rows_per_sheet: u32,
    sheet_count: usize,
    /// The index of the next row in the last sheet.
    row: u32,
    plain: Format,
    marked: Format,
    /// The most bytes that the rows so far take as XML.
    max_xml_bytes: u64,
    temp_space: TempSpace,
}

impl MarkedTextWriter {
    /// `title` names the workbook and its sheets. `rows_per_sheet` includes the heading row.
    pub fn new(
        title: &'static str,
        columns: Vec<(String, usize)>,
        rows_per_sheet: u32,
        place: RowPlace,
    ) -> io::Result<Self> {
        let plain = Format::new().set_num_format("@").set_text_wrap().set_align(FormatAlign::Top);
        Ok(MarkedTextWriter {
            workbook: new_workbook(Some(title))?,
            title,
            columns,
            rows_per_sheet,
            sheet_count: 0,
            row: rows_per_sheet,
            // These are the colours of Excel's own style for a bad cell.
            marked: plain.clone().set_background_color(Color::RGB(0xFF_C7CE)).set_font_color(Color::RGB(0x9C_0006)),
            plain,
            max_xml_bytes: 0,
            temp_space: TempSpace::new(place),
        })
    }

    /// Adds a row of texts, each with whether it is marked.
    pub fn write(&mut self, cells: &[(String, bool)]) -> io::Result<()> {
        call_library(|| {
            if self.row == self.rows_per_sheet {
                self.add_sheet()?;
            }
            let sheet = self.workbook.worksheet_from_index(self.sheet_count - 1)?;
            let mut row_bytes = ROW_TAGS_BYTES;
            for ((text, is_marked), column) in
                cells.iter().zip(0..).filter(|((text, marked), _)| *marked || !text.is_empty())
            {
                // Excel shows a long text as ### if its cell has the format for text.
                let format = if *is_marked { &self.marked } else { &self.plain };
                let long = (text.len() > 255).then(|| format.clone().set_num_format("General"));
                sheet.write_string_with_format(self.row, column, text, long.as_ref().unwrap_or(format))?;
                row_bytes += Cell::Text(text.into()).max_xml_bytes();
            }
            self.row += 1;
            self.max_xml_bytes += row_bytes;
            Ok(self.temp_space.claim(row_bytes, self.max_xml_bytes)?)
        })
    }

    fn add_sheet(&mut self) -> Result<(), XlsxError> {
        self.sheet_count += 1;
        let name =
            if self.sheet_count == 1 { self.title.into() } else { format!("{} {}", self.title, self.sheet_count) };
        let sheet = self.temp_space.add_sheet(&mut self.workbook)?.set_name(name)?;
        let bold = self.plain.clone().set_bold();
        for ((heading, longest), column) in self.columns.iter().zip(0..) {
            let width = heading.chars().count().max(*longest).clamp(NARROWEST, WIDEST) + 2;
            // What is typed into an empty cell stays text too.
            sheet.set_column_width(column, width as f64)?.set_column_format(column, &self.plain)?;
            sheet.write_string_with_format(0, column, heading, &bold)?;
            self.max_xml_bytes += Cell::Text(heading.into()).max_xml_bytes();
        }
        sheet.set_freeze_panes(1, 0)?;
        self.row = 1;
        Ok(())
    }

    pub fn finish<W: Write + Send>(mut self, out: W) -> io::Result<W> {
        save(&mut self.workbook, 2 * self.max_xml_bytes, out)
    }
}

/// Whether a file is a workbook with this title.
pub fn has_title(file: SharedFile, title: &str) -> io::Result<bool> {
    let mut properties = String::new();
    zip::ZipArchive::new(file)?.by_name("docProps/core.xml")?.take(PROPERTIES_BYTES).read_to_string(&mut properties)?;
    Ok(properties.contains(&format!("<dc:title>{title}</dc:title>")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_go_on_in_another_sheet_under_the_same_headings() {
        let mut writer = MarkedTextWriter::new("Rows", vec![("code".into(), 3)], 3, RowPlace::Disk).unwrap();
        for text in ["one", "two", "three"] {
            writer.write(&[(text.into(), false)]).unwrap();
        }
        let mut zip = zip::ZipArchive::new(io::Cursor::new(writer.finish(Vec::new()).unwrap())).unwrap();
        let second = io::read_to_string(zip.by_name("xl/worksheets/sheet2.xml").unwrap()).unwrap();
        assert!(second.contains(">code<") && second.contains(">three<") && !second.contains(">two<"), "{second}");
    }
}
