//! Writes records in their input's own format, so that the same job can read them again.

use std::io::{self, Write};
use std::sync::Arc;

use super::Settled;
use crate::encoding::Encoding;
use crate::format::{Copies, Entry, Joiner, Origin};

/// A reject file or a `source` output, from one or more inputs.
pub struct CopyFile<W> {
    copies: Copies,
    out: Option<Recoded<W>>,
    /// The format's, once a block is seen.
    joiner: Option<Box<dyn Joiner>>,
    /// The input now being read, and the last one that had something to write.
    reading: Option<Arc<Origin>>,
    written: Option<Arc<Origin>>,
}

/// Writes text in the encoding that its input had, where that is not the one that its blocks have.
struct Recoded<W>(W, Option<Encoding>);

impl<W: Write> Write for Recoded<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(encoding) = self.1 else { return self.0.write(bytes) };
        let encoded = encoding.encode(str::from_utf8(bytes).map_err(io::Error::other)?);
        let encoded = encoded.map_err(|c| io::Error::other(format!("{} does not have {c:?}", encoding.name())))?;
        self.0.write_all(&encoded).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl<W: Write> CopyFile<W> {
    pub fn new(copies: Copies) -> CopyFile<W> {
        CopyFile { copies, out: None, joiner: None, reading: None, written: None }
    }

    /// Whether the records of `origin` would read rightly behind those already here.
    pub fn suits(&self, origin: &Origin) -> bool {
        self.written.as_ref().is_none_or(|written| written.dialect == origin.dialect)
    }

    /// Takes its part of a block, and gives the entries of what it wrote. `create` is called for the first part of all.
    pub fn write(&mut self, settled: &Settled, create: impl FnOnce() -> io::Result<W>) -> io::Result<Vec<Entry>> {
        let joiner = self.joiner.get_or_insert_with(|| settled.origin.cutter.joiner(self.copies));
        if !self.reading.as_ref().is_some_and(|reading| Arc::ptr_eq(reading, &settled.origin)) {
            self.reading = Some(settled.origin.clone());
            joiner.next_input();
        }
        if let Some(edge) = &settled.edge {
            joiner.edge(edge.role, &edge.lines)?;
        }
        let extract = if self.copies == Copies::Source { &settled.source } else { &settled.rejects };
        if extract.is_empty() {
            match &mut self.out {
                Some(out) => joiner.pass(extract, out)?,
                None => joiner.pass(extract, &mut io::sink())?,
            }
            return Ok(joiner.entries(extract));
        }
        self.open(create)?;
        self.written = Some(settled.origin.clone());
        let joiner = self.joiner.as_mut().expect("just made");
        joiner.write(extract, self.out.as_mut().expect("just opened"))?;
        Ok(joiner.entries(extract))
    }

    /// Starts the file, unless it is started, with the BOM of the input now being read.
    pub fn open(&mut self, create: impl FnOnce() -> io::Result<W>) -> io::Result<()> {
        if self.out.is_none() {
            let origin = self.reading.as_ref();
            let out = self.out.insert(Recoded(create()?, origin.and_then(|origin| origin.recoded_from)));
            out.0.write_all(origin.map_or(&[], |origin| &origin.bom))?;
        }
        Ok(())
    }

    /// Completes the file, if it was started. The next record starts a new one.
    pub fn close(&mut self) -> io::Result<Option<W>> {
        let Some(mut out) = self.out.take() else { return Ok(None) };
        self.written = None;
        self.joiner.as_mut().map_or(Ok(()), |joiner| joiner.close(&mut out))?;
        Ok(Some(out.0))
    }
}
