//! The sheet to send back. A run names its reject file there by its path, so the temporary folder is taken out of that.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::{MAIN_SEPARATOR, Path};

use flatmill::Run;
use flatmill_core::error::Error;
use flatmill_core::problem::show::Escaped;
use serde::Deserialize;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::test::without_placeholders;
use crate::failure::{Answer, Failure};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SheetFormat {
    Xlsx,
    Csv,
}

impl SheetFormat {
    pub(super) fn file_name(self) -> &'static str {
        match self {
            SheetFormat::Xlsx => "to-correct.xlsx",
            SheetFormat::Csv => "to-correct.csv",
        }
    }

    /// Has the run write its sheet in `folder`, where its reject files must go too.
    pub(super) fn ask<'r>(self, run: Run<'r>, folder: &Path) -> Run<'r> {
        run.reject_sheet(without_placeholders(&folder.join(self.file_name())))
    }

    /// The sheet that such a run has written. `stop` is why the run stopped, if it did.
    pub(super) fn take(self, folder: &Path, stop: Option<&str>) -> Answer<File> {
        let none = |_| stop.map_or_else(|| Failure::missing("nothing was rejected"), Failure::refused);
        let sheet = File::open(folder.join(self.file_name())).map_err(none)?;
        Ok(self.without_folder(sheet, folder).map_err(Error::spooling)?)
    }

    fn without_folder(self, sheet: File, folder: &Path) -> io::Result<File> {
        let prefix = format!("{}{MAIN_SEPARATOR}", Escaped(&folder.to_string_lossy()));
        let mut copy = tempfile::tempfile_in(folder)?;
        match self {
            SheetFormat::Csv => {
                let prefix = prefix.replace('"', "\"\"");
                // A path that holds a digit has an apostrophe before it.
                copy_without(sheet, &mut copy, b'\n', &[format!("'{prefix}"), prefix])?;
            }
            SheetFormat::Xlsx => {
                let prefix = [prefix.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")];
                let (mut parts, mut zip) = (ZipArchive::new(sheet)?, ZipWriter::new(&mut copy));
                for index in 0..parts.len() {
                    let part = parts.by_index(index)?;
                    let is_large = part.size() > u64::from(u32::MAX / 2);
                    zip.start_file(part.name()?, SimpleFileOptions::default().large_file(is_large))?;
                    copy_without(part, &mut zip, b'<', &prefix)?;
                }
                zip.finish()?;
            }
        }
        copy.rewind().map(|()| copy)
    }
}

/// Copies UTF-8 in pieces that end with the byte `end`, which none of the `unwanted` texts holds.
fn copy_without(from: impl Read, to: impl Write, end: u8, unwanted: &[String]) -> io::Result<()> {
    let (mut from, mut to) = (BufReader::new(from), BufWriter::new(to));
    let mut piece = Vec::new();
    while from.read_until(end, &mut piece)? > 0 {
        let mut text = String::from_utf8_lossy(&piece);
        for unwanted in unwanted {
            if text.contains(unwanted) {
                text = text.replace(unwanted, "").into();
            }
        }
        to.write_all(text.as_bytes())?;
        piece.clear();
    }
    to.flush()
}
