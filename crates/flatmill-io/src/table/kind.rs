//! Tells the kinds of table file by their first bytes.

use std::io::{self, Seek};

use flatmill_core::file::SharedFile;
use flatmill_core::foreign::{Foreign, HEAD_BYTES};
use flatmill_core::job::InputFormat;

/// The format that reads a file which starts with these bytes, if it is a table.
pub fn table_format_of(head: &[u8]) -> Option<InputFormat> {
    match Foreign::of(head) {
        Some(Foreign::Xlsx | Foreign::Xls | Foreign::Ods) => Some(InputFormat::Xlsx),
        Some(Foreign::Arrow) => Some(InputFormat::Arrow),
        // A Parquet file with no rows has no page behind its mark.
        _ if head.starts_with(b"PAR1\x15") => Some(InputFormat::Parquet),
        _ => None,
    }
}

/// Refuses a file that plainly is not of this format. It gives the file's first bytes, and leaves it at its start.
pub(super) fn check_kind(mut file: &SharedFile, format: InputFormat) -> io::Result<Vec<u8>> {
    let head = file.first_bytes(HEAD_BYTES)?;
    file.rewind()?;
    let (what, marks): (_, &[&[u8]]) = match format {
        InputFormat::Xlsx => ("a workbook (xlsx, xls or ods)", &[b"PK\x03\x04", b"\xD0\xCF\x11\xE0"]),
        InputFormat::Parquet => ("a Parquet file", &[b"PAR1", b"PARE"]),
        _ => ("an Arrow file or stream", &[b"ARROW1", b"\xFF\xFF\xFF\xFF"]),
    };
    if marks.iter().any(|mark| head.starts_with(mark)) {
        return Ok(head);
    }
    let why = match Foreign::of(&head) {
        Some(other) => return Err(other.into()),
        None if head.is_empty() => format!("it is empty, and so not {what}"),
        None if head.trim_ascii_start().starts_with(b"<") => format!("it is XML or HTML, not {what}"),
        None => format!("it is not {what}; if it is CSV, read it with `format = \"delimited\"` in [input]"),
    };
    Err(io::Error::new(io::ErrorKind::InvalidData, why))
}
