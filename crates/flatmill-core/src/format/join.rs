//! Joins the extracts of many blocks, and of many inputs, into one file that the same job can read.

use std::io::{self, Seek, Write};

use tempfile::SpooledTempFile;

use super::{Entry, Extract, Role};

/// Header and footer lines wait in memory up to this size, and then on disk.
const IN_MEMORY: usize = 1 << 20;

/// Which of a block's records are copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Copies {
    /// With `context`, header and footer lines too.
    Rejects { context: bool },
    /// The clean ones, repaired.
    Source,
}

/// Opens and closes whatever encloses the records. It writes in the encoding of the blocks, and whole characters at a
/// time; the BOM, and the way back to the input's own encoding, are seen to.
pub trait Joiner: Send {
    /// Another input begins. Its dialect is that of the ones before, unless `close` comes before the next `write`.
    fn next_input(&mut self) {}

    /// Takes header or footer lines.
    fn edge(&mut self, _role: Role, _lines: &Extract) -> io::Result<()> {
        Ok(())
    }

    /// Takes each extract that is not empty, in order. The first one starts the file.
    fn write(&mut self, extract: &Extract, out: &mut dyn Write) -> io::Result<()>;

    /// Takes each of the other extracts, in which something that is open may end.
    fn pass(&mut self, _extract: &Extract, _out: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }

    /// The entries of the records that were just written for `extract`.
    fn entries(&mut self, extract: &Extract) -> Vec<Entry> {
        extract.entries.clone()
    }

    /// Completes the file, also after a stop in the middle of an input. What is written next starts a new one.
    fn close(&mut self, out: &mut dyn Write) -> io::Result<()>;
}

/// The first input's header lines, the records, and the last one's footer lines.
pub struct LineJoiner {
    copies: Copies,
    header: Spool,
    footer: Spool,
    /// The separator that the last line written still lacks.
    owed: Vec<u8>,
    last_line: u64,
    entries: Vec<Entry>,
    /// Whether the file has records, and whether it has some of the input now being read.
    started: bool,
    has_own: bool,
}

struct Spool {
    out: SpooledTempFile,
    owed: Vec<u8>,
}

impl Spool {
    fn new() -> Self {
        Spool { out: SpooledTempFile::new(IN_MEMORY), owed: Vec::new() }
    }

    /// Moves the lines behind those in `out`.
    fn drain(&mut self, out: &mut dyn Write, owed: &mut Vec<u8>) -> io::Result<()> {
        let mut lines = std::mem::replace(self, Spool::new());
        if lines.out.stream_position()? > 0 {
            out.write_all(&std::mem::replace(owed, lines.owed))?;
            lines.out.rewind()?;
            io::copy(&mut lines.out, out)?;
        }
        Ok(())
    }
}

fn append(extract: &Extract, after: u64, mut out: &mut dyn Write, owed: &mut Vec<u8>) -> io::Result<()> {
    if !extract.is_empty() {
        out.write_all(&std::mem::replace(owed, extract.added().into()))?;
        extract.write_to(&mut out, after)?;
    }
    Ok(())
}

impl LineJoiner {
    pub fn new(copies: Copies) -> LineJoiner {
        let (header, footer) = (Spool::new(), Spool::new());
        LineJoiner {
            copies,
            header,
            footer,
            owed: Vec::new(),
            last_line: 0,
            entries: Vec::new(),
            started: false,
            has_own: false,
        }
    }

    fn start(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if std::mem::replace(&mut self.started, true) { Ok(()) } else { self.header.drain(out, &mut self.owed) }
    }
}

impl Joiner for LineJoiner {
    fn next_input(&mut self) {
        (self.header, self.last_line, self.has_own) = (Spool::new(), 0, false);
    }

    fn edge(&mut self, role: Role, lines: &Extract) -> io::Result<()> {
        let spool = match role {
            _ if self.copies == Copies::Rejects { context: false } => return Ok(()),
            Role::Header => &mut self.header,
            _ if self.has_own || (self.copies == Copies::Source && !self.started) => {
                self.footer = Spool::new();
                &mut self.footer
            }
            _ => return Ok(()),
        };
        append(lines, 0, &mut spool.out, &mut spool.owed)
    }

    fn write(&mut self, extract: &Extract, out: &mut dyn Write) -> io::Result<()> {
        self.start(out)?;
        append(extract, self.last_line, out, &mut self.owed)?;
        self.entries.extend(extract.entries_after(self.last_line));
        (self.has_own, self.last_line) = (true, self.last_line.max(extract.last_line));
        Ok(())
    }

    fn entries(&mut self, _extract: &Extract) -> Vec<Entry> {
        std::mem::take(&mut self.entries)
    }

    fn close(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.start(out)?;
        self.footer.drain(out, &mut self.owed)?;
        let owed = std::mem::take(&mut self.owed);
        (self.started, self.has_own, self.last_line) = (false, false, 0);
        if self.copies == Copies::Source { Ok(()) } else { out.write_all(&owed) }
    }
}
