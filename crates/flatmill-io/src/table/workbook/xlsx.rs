//! Reads the cells of an xlsx or xlsm workbook.

use std::collections::HashMap;
use std::io;

use flatmill_core::value::civil::MICROS_PER_DAY;

use super::cell::Cell;
use super::number_format::{DateSystem, NumberFormat};
use super::shared_strings::SharedStrings;
use super::sheet::{SheetRow, SheetVisitor, Workbook};
use super::xml::{Xml, Zip, is_true, parsed};
use crate::guard::damaged;

pub(super) struct Xlsx {
    zip: Zip,
    sheets: Vec<Sheet>,
    cells: CellReader,
}

struct Sheet {
    name: String,
    is_hidden: bool,
    path: String,
}

/// What the cells of all sheets refer to.
#[derive(Default)]
struct CellReader {
    strings: SharedStrings,
    /// The number format of each style.
    formats: Vec<NumberFormat>,
    dates: DateSystem,
    /// Whether the workbook asks to be calculated when it is opened. Libraries that cannot calculate do, and store 0.
    is_uncalculated: bool,
}

/// A file of the zip to which another refers.
struct Relation {
    id: String,
    /// The last word of its type, such as `worksheet`.
    kind: String,
    path: String,
}

impl Xlsx {
    pub(super) fn open(mut zip: Zip) -> io::Result<Xlsx> {
        let no_workbook = || io::Error::other("it is a zip archive or another Office document, and not a workbook");
        let main = relations(&mut zip, "")?.into_iter().find(|relation| relation.kind == "officeDocument");
        let main = main.ok_or_else(no_workbook)?.path;
        if main.ends_with(".bin") {
            return Err(io::Error::other("it is a binary workbook (xlsb); save it as xlsx"));
        }
        let parts = relations(&mut zip, &main)?;
        let (mut sheets, mut cells) = (Vec::new(), CellReader::default());
        let mut xml = part(&mut zip, &main)?;
        if xml.name() != "workbook" {
            return Err(no_workbook());
        }
        while xml.next_inside(1)? {
            let [name, state, id, from_1904, calculates] =
                xml.attributes(["name", "state", "id", "date1904", "fullCalcOnLoad"])?;
            match xml.name() {
                "workbookPr" if is_true(from_1904.as_deref()) => cells.dates = DateSystem::From1904,
                "calcPr" => cells.is_uncalculated = is_true(calculates.as_deref()),
                "sheet" => {
                    let part = parts.iter().find(|part| Some(&*part.id) == id.as_deref() && part.kind == "worksheet");
                    sheets.extend(part.map(|part| Sheet {
                        name: unescaped(name.unwrap_or_default().into()),
                        is_hidden: state.is_some_and(|state| state != "visible"),
                        path: part.path.clone(),
                    }));
                }
                _ => {}
            }
        }
        xml.finish()?;
        for relation in &parts {
            match &*relation.kind {
                "styles" => cells.formats = read_formats(part(&mut zip, &relation.path)?)?,
                // Some writers name this file even if they need none.
                "sharedStrings" => match Xml::open(&mut zip, &relation.path)? {
                    Some(xml) => cells.strings = read_strings(xml)?,
                    None => continue,
                },
                _ => {}
            }
        }
        Ok(Xlsx { zip, sheets, cells })
    }
}

impl Workbook for Xlsx {
    fn visit(&mut self, visitor: &mut dyn SheetVisitor) -> io::Result<()> {
        for sheet in &self.sheets {
            if visitor.sheet(&sheet.name, sheet.is_hidden) {
                self.cells.read_sheet(part(&mut self.zip, &sheet.path)?, visitor)?;
            }
        }
        Ok(())
    }
}

impl CellReader {
    fn read_sheet(&mut self, mut xml: Xml<'_>, visitor: &mut dyn SheetVisitor) -> io::Result<()> {
        while xml.next_child(1)? && xml.name() != "sheetData" {}
        let mut number = 0;
        while xml.next_child(2)? {
            let [stated] = xml.attributes(["r"])?;
            number = stated.map_or(Ok(number + 1), |stated| parsed(&stated))?;
            let mut row = SheetRow::new(number)?;
            let mut column = 0;
            while xml.next_child(3)? {
                if xml.name() == "c" {
                    let cell = self.read_cell(&mut xml, &mut column)?;
                    cell.map_or(Ok(()), |cell| row.push(column, cell))?;
                    column += 1;
                }
            }
            if !row.cells.is_empty() && !visitor.row(row)? {
                return Ok(());
            }
        }
        xml.finish()
    }

    /// It sets `column` if the cell says where it is.
    fn read_cell(&mut self, xml: &mut Xml<'_>, column: &mut usize) -> io::Result<Option<Cell>> {
        let [place, style, kind] = xml.attributes(["r", "s", "t"])?;
        if let Some(place) = place {
            let letters = place.bytes().take_while(u8::is_ascii_alphabetic).take(4);
            let number =
                letters.fold(0, |number, letter| 26 * number + usize::from(letter.to_ascii_uppercase() - b'@'));
            *column = number.checked_sub(1).unwrap_or(*column);
        }
        let style: usize = style.map_or(Ok(0), |style| parsed(&style))?;
        let format = self.formats.get(style).copied().unwrap_or(NumberFormat::GENERAL);
        let kind = ["s", "str", "inlineStr", "b", "e", "d"].into_iter().find(|&known| kind.as_deref() == Some(known));

        let (mut value, mut has_value, mut is_formula) = (String::new(), false, false);
        while xml.next_child(4)? {
            has_value |= matches!(xml.name(), "v" | "is");
            match xml.name() {
                "v" if kind != Some("inlineStr") || value.is_empty() => xml.read_text(&mut value)?,
                "is" => value = read_runs(xml)?,
                "f" => is_formula = true,
                _ => {}
            }
        }
        Ok(Some(match kind {
            Some("str" | "inlineStr") if has_value => Cell::Text(unescaped(value)),
            _ if value.trim().is_empty() => return Ok(is_formula.then(Cell::no_result)),
            None if is_formula && self.is_uncalculated && value == "0" => Cell::no_result(),
            Some("s") => Cell::Text(self.strings.get(parsed(&value)?)?),
            Some("b") => Cell::Boolean(is_true(Some(&value.to_lowercase()))),
            Some("d") => match (Cell::of_iso(&value), format) {
                (Cell::DateTime(micros), NumberFormat::Moment { shows_time: false, .. })
                    if micros % MICROS_PER_DAY == 0 =>
                {
                    Cell::Date((micros / MICROS_PER_DAY) as i32)
                }
                (cell, _) => cell,
            },
            Some(_) => Cell::Fault(value),
            None => format.cell(parsed(&value)?, self.dates),
        }))
    }
}

fn part<'z>(zip: &'z mut Zip, path: &str) -> io::Result<Xml<'z>> {
    Xml::open(zip, path)?.ok_or_else(|| damaged(format!("{path} is missing")))
}

/// The files to which the one at `path` refers. The zip itself has the empty path.
fn relations(zip: &mut Zip, path: &str) -> io::Result<Vec<Relation>> {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let mut relations = Vec::new();
    let Some(mut xml) = Xml::open(zip, &format!("{folder}_rels/{name}.rels"))? else { return Ok(relations) };
    while xml.next_child(1)? {
        let [id, kind, target] = xml.attributes(["Id", "Type", "Target"])?.map(Option::unwrap_or_default);
        let mut steps = Vec::new();
        for step in if target.starts_with('/') { "" } else { folder }.split('/').chain(target.split('/')) {
            match step {
                "" | "." => {}
                ".." => _ = steps.pop(),
                _ => steps.push(step),
            }
        }
        let kind = kind.rsplit('/').next().unwrap_or_default().into();
        relations.push(Relation { id: id.into(), kind, path: steps.join("/") });
    }
    xml.finish().map(|()| relations)
}

fn read_formats(mut xml: Xml<'_>) -> io::Result<Vec<NumberFormat>> {
    let (mut defined, mut ids) = (HashMap::new(), Vec::new());
    while xml.next_child(1)? {
        let (defines, has_styles) = (xml.name() == "numFmts", xml.name() == "cellXfs");
        while (defines || has_styles) && xml.next_child(2)? {
            let [id, code] = xml.attributes(["numFmtId", "formatCode"])?;
            let id = id.map_or(Ok(0), |id| parsed(&id))?;
            match defines {
                true => defined.extend(code.map(|code| (id, NumberFormat::parse(&code)))),
                false => ids.push(id),
            }
        }
    }
    xml.finish()?;
    Ok(ids.into_iter().map(|id| NumberFormat::with_id(id, &defined)).collect())
}

fn read_strings(mut xml: Xml<'_>) -> io::Result<SharedStrings> {
    let mut strings = SharedStrings::default();
    while xml.next_child(1)? {
        if xml.name() == "si" {
            strings.push(&unescaped(read_runs(&mut xml)?))?;
        }
    }
    xml.finish().map(|()| strings)
}

/// The text of the element that has just started. It may come in runs of several fonts, and with hints on how to
/// pronounce it, which are left out.
fn read_runs(xml: &mut Xml<'_>) -> io::Result<String> {
    let (mut text, depth) = (String::new(), xml.depth);
    while xml.next_inside(depth)? {
        match xml.name() {
            "t" => xml.read_text(&mut text)?,
            "rPh" => xml.read_text(&mut String::new())?,
            _ => {}
        }
    }
    Ok(text)
}

/// Excel writes a character that XML forbids as `_x000D_`.
fn unescaped(text: String) -> String {
    if !text.contains("_x") {
        return text;
    }
    let mut units = Vec::new();
    let mut rest = &*text;
    while let Some(c) = rest.chars().next() {
        let hex = rest.strip_prefix("_x").and_then(|rest| rest.get(..5)?.strip_suffix('_'));
        let unit = hex.filter(|hex| !hex.starts_with('+')).and_then(|hex| u16::from_str_radix(hex, 16).ok());
        match unit {
            Some(unit) => units.push(unit),
            None => units.extend_from_slice(c.encode_utf16(&mut [0; 2])),
        }
        rest = &rest[if unit.is_some() { "_x0000_".len() } else { c.len_utf8() }..];
    }
    String::from_utf16(&units).unwrap_or(text)
}
