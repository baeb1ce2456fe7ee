//! Holds the reasons of all of a run's reject files, until it is known what became of the run.

use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Arc;

use flatmill_core::blocks::ListedRecord;
use flatmill_core::cleanse::Cleanser;
use flatmill_core::file::Spool;
use flatmill_core::unique::{ClaimedKey, Claims};
use flatmill_core::url::without_login;

use super::reasons::RunNote;
use crate::hashing::sha256_of;

/// Reasons wait in memory up to this size, and then on disk.
const IN_MEMORY: usize = 1 << 20;
const BUFFER_BYTES: usize = 256 << 10;

pub(super) struct ReasonSpool {
    lines: SpooledBytes,
    records: SpooledBytes,
    /// The `unique` keys of the rejected records. Which of them clean records have is known only at the run's end.
    keys: SpooledBytes,
    claims: Arc<Claims>,
    /// The names of the job's record types, as JSON.
    types: String,
    /// Whether every file ends with a note, even one that says only that its run delivered.
    needs_note: bool,
}

struct SpooledBytes {
    file: Spool,
    /// The bytes that belong to the reject file that is being written. They are the last in `file`.
    section: Range<u64>,
}

/// Where the reasons of one reject file are.
pub(super) struct SpooledReasons {
    lines: Range<u64>,
    records: Range<u64>,
    keys: Range<u64>,
}

impl SpooledBytes {
    fn new() -> SpooledBytes {
        SpooledBytes { file: Spool::new(IN_MEMORY), section: 0..0 }
    }

    fn add(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.section.end += bytes.len() as u64;
        self.file.write_all(bytes)
    }

    fn end_section(&mut self) -> Range<u64> {
        let end = self.section.end;
        std::mem::replace(&mut self.section, end..end)
    }

    fn read(&mut self, range: &Range<u64>) -> io::Result<impl Read + use<'_>> {
        self.file.seek(SeekFrom::Start(range.start))?;
        Ok((&mut self.file).take(range.end - range.start))
    }

    fn copy(&mut self, range: Range<u64>, out: &mut impl Write) -> io::Result<()> {
        io::copy(&mut self.read(&range)?, out).map(drop)
    }
}

impl ReasonSpool {
    pub(super) fn new(cleanser: &Cleanser, claims: Arc<Claims>) -> ReasonSpool {
        let types = serde_json::Value::from_iter(cleanser.rules.iter().map(|table| &*table.name)).to_string();
        ReasonSpool {
            lines: SpooledBytes::new(),
            records: SpooledBytes::new(),
            keys: SpooledBytes::new(),
            claims,
            types,
            needs_note: cleanser.lists_records(),
        }
    }

    /// Adds to the reasons of the open reject file. It must not be called once any reasons have been read back.
    pub(super) fn add(&mut self, lines: &[u8], entries: &[ListedRecord]) -> io::Result<()> {
        let mut records = Vec::new();
        for ListedRecord { record_type, standing, fingerprint } in entries {
            write!(records, ",[{record_type},\"{}\",", standing.name())?;
            match fingerprint {
                Some(fingerprint) => write!(records, "\"{fingerprint:016x}\"]")?,
                None => records.extend(b"null]"),
            }
        }
        self.lines.add(lines)?;
        self.records.add(&records)
    }

    pub(super) fn add_keys(&mut self, keys: &[u8]) -> io::Result<()> {
        self.keys.add(keys)
    }

    pub(super) fn end_section(&mut self) -> SpooledReasons {
        SpooledReasons {
            lines: self.lines.end_section(),
            records: self.records.end_section(),
            keys: self.keys.end_section(),
        }
    }

    /// Whether an older reasons file gives the same reasons, whatever it says of its run.
    pub(super) fn is_in(&mut self, section: &SpooledReasons, older: impl Read) -> io::Result<bool> {
        let length = (section.lines.end - section.lines.start).saturating_sub("}\n".len() as u64);
        Ok(sha256_of(self.lines.read(&section.lines)?.take(length))? == sha256_of(older.take(length))?)
    }

    /// Writes a reasons file, whose last line also gets the list of records and `note`.
    pub(super) fn write(&mut self, section: &SpooledReasons, note: &RunNote, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
        match section.lines.is_empty() {
            true => out.write_all(b"{\"file\":null")?,
            false => self.lines.copy(section.lines.start..section.lines.end - "}\n".len() as u64, &mut out)?,
        }
        if !section.records.is_empty() {
            write!(out, ",\"types\":{},\"records\":[", self.types)?;
            self.records.copy(section.records.start + ",".len() as u64..section.records.end, &mut out)?;
            out.write_all(b"]")?;
        }
        self.write_claimed(section, &mut out)?;
        if self.needs_note || *note != RunNote::default() {
            out.write_all(b",\"run\":")?;
            serde_json::to_writer(&mut out, note)?;
        }
        out.write_all(b"}\n")?;
        out.flush()
    }

    /// Writes the key `claimed`, unless no clean record has the key of a rejected one.
    fn write_claimed(&mut self, section: &SpooledReasons, out: &mut impl Write) -> io::Result<()> {
        let keys = self.keys.read(&section.keys)?;
        let mut has_any = false;
        self.claims.claimed_among(keys, |ClaimedKey { digest, first }| {
            let opening = if std::mem::replace(&mut has_any, true) { "," } else { ",\"claimed\":[" };
            write!(out, "{opening}[\"{:032x}\",", u128::from_be_bytes(digest))?;
            serde_json::to_writer(&mut *out, &without_login(&first.file))?;
            write!(out, ",{}]", first.line)
        })?;
        out.write_all(if has_any { b"]" } else { b"" })
    }
}
