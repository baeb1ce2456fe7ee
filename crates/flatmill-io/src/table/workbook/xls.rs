//! Reads the cells of an xls workbook, as Excel has written it since 1997.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};

use cfb::CompoundFile;
use flatmill_core::file::SharedFile;

use super::biff::{BiffReader, BiffRecord};
use super::cell::Cell;
use super::number_format::{DateSystem, NumberFormat};
use super::shared_strings::SharedStrings;
use super::sheet::{SheetRow, SheetVisitor, Workbook};
use crate::guard::damaged;

const STREAM: &str = "/Workbook";
const HAS_PASSWORD: &str = "it has a password; save it without one";
const TOO_OLD: &str = "it is from Excel 95 or older; save it as xlsx";

// The kinds of record, by the names that the format's specification gives them.
const BOF: u16 = 0x0809;
const EOF: u16 = 0x000A;
const FILE_PASS: u16 = 0x002F;
const DATE_1904: u16 = 0x0022;
const FORMAT: u16 = 0x041E;
const XF: u16 = 0x00E0;
const BOUND_SHEET: u16 = 0x0085;
const SST: u16 = 0x00FC;
const LABEL_SST: u16 = 0x00FD;
const LABEL: u16 = 0x0204;
const R_STRING: u16 = 0x00D6;
const NUMBER: u16 = 0x0203;
const RK: u16 = 0x027E;
const MUL_RK: u16 = 0x00BD;
const BOOL_ERR: u16 = 0x0205;
const FORMULA: u16 = 0x0006;
const STRING: u16 = 0x0207;
const BIFF_8: u16 = 0x0600;

pub(super) struct Xls {
    file: CompoundFile<BufReader<SharedFile>>,
    sheets: Vec<Sheet>,
    cells: CellReader,
}

struct Sheet {
    name: String,
    is_hidden: bool,
    /// Where its records start in the stream.
    offset: u32,
}

/// What the cells of all sheets refer to.
#[derive(Default)]
struct CellReader {
    strings: SharedStrings,
    /// The number format of each style.
    formats: Vec<NumberFormat>,
    dates: DateSystem,
}

impl Xls {
    pub(super) fn open(file: BufReader<SharedFile>) -> io::Result<Xls> {
        let mut file = CompoundFile::open(file).map_err(damaged)?;
        if !file.is_stream(STREAM) {
            return Err(io::Error::other(match () {
                _ if file.exists("/EncryptedPackage") => HAS_PASSWORD,
                _ if file.exists("/Book") => TOO_OLD,
                _ => "it is another Office document, and not a workbook",
            }));
        }
        let mut records = BiffReader::new(file.open_stream(STREAM).map_err(damaged)?);
        let (mut sheets, mut cells) = (Vec::new(), CellReader::default());
        let (mut defined, mut format_ids) = (HashMap::new(), Vec::new());
        loop {
            let mut record = records.read()?;
            match record.kind {
                EOF => break,
                BOF => (record.u16()? == BIFF_8).then_some(()).ok_or_else(|| io::Error::other(TOO_OLD))?,
                FILE_PASS => return Err(io::Error::other(HAS_PASSWORD)),
                DATE_1904 => cells.dates = if record.u16()? == 1 { DateSystem::From1904 } else { DateSystem::From1900 },
                FORMAT => _ = defined.insert(record.u16()?.into(), NumberFormat::parse(&record.text()?)),
                XF => {
                    let (_font, format) = (record.u16()?, record.u16()?);
                    format_ids.push(format);
                }
                BOUND_SHEET => {
                    let (offset, [state, kind, length]) = (record.u32()?, record.take()?);
                    let sheet = Sheet { name: record.text_of(length.into())?, is_hidden: state & 3 != 0, offset };
                    // The other kinds are charts and macros.
                    sheets.extend((kind == 0).then_some(sheet));
                }
                SST => {
                    let (_uses, count) = (record.u32()?, record.u32()?);
                    for _ in 0..count {
                        if record.remaining() == 0 {
                            break;
                        }
                        cells.strings.push(&record.text()?)?;
                    }
                }
                _ => {}
            }
        }
        cells.formats = format_ids.into_iter().map(|id| NumberFormat::with_id(id.into(), &defined)).collect();
        Ok(Xls { file, sheets, cells })
    }
}

impl Workbook for Xls {
    fn visit(&mut self, visitor: &mut dyn SheetVisitor) -> io::Result<()> {
        for sheet in &self.sheets {
            if visitor.sheet(&sheet.name, sheet.is_hidden) {
                let mut stream = self.file.open_stream(STREAM).map_err(damaged)?;
                stream.seek(SeekFrom::Start(sheet.offset.into())).map_err(damaged)?;
                self.cells.read_sheet(BiffReader::new(stream), visitor)?;
            }
        }
        Ok(())
    }
}

impl CellReader {
    fn read_sheet(&mut self, mut records: BiffReader<impl BufRead>, visitor: &mut dyn SheetVisitor) -> io::Result<()> {
        if records.read()?.kind != BOF {
            return Err(damaged("a sheet is not where the workbook says"));
        }
        let mut row = SheetRow::new(1)?;
        // A chart in the sheet has a start, an end and cells of its own.
        let mut depth = 1;
        while depth > 0 {
            let mut record = records.read()?;
            match record.kind {
                BOF => depth += 1,
                EOF => depth -= 1,
                LABEL_SST | LABEL | R_STRING | NUMBER | RK | MUL_RK | BOOL_ERR | FORMULA if depth == 1 => {
                    let (number, mut column) = (u64::from(record.u16()?) + 1, usize::from(record.u16()?));
                    if number != row.number {
                        let done = std::mem::replace(&mut row, SheetRow::new(number)?);
                        if !done.cells.is_empty() && !visitor.row(done)? {
                            return Ok(());
                        }
                    }
                    row.push(column, self.read_cell(&mut record, &mut records)?)?;
                    while record.kind == MUL_RK && record.remaining() >= 6 {
                        column += 1;
                        row.push(column, self.read_cell(&mut record, &mut records)?)?;
                    }
                }
                _ => {}
            }
        }
        if row.cells.is_empty() { Ok(()) } else { visitor.row(row).map(drop) }
    }

    /// Reads a cell from its style on. The text that a formula gives is in one of the `later` records.
    fn read_cell(&mut self, record: &mut BiffRecord, later: &mut BiffReader<impl BufRead>) -> io::Result<Cell> {
        let format = self.formats.get(usize::from(record.u16()?)).copied().unwrap_or(NumberFormat::GENERAL);
        Ok(match record.kind {
            LABEL_SST => Cell::Text(self.strings.get(record.u32()? as usize)?),
            LABEL | R_STRING => Cell::Text(record.text()?),
            NUMBER => format.cell(f64::from_le_bytes(record.take()?), self.dates),
            RK | MUL_RK => format.cell(short_number(record.u32()?), self.dates),
            BOOL_ERR => match record.take()? {
                [value, 0] => Cell::Boolean(value != 0),
                [code, _] => error(code),
            },
            _ => match record.take()? {
                [0, _, _, _, _, _, 0xFF, 0xFF] => loop {
                    let mut next = later.read()?;
                    match next.kind {
                        STRING => break Cell::Text(next.text()?),
                        EOF | FORMULA | LABEL_SST | LABEL | R_STRING | NUMBER | RK | MUL_RK | BOOL_ERR => {
                            return Err(damaged("the text of a formula is missing"));
                        }
                        _ => {}
                    }
                },
                [1, _, value, _, _, _, 0xFF, 0xFF] => Cell::Boolean(value != 0),
                [2, _, code, _, _, _, 0xFF, 0xFF] => error(code),
                // xlwt cannot calculate, and stores an empty text. Unlike a spreadsheet, it leaves the next fields empty too.
                [_, _, _, _, _, _, 0xFF, 0xFF] if record.take()? == [0; 6] => Cell::no_result(),
                [_, _, _, _, _, _, 0xFF, 0xFF] => Cell::Text(String::new()),
                number => format.cell(f64::from_le_bytes(number), self.dates),
            },
        })
    }
}

/// A number in 30 bits. Of the other two, one says whether it is whole and one whether it counts hundredths.
fn short_number(bits: u32) -> f64 {
    let number = if bits & 2 != 0 { f64::from(bits as i32 >> 2) } else { f64::from_bits(u64::from(bits & !3) << 32) };
    if bits & 1 != 0 { number / 100.0 } else { number }
}

fn error(code: u8) -> Cell {
    let name = match code {
        0x00 => "#NULL!",
        0x07 => "#DIV/0!",
        0x0F => "#VALUE!",
        0x17 => "#REF!",
        0x1D => "#NAME?",
        0x24 => "#NUM!",
        _ => "#N/A",
    };
    Cell::Fault(name.into())
}
