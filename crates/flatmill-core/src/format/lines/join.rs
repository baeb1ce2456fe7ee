//! Joins the lines that were copied from many blocks, and many inputs, into one file that the same job can read.

use std::io::{self, Seek, Write};

use super::copy::CopiedLines;
use crate::blocks::{CopiedRecord, CopyKind, Extract, Joiner};
use crate::file::Spool;

/// Header and footer lines wait in memory up to this size, and then on disk.
const IN_MEMORY_BYTES: usize = 1 << 20;

/// Writes the first input's header lines, the records, and the last input's footer lines.
pub struct LineJoiner {
    kind: CopyKind,
    header: WaitingLines,
    footer: WaitingLines,
    /// The separator that the last line written still lacks. It is written only if another line follows.
    owed_separator: Vec<u8>,
    /// The line of the last record written from the input that is being read, or 0.
    last_line: u64,
    /// How many lines the file has.
    line_count: u64,
    is_started: bool,
    /// Whether the file has records of the input that is being read.
    has_current_input: bool,
}

/// Header or footer lines that are not written yet.
struct WaitingLines {
    spool: Spool,
    line_count: u64,
    owed_separator: Vec<u8>,
}

impl WaitingLines {
    fn new() -> WaitingLines {
        WaitingLines { spool: Spool::new(IN_MEMORY_BYTES), line_count: 0, owed_separator: Vec::new() }
    }

    fn add(&mut self, lines: &Extract) -> io::Result<()> {
        let last_written = 0;
        let written = write_extract(lines, last_written, &mut self.spool, &mut self.owed_separator)?;
        self.line_count += written.map_or(0, |lines| lines.line_count_after(last_written));
        Ok(())
    }

    /// Appends the lines to `out`, whose last line still lacks `owed_separator`.
    fn move_to(&mut self, out: &mut dyn Write, owed_separator: &mut Vec<u8>) -> io::Result<()> {
        let mut lines = std::mem::replace(self, WaitingLines::new());
        if lines.spool.stream_position()? > 0 {
            out.write_all(&std::mem::replace(owed_separator, lines.owed_separator))?;
            lines.spool.rewind()?;
            io::copy(&mut lines.spool, out)?;
        }
        Ok(())
    }
}

/// Appends an extract to `out`, which has the same input's records up to the line `last_written`.
/// Returns the extract's lines, if it has any.
fn write_extract<'a>(
    extract: &'a Extract,
    last_written: u64,
    out: &mut dyn Write,
    owed_separator: &mut Vec<u8>,
) -> io::Result<Option<&'a CopiedLines>> {
    let Some(lines) = extract.content::<CopiedLines>().filter(|_| !extract.is_empty()) else { return Ok(None) };
    out.write_all(&std::mem::replace(owed_separator, lines.added_separator().into()))?;
    lines.write_to(out, last_written)?;
    Ok(Some(lines))
}

impl LineJoiner {
    pub fn new(kind: CopyKind) -> LineJoiner {
        LineJoiner {
            kind,
            header: WaitingLines::new(),
            footer: WaitingLines::new(),
            owed_separator: Vec::new(),
            last_line: 0,
            line_count: 0,
            is_started: false,
            has_current_input: false,
        }
    }

    fn has_header_and_footer(&self) -> bool {
        self.kind != CopyKind::Rejects { context: false }
    }

    /// Writes the header lines, if nothing has been written yet.
    fn start(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if !std::mem::replace(&mut self.is_started, true) {
            self.line_count = self.header.line_count;
            self.header.move_to(out, &mut self.owed_separator)?;
        }
        Ok(())
    }
}

impl Joiner for LineJoiner {
    fn next_input(&mut self) {
        self.header = WaitingLines::new();
        self.last_line = 0;
        self.has_current_input = false;
    }

    fn header_lines(&mut self, lines: &Extract) -> io::Result<()> {
        if self.has_header_and_footer() { self.header.add(lines) } else { Ok(()) }
    }

    fn footer_lines(&mut self, lines: &Extract) -> io::Result<()> {
        let is_empty_source = self.kind == CopyKind::Source && !self.is_started;
        if self.has_header_and_footer() && (self.has_current_input || is_empty_source) {
            self.footer = WaitingLines::new();
            self.footer.add(lines)?;
        }
        Ok(())
    }

    fn write(&mut self, extract: &Extract, out: &mut dyn Write) -> io::Result<Vec<CopiedRecord>> {
        self.start(out)?;
        let Some(lines) = write_extract(extract, self.last_line, out, &mut self.owed_separator)? else {
            return Ok(Vec::new());
        };
        let listed = lines.listed_after(self.last_line, self.line_count);
        self.line_count += lines.line_count_after(self.last_line);
        self.has_current_input = true;
        self.last_line = self.last_line.max(lines.last_line);
        Ok(listed)
    }

    fn close(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.start(out)?;
        self.footer.move_to(out, &mut self.owed_separator)?;
        let owed_separator = std::mem::take(&mut self.owed_separator);
        self.is_started = false;
        self.has_current_input = false;
        self.last_line = 0;
        // A `source` output ends as its input did, and a reject file always ends its last line.
        if self.kind == CopyKind::Source { Ok(()) } else { out.write_all(&owed_separator) }
    }
}
