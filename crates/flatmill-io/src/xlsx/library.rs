//! Starts, calls and saves the workbooks of the xlsx library.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook, XlsxError};

use super::temp_space::no_room;

pub(super) fn new_workbook(title: Option<&str>) -> io::Result<Workbook> {
    let mut workbook = Workbook::new();
    // The time of the run would make every file differ.
    let created = call_library(|| ExcelDateTime::from_ymd(2000, 1, 1))?;
    let properties = DocProperties::new().set_creation_datetime(&created);
    workbook.set_properties(&title.into_iter().fold(properties, DocProperties::set_title));
    Ok(workbook)
}

/// `size_bound` is the most bytes that the sheets may take as XML.
pub(super) fn save<W: Write + Send>(workbook: &mut Workbook, size_bound: u64, out: W) -> io::Result<W> {
    // Some readers do not know ZIP64, so it is used only where a sheet may need it.
    workbook.use_zip_large_file(size_bound > u32::MAX.into());
    let mut out = ErrorStoringWriter { out, outcome: Ok(()) };
    call_library(|| workbook.save_to_writer(&mut out))?;
    out.outcome.map(|()| out.out)
}

/// A writer that stores its first error instead of returning it, since the library's zip writer would print it.
struct ErrorStoringWriter<W> {
    out: W,
    outcome: io::Result<()>,
}

impl<W: Write> Write for ErrorStoringWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.outcome.is_ok() {
            self.outcome = self.out.write_all(bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.outcome.is_ok() {
            self.outcome = self.out.flush();
        }
        Ok(())
    }
}

/// Calls the xlsx library, and turns its errors into I/O errors.
///
/// The library panics if it cannot write a temporary file. `TempSpace` rules out the causes that can be foreseen,
/// and this catches the rest, such as a quota or a disk that another program fills at that moment.
pub(super) fn call_library<T>(call: impl FnOnce() -> Result<T, XlsxError>) -> io::Result<T> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(done)) => Ok(done),
        Ok(Err(XlsxError::IoError(error))) => Err(error),
        Ok(Err(error)) => Err(io::Error::other(error.to_string())),
        Err(_panic) => Err(no_room()),
    }
}
