//! Joins the composed blocks into one file.

use std::io::{self, Seek, SeekFrom, Write};
use std::sync::{Arc, PoisonError};

use super::carry::Share;
use super::composer::{ComposedBlock, LayoutComposer};
use super::verify::verify;
use super::writer::Writer;
use crate::error::Error;
use crate::file::Spool;
use crate::pool::Pool;
use crate::sink::{Composer, Composition, Settled};

/// Records wait in memory up to this size, and then on disk.
const IN_MEMORY: usize = 1 << 20;

/// One written file. It is whole only after [`LayoutFile::finish`].
pub struct LayoutFile<W> {
    composer: Arc<LayoutComposer>,
    out: W,
    /// Where the records wait, unless the layout is so plain that no line can change once it is drawn.
    spool: Option<Spool>,
    /// The byte order mark, if the file needs one and it has not gone out yet.
    bom: &'static [u8],
    last: Option<Composition>,
    pool: Pool,
}

impl<W: Write> LayoutFile<W> {
    /// A composer writes one file at a time, so any earlier one must be finished.
    pub fn new(composer: Arc<LayoutComposer>, out: W, pool: Pool) -> LayoutFile<W> {
        let spool = composer.is_sequential().then(|| Spool::new(IN_MEMORY));
        // Other programs guess the byte order of a plain UTF-16 that has no mark, and most guess wrongly.
        let lines = &composer.writer.framing.lines;
        let bom: &[u8] = if lines.measure.encoding.name() == "UTF-16" && !lines.binary { b"\xFE\xFF" } else { b"" };
        LayoutFile { composer, out, spool, bom, last: None, pool }
    }

    pub fn write(&mut self, settled: &Settled) -> io::Result<()> {
        let Some(composition) = &settled.composition else { return Ok(()) };
        self.append(&ComposedBlock::of(composition).share)?;
        if self.spool.is_some() {
            self.last = Some(composition.clone());
            self.composer.written.lock().unwrap_or_else(PoisonError::into_inner).clone_from(&self.last);
        }
        Ok(())
    }

    fn append(&mut self, share: &Share) -> io::Result<()> {
        let Some(spool) = &mut self.spool else {
            self.out.write_all(std::mem::take(&mut self.bom))?;
            return self.out.write_all(&share.bytes);
        };
        let mut append = || -> io::Result<()> {
            for (offset, line) in &share.patches {
                spool.seek(SeekFrom::Start(*offset))?;
                spool.write_all(line)?;
            }
            spool.seek(SeekFrom::End(0))?;
            spool.write_all(&share.bytes)
        };
        append().map_err(|cause| io::Error::other(Error::spooling(cause)))
    }

    /// Adds the last trailers and the lines around the records, and reads the file once more before any of it goes out.
    pub fn finish(mut self) -> io::Result<W> {
        if self.spool.is_none() {
            return Ok(self.out);
        }
        let composer = self.composer.clone();
        let last = self.last.take();
        if last.is_some() {
            *composer.written.lock().unwrap_or_else(PoisonError::into_inner) = None;
        }
        let nothing = ComposedBlock::default();
        let end =
            composer.finish(&last.as_ref().map_or(&nothing, ComposedBlock::of).carried).map_err(io::Error::other)?;
        self.append(&end.share)?;
        let mut records = self.spool.take().expect("the records are spooled");
        let (mut head, mut tail) = (Spool::new(IN_MEMORY), Spool::new(IN_MEMORY));
        head.write_all(self.bom)?;
        write_edges(&composer.writer, &end, &mut head, &mut tail)?;
        let mut parts = [&mut head, &mut records, &mut tail];
        verify(&composer.writer, &end, &mut parts, &self.pool)?;
        for part in parts {
            part.rewind()?;
            io::copy(&mut io::BufReader::with_capacity(256 << 10, part), &mut self.out)?;
        }
        Ok(self.out)
    }
}

/// Writes what stands before the records to `head`, and what stands after them to `tail`.
fn write_edges(writer: &Writer, end: &ComposedBlock, head: &mut dyn Write, tail: &mut dyn Write) -> io::Result<()> {
    let job = &writer.plan.job;
    let space = writer.framing.measure().ascii(" ");
    let spaces = |count: u64, out: &mut dyn Write| {
        space.iter().cycle().take(count as usize).try_for_each(|&byte| out.write_all(&[byte]))
    };
    let (head, tail) = (&mut io::BufWriter::new(head), &mut io::BufWriter::new(tail));
    spaces(job.input.header_bytes(), head)?;
    writer.write_edge(&end.edges, 1..=job.input.header_lines() as i64, head)?;
    let footer_lines = job.input.footer_lines();
    if let Some((filler, block)) =
        job.record.iter().enumerate().find_map(|(index, record)| Some((index, record.write.fills?)))
    {
        let lines = job.input.header_lines() + end.carried.progress.records + u64::from(footer_lines);
        let line = writer.line_without_values(&writer.types[filler].line);
        (lines..lines.next_multiple_of(block.into())).try_for_each(|_| tail.write_all(&line))?;
    }
    let has_last_line = end.edges.lines.iter().any(|(number, _)| *number == -1);
    if footer_lines > 0 && !has_last_line && !writer.framing.lines.ends.is_counted() {
        let advice = "give it a text, with a [[header]] field that has `line = -1` and `write`";
        return Err(io::Error::other(format!(
            "a blank last line would not count as one of the `footer_lines`; {advice}"
        )));
    }
    writer.write_edge(&end.edges, -i64::from(footer_lines)..0, tail)?;
    spaces(job.input.footer_bytes().into(), tail)?;
    head.flush().and_then(|()| tail.flush())
}
