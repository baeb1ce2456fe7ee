//! Splits off the records that have no separators: those of one length, and those that have descriptors.

use super::descriptor::Descriptor;
use super::notes::LineOffset;
use super::separator::Separator;
use super::settings::CLOSING_BYTES;
use super::splitter::{LineSplitter, without_ctrl_z};
use crate::blocks::Record;
use crate::error::{Error, Result};
use crate::problem::show::{Escaped, Quoted, counted, hex};

/// In a partial last record, a line end this near the input's end is taken to close the file, and is not blamed.
const CLOSING_LINE_END_BYTES: usize = 6;

impl LineSplitter {
    /// Appends up to `room` of the records that [`LineSplitter::counted_line`] would give.
    pub(super) fn counted_in_bulk(&mut self, length: usize, lines: &mut Vec<Record>, room: usize) {
        if !self.lines.measure.counts_bytes() || !(self.lines.binary || self.lines.measure.encoding.unit() == 1) {
            return;
        }
        let rest = &self.bytes[self.at..];
        let most = room.min(rest.len().saturating_sub(CLOSING_BYTES) / length);
        let count = self.line_end_in(&rest[..most * length]).map_or(most, |at| at / length);
        let at = self.at;
        let first = self.line_count + 1;
        lines.extend((0..count).map(|index| record(at + index * length, length, first + index as u64)));
        self.at += count * length;
        self.line_count += count as u64;
    }

    /// The next record of `length` units, if all of it is in the buffer.
    pub(super) fn counted_line(&mut self, length: usize) -> Result<Option<Record>> {
        let start = self.at;
        let rest = &self.bytes[start..];
        // In a binary input, a whole record is data even if it looks like a line end.
        let is_binary_record = self.lines.binary && rest.len() >= length;
        if !is_binary_record && self.may_be_at_closing() {
            self.skip_closing();
            return Ok(None);
        }
        let record_len = self.lines.measure.prefix(rest, length, self.ended);
        if record_len.is_none() && !self.ended {
            return Ok(None);
        }
        let content = &rest[..record_len.unwrap_or(rest.len())];
        let is_in_record = |at: usize| record_len.is_some() || at + CLOSING_LINE_END_BYTES < rest.len();
        if self.line_end_in(content).is_some_and(is_in_record) {
            let why = "holds a line end; if each record is a line, leave `record_length` out";
            return Err(self.bad_counted_record(length, content, why));
        }
        let Some(record_len) = record_len else {
            let why = "is partial; the file is cut short, or the length is wrong";
            return Err(self.bad_counted_record(length, content, why));
        };
        self.at += record_len;
        self.line_count += 1;
        Ok(Some(record(start, record_len, self.line_count)))
    }

    fn bad_counted_record(&self, length: usize, content: &[u8], why: &str) -> Error {
        let (place, text) = match self.lines.binary {
            true => {
                (format!(" at byte offset {}", self.lines.first_offset + self.line_count * length as u64), hex(content))
            }
            false => (String::new(), self.lines.measure.encoding.decode_lossy(content)),
        };
        let name = Escaped(&self.name);
        let number = self.line_count + 1;
        Error::stopped(format!(
            "{name}: with `record_length = {length}`, record {number}{place}, {}, {why}",
            Quoted(&text)
        ))
    }

    /// The next record, if its descriptor can be right and all of it is in the buffer.
    #[inline]
    pub(super) fn sound_described_line(&mut self, kind: Descriptor) -> Option<Record> {
        let (&descriptor, rest) = self.bytes[self.at..].split_first_chunk()?;
        let length = kind.read(descriptor).ok().filter(|&length| length <= rest.len())?;
        let start = self.at + Descriptor::LEN;
        let offset = self.descriptor_offset + Descriptor::LEN as u64;
        self.at = start + length;
        self.descriptor_offset = offset + length as u64;
        self.line_count += 1;
        self.notes.offsets.push(LineOffset { line: self.line_count, offset });
        Some(record(start, length, self.line_count))
    }

    /// The next record, if all of it is in the buffer. A descriptor that cannot be right stops the run.
    pub(super) fn described_line(&mut self, kind: Descriptor) -> Result<Option<Record>> {
        if let Some(record) = self.sound_described_line(kind) {
            return Ok(Some(record));
        }
        if self.may_be_at_closing() {
            self.skip_closing();
            return Ok(None);
        }
        let rest = &self.bytes[self.at..];
        let why = match rest.first_chunk().map(|&bytes| kind.read(bytes)) {
            Some(Ok(_)) if !self.ended => return Ok(None),
            Some(Ok(length)) => {
                let length = counted(length as u64, "byte");
                let left = rest.len() - Descriptor::LEN;
                format!("it gives a record of {length}, and the file has only {left} more")
            }
            Some(Err(why)) => why.into(),
            None => "the file ends inside it".into(),
        };
        let advice = match self.fitting_descriptor {
            Some(other) if other != kind => format!("the file's start would fit `{other}`"),
            _ if self.line_count == 0 => "check `record_length`, `rdw` and `header_bytes`".into(),
            _ => "the file is damaged or cut short, or needs `rdw` or `footer_bytes`".into(),
        };
        Err(Error::stopped(format!(
            "{}: the descriptor of record {}, {} at byte offset {}, cannot be right: {why}; {advice}",
            Escaped(&self.name),
            self.line_count + 1,
            hex(&rest[..rest.len().min(Descriptor::LEN)]),
            self.descriptor_offset
        )))
    }

    /// Whether the rest of the buffer may be what closes a file: a line end, Ctrl-Z, both or nothing.
    /// Until the input has ended, any short rest may be.
    fn may_be_at_closing(&self) -> bool {
        let rest = &self.bytes[self.at..];
        let measure = self.lines.measure;
        let is_line_end = |tail: &[u8]| {
            tail.is_empty() || self.separator.find(tail) == Some((0, tail.len())) || tail == measure.ascii("\r")
        };
        rest.len() <= CLOSING_BYTES && (!self.ended || is_line_end(without_ctrl_z(measure, rest)))
    }

    /// Passes the bytes that close the file, once it is sure that no more follow.
    fn skip_closing(&mut self) {
        if self.ended {
            self.at = self.bytes.len();
        }
    }

    /// The offset of the first line end in a record of text.
    fn line_end_in(&self, record: &[u8]) -> Option<usize> {
        match self.separator {
            _ if self.lines.binary => None,
            Separator::Newline { lf, nl, cr } => memchr::memchr3(lf, nl, cr, record),
            Separator::Wide { ref lf, ref cr } => {
                record.chunks(2).position(|c| c == lf.needle() || c == cr).map(|n| 2 * n)
            }
            Separator::Exactly(_) => None,
        }
    }
}

#[inline]
fn record(start: usize, length: usize, line: u64) -> Record {
    let end = (start + length) as u32;
    Record { start: start as u32, end, next: end, line, ..Record::default() }
}
