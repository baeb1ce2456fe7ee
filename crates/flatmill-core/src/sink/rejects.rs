//! Writes rejected records so that the same job can read them again.

use std::io::{self, Seek, Write};
use std::sync::Arc;

use tempfile::SpooledTempFile;

use super::Settled;
use crate::format::{Origin, Role};

/// Header lines wait in memory up to this size, and then on disk.
const IN_MEMORY: usize = 1 << 20;

/// One reject file, for the rejects of one or more inputs: the first one's header lines, the records, and the last
/// one's footer lines.
pub struct RejectFile<W> {
    out: Option<W>,
    context: bool,
    header: SpooledTempFile,
    footer: SpooledTempFile,
    /// The input now being read, and the last one that had a reject.
    reading: Option<Arc<Origin>>,
    written: Option<Arc<Origin>>,
}

fn is(origin: &Option<Arc<Origin>>, other: &Arc<Origin>) -> bool {
    origin.as_ref().is_some_and(|origin| Arc::ptr_eq(origin, other))
}

impl<W: Write> RejectFile<W> {
    pub fn new(context: bool) -> RejectFile<W> {
        let spool = || SpooledTempFile::new(IN_MEMORY);
        RejectFile { out: None, context, header: spool(), footer: spool(), reading: None, written: None }
    }

    /// Whether the rejects of `origin` would read rightly behind those already here.
    pub fn suits(&self, origin: &Origin) -> bool {
        self.written.as_ref().is_none_or(|written| written.dialect == origin.dialect)
    }

    /// Takes a block's rejects. `create` is called for the first of all.
    pub fn write(&mut self, settled: &Settled, create: impl FnOnce() -> io::Result<W>) -> io::Result<()> {
        if !is(&self.reading, &settled.origin) {
            self.reading = Some(settled.origin.clone());
            self.header = SpooledTempFile::new(IN_MEMORY);
        }
        match settled.edge.as_ref().filter(|_| self.context) {
            Some(edge) if edge.role == Role::Header => edge.lines.write_to(&mut self.header)?,
            Some(edge) if is(&self.written, &settled.origin) => {
                self.footer = SpooledTempFile::new(IN_MEMORY);
                edge.lines.write_to(&mut self.footer)?;
            }
            _ => {}
        }
        if settled.rejects.is_empty() {
            return Ok(());
        }
        let out = match &mut self.out {
            Some(out) => out,
            None => {
                let out = self.out.insert(create()?);
                out.write_all(&settled.origin.bom)?;
                self.header.rewind()?;
                io::copy(&mut self.header, out)?;
                out
            }
        };
        self.written = Some(settled.origin.clone());
        settled.rejects.write_to(out)
    }

    /// Completes the file, if anything was rejected. The next reject starts a new one.
    pub fn close(&mut self) -> io::Result<Option<W>> {
        let Some(mut out) = self.out.take() else { return Ok(None) };
        self.footer.rewind()?;
        io::copy(&mut self.footer, &mut out)?;
        (self.footer, self.written) = (SpooledTempFile::new(IN_MEMORY), None);
        Ok(Some(out))
    }
}
