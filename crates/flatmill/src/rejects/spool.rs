//! Holds the reasons of all of a run's reject files, until it is known what became of the run.

use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use flatmill_core::cleanse::Cleanser;
use flatmill_core::format::Entry;
use tempfile::SpooledTempFile;

use super::hashing::sha256_of;
use super::reasons::RunNote;

/// Reasons wait in memory up to this size, and then on disk.
const IN_MEMORY: usize = 1 << 20;
const BUFFER_BYTES: usize = 256 << 10;

pub struct Spool {
    lines: Bytes,
    records: Bytes,
    /// The names of the job's record types, as JSON.
    types: String,
    /// Whether every file ends with a note, even one that says only that its run delivered.
    needs_note: bool,
}

struct Bytes {
    file: SpooledTempFile,
    /// Where the part of the file that is being written starts, and where all ends.
    part: Range<u64>,
}

/// Where the reasons of one reject file are.
pub struct Part {
    lines: Range<u64>,
    records: Range<u64>,
}

impl Bytes {
    fn new() -> Bytes {
        Bytes { file: SpooledTempFile::new(IN_MEMORY), part: 0..0 }
    }

    fn add(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.part.end += bytes.len() as u64;
        self.file.write_all(bytes)
    }

    fn end_part(&mut self) -> Range<u64> {
        let end = self.part.end;
        std::mem::replace(&mut self.part, end..end)
    }

    fn copy(&mut self, range: Range<u64>, out: &mut impl Write) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(range.start))?;
        io::copy(&mut (&mut self.file).take(range.end - range.start), out).map(drop)
    }
}

impl Spool {
    pub fn new(cleanser: &Cleanser) -> Spool {
        let types = serde_json::Value::from_iter(cleanser.tables.iter().map(|table| &*table.name)).to_string();
        Spool { lines: Bytes::new(), records: Bytes::new(), types, needs_note: cleanser.lists_records() }
    }

    /// Nothing can be added once a part has been written out.
    pub fn add(&mut self, lines: &[u8], entries: &[Entry]) -> io::Result<()> {
        let mut records = Vec::new();
        for Entry { table, standing, fingerprint } in entries {
            write!(records, ",[{table},\"{}\",", standing.name())?;
            match fingerprint {
                Some(fingerprint) => write!(records, "\"{fingerprint:016x}\"]")?,
                None => records.extend(b"null]"),
            }
        }
        self.lines.add(lines)?;
        self.records.add(&records)
    }

    pub fn end_part(&mut self) -> Part {
        Part { lines: self.lines.end_part(), records: self.records.end_part() }
    }

    /// Whether an older reasons file gives the same reasons, whatever it says of its run.
    pub fn is_in(&mut self, part: &Part, older: impl Read) -> io::Result<bool> {
        let length = (part.lines.end - part.lines.start).saturating_sub("}\n".len() as u64);
        self.lines.file.seek(SeekFrom::Start(part.lines.start))?;
        Ok(sha256_of((&mut self.lines.file).take(length))? == sha256_of(older.take(length))?)
    }

    /// Writes a reasons file, whose last line also gets the list of records and `note`.
    pub fn write(&mut self, part: &Part, note: &RunNote, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
        match part.lines.is_empty() {
            true => out.write_all(b"{\"file\":null")?,
            false => self.lines.copy(part.lines.start..part.lines.end - "}\n".len() as u64, &mut out)?,
        }
        if !part.records.is_empty() {
            write!(out, ",\"types\":{},\"records\":[", self.types)?;
            self.records.copy(part.records.start + ",".len() as u64..part.records.end, &mut out)?;
            out.write_all(b"]")?;
        }
        if self.needs_note || *note != RunNote::default() {
            out.write_all(b",\"run\":")?;
            serde_json::to_writer(&mut out, note)?;
        }
        out.write_all(b"}\n")?;
        out.flush()
    }
}
