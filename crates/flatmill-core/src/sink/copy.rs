//! Writes records in their input's own format, so that the same job can read them again.

use std::io::{self, Seek, Write};
use std::sync::Arc;

use tempfile::SpooledTempFile;

use super::{Extract, Settled};
use crate::format::{Origin, Role};

/// Header and footer lines wait in memory up to this size, and then on disk.
const IN_MEMORY: usize = 1 << 20;

/// Which of a block's records a [`CopyFile`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Copies {
    /// With `context`, header and footer lines too.
    Rejects { context: bool },
    /// The clean ones, repaired.
    Source,
}

/// A reject file or a `source` output, from one or more inputs: the first one's header lines, the records, and the
/// last one's footer lines.
pub struct CopyFile<W> {
    copies: Copies,
    out: Option<W>,
    header: Lines<SpooledTempFile>,
    footer: Lines<SpooledTempFile>,
    /// The separator that the last line written still lacks.
    owed: Vec<u8>,
    last_line: u64,
    /// The input now being read, and the last one that had something to write.
    reading: Option<Arc<Origin>>,
    written: Option<Arc<Origin>>,
}

struct Lines<W> {
    out: W,
    owed: Vec<u8>,
}

impl Lines<SpooledTempFile> {
    fn new() -> Self {
        Lines { out: SpooledTempFile::new(IN_MEMORY), owed: Vec::new() }
    }

    /// Moves the lines behind those in `out`.
    fn drain(&mut self, out: &mut impl Write, owed: &mut Vec<u8>) -> io::Result<()> {
        let mut lines = std::mem::replace(self, Lines::new());
        if lines.out.stream_position()? > 0 {
            out.write_all(&std::mem::replace(owed, lines.owed))?;
            lines.out.rewind()?;
            io::copy(&mut lines.out, out)?;
        }
        Ok(())
    }
}

fn append(extract: &Extract, after: u64, out: &mut impl Write, owed: &mut Vec<u8>) -> io::Result<()> {
    if !extract.is_empty() {
        out.write_all(&std::mem::replace(owed, extract.added().into()))?;
        extract.write_to(out, after)?;
    }
    Ok(())
}

fn is(origin: &Option<Arc<Origin>>, other: &Arc<Origin>) -> bool {
    origin.as_ref().is_some_and(|origin| Arc::ptr_eq(origin, other))
}

impl<W: Write> CopyFile<W> {
    pub fn new(copies: Copies) -> CopyFile<W> {
        let (header, footer) = (Lines::new(), Lines::new());
        CopyFile { copies, out: None, header, footer, owed: Vec::new(), last_line: 0, reading: None, written: None }
    }

    /// Whether the records of `origin` would read rightly behind those already here.
    pub fn suits(&self, origin: &Origin) -> bool {
        self.written.as_ref().is_none_or(|written| written.dialect == origin.dialect)
    }

    /// Takes its part of a block. `create` is called for the first of all.
    pub fn write(&mut self, settled: &Settled, create: impl FnOnce() -> io::Result<W>) -> io::Result<()> {
        if !is(&self.reading, &settled.origin) {
            (self.reading, self.header, self.last_line) = (Some(settled.origin.clone()), Lines::new(), 0);
        }
        match settled.edge.as_ref().filter(|_| self.copies != Copies::Rejects { context: false }) {
            Some(edge) if edge.role == Role::Header => {
                append(&edge.lines, 0, &mut self.header.out, &mut self.header.owed)?
            }
            Some(edge)
                if is(&self.written, &settled.origin) || (self.copies == Copies::Source && self.out.is_none()) =>
            {
                self.footer = Lines::new();
                append(&edge.lines, 0, &mut self.footer.out, &mut self.footer.owed)?;
            }
            _ => {}
        }
        let extract = if self.copies == Copies::Source { &settled.source } else { &settled.rejects };
        if extract.is_empty() {
            return Ok(());
        }
        self.open(create)?;
        self.written = Some(settled.origin.clone());
        append(extract, self.last_line, self.out.as_mut().expect("just opened"), &mut self.owed)?;
        self.last_line = self.last_line.max(extract.last_line);
        Ok(())
    }

    /// Starts the file, unless it is started, with the BOM and header lines of the input now being read.
    pub fn open(&mut self, create: impl FnOnce() -> io::Result<W>) -> io::Result<()> {
        if self.out.is_none() {
            let out = self.out.insert(create()?);
            out.write_all(self.reading.as_ref().map_or(&[], |origin| &origin.bom))?;
            self.header.drain(out, &mut self.owed)?;
        }
        Ok(())
    }

    /// Completes the file, if it was started. The next record starts a new one.
    pub fn close(&mut self) -> io::Result<Option<W>> {
        let Some(mut out) = self.out.take() else { return Ok(None) };
        self.footer.drain(&mut out, &mut self.owed)?;
        let owed = std::mem::take(&mut self.owed);
        if self.copies != Copies::Source {
            out.write_all(&owed)?;
        }
        (self.written, self.last_line) = (None, 0);
        Ok(Some(out))
    }
}
