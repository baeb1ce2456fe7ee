//! The kinds of file that are not text, and what to tell the user about each.

use std::{fmt, io};

/// A kind of file that holds no text as it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Foreign {
    Xlsx,
    Xls,
    Ods,
    Pgp,
    Parquet,
    Arrow,
    Gzip,
    Zstd,
    Zip,
    Bzip2,
    Xz,
    SevenZip,
    Rar,
    Lz4,
    Compress,
    Tar,
    Utf32,
    /// Text whose BOM names this encoding, in a job that names one which is not Unicode.
    OtherEncoding(&'static str),
}

/// What the file is, and what to do about it.
impl fmt::Display for Foreign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const WORKBOOK: &str = "read a workbook with `format = \"xlsx\"` in [input]";
        const UNPACK: &str = "unpack it first";
        let (what, advice) = match self {
            Foreign::Xlsx => ("an Excel workbook (xlsx) or another Office document", WORKBOOK),
            Foreign::Xls => ("an Excel workbook (xls, or one with a password) or another Office document", WORKBOOK),
            Foreign::Ods => ("an OpenDocument workbook (ods)", WORKBOOK),
            Foreign::Pgp => {
                ("a PGP message", "decrypt it, or run it as it was sent, with a job that has `secret_key` in [pgp]")
            }
            Foreign::Parquet => ("a Parquet file", "read it with `format = \"parquet\"` in [input]"),
            Foreign::Arrow => ("an Arrow file", "read it with `format = \"arrow\"` in [input]"),
            Foreign::Gzip => ("compressed with gzip", "unpack it, or give it as a file whose name ends in .gz"),
            Foreign::Zstd => ("compressed with zstd", "unpack it, or give it as a file whose name ends in .zst"),
            Foreign::Zip => ("a compressed zip archive", "unpack it, or give it as a file whose name ends in .zip"),
            Foreign::Bzip2 => ("compressed with bzip2", "unpack it, or give it as a file whose name ends in .bz2"),
            Foreign::Xz => ("compressed with xz", "unpack it, or give it as a file whose name ends in .xz"),
            Foreign::SevenZip => ("a 7z archive", UNPACK),
            Foreign::Rar => ("a rar archive", UNPACK),
            Foreign::Lz4 => ("compressed with lz4", UNPACK),
            Foreign::Compress => ("packed with Unix compress (.Z)", UNPACK),
            Foreign::Tar => ("a tar archive", UNPACK),
            Foreign::Utf32 => ("text in UTF-32", "convert it to UTF-8"),
            Foreign::OtherEncoding(name) => {
                return write!(f, "its BOM says that it is {name}, which is not the job's `encoding`");
            }
        };
        write!(f, "it is {what}; {advice}")
    }
}

impl std::error::Error for Foreign {}

impl From<Foreign> for io::Error {
    fn from(foreign: Foreign) -> io::Error {
        io::Error::new(io::ErrorKind::InvalidData, foreign)
    }
}
