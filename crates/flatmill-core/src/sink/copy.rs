//! Writes records in their input's own format, so that the same job can read them again.

use std::io::{self, Write};
use std::sync::Arc;

use super::settled::Settled;
use crate::blocks::{CopiedRecord, CopyKind, Joiner, Origin, Role};
use crate::encoding::Encoding;

/// A reject file or a `source` output, from one or more inputs. [`Plan::copy_file`](crate::plan::Plan::copy_file) makes one.
pub struct CopyFile<W> {
    kind: CopyKind,
    joiner: Box<dyn Joiner>,
    /// `None` until there is something to write.
    out: Option<Recoding<W>>,
    /// The input that is being read.
    reading: Option<Arc<Origin>>,
    /// The last input that had something to write.
    written: Option<Arc<Origin>>,
}

/// Turns text back into its input's encoding, if framing has turned it into UTF-8.
struct Recoding<W> {
    file: W,
    encoding: Option<Encoding>,
}

impl<W: Write> Write for Recoding<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(encoding) = self.encoding else { return self.file.write(bytes) };
        let encoded = encoding.encode_or_explain(str::from_utf8(bytes).map_err(io::Error::other)?);
        self.file.write_all(&encoded.map_err(io::Error::other)?).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl<W: Write> CopyFile<W> {
    pub fn new(kind: CopyKind, joiner: Box<dyn Joiner>) -> CopyFile<W> {
        CopyFile { kind, joiner, out: None, reading: None, written: None }
    }

    /// Whether the records of `origin` would read rightly behind those already here.
    pub fn suits(&self, origin: &Origin) -> bool {
        self.written.as_ref().is_none_or(|written| written.dialect == origin.dialect)
    }

    /// Takes its share of a block, and lists the records that it wrote. `create` is called when the file must exist.
    pub fn write(
        &mut self,
        settled: &Settled,
        create: impl FnOnce() -> io::Result<W>,
    ) -> io::Result<Vec<CopiedRecord>> {
        if !self.reading.as_ref().is_some_and(|reading| Arc::ptr_eq(reading, &settled.origin)) {
            self.reading = Some(settled.origin.clone());
            self.joiner.next_input();
        }
        match &settled.edge {
            Some(edge) if edge.role == Role::Header => self.joiner.header_lines(&edge.lines)?,
            Some(edge) => self.joiner.footer_lines(&edge.lines)?,
            None => {}
        }
        let extract = if self.kind == CopyKind::Source { &settled.source } else { &settled.rejects };
        if extract.is_empty() {
            return match &mut self.out {
                Some(out) => self.joiner.pass(extract, out),
                None => self.joiner.pass(extract, &mut io::sink()),
            };
        }
        self.open(create)?;
        self.written = Some(settled.origin.clone());
        self.joiner.write(extract, self.out.as_mut().expect("the file was just opened"))
    }

    /// Starts the file with the BOM of the input that is being read, unless the file is started already.
    pub fn open(&mut self, create: impl FnOnce() -> io::Result<W>) -> io::Result<()> {
        if self.out.is_none() {
            let origin = self.reading.as_ref();
            let encoding = origin.and_then(|origin| origin.recoded_from);
            let out = self.out.insert(Recoding { file: create()?, encoding });
            out.file.write_all(origin.map_or(&[], |origin| &origin.bom))?;
        }
        Ok(())
    }

    /// Drops the file unfinished, after a failure to write it.
    pub fn abandon(&mut self) {
        self.out = None;
        self.written = None;
        // This only makes the joiner forget what was open.
        _ = self.joiner.close(&mut io::sink());
    }

    /// Completes the file, if it was started. The next record starts a new one.
    pub fn close(&mut self) -> io::Result<Option<W>> {
        let Some(mut out) = self.out.take() else { return Ok(None) };
        self.written = None;
        self.joiner.close(&mut out)?;
        Ok(Some(out.file))
    }
}
