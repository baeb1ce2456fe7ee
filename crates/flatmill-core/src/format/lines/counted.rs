//! Splits off the records that have no separators: those of one length, and those behind descriptors.

use super::notes::LineOffset;
use super::splitter::{Splitter, without_ctrl_z};
use super::{Descriptor, Separator};
use crate::blocks::Record;
use crate::error::{Error, Result};
use crate::problem::show::{Escaped, Quoted, counted, hex};

/// So few bytes may be the line end and Ctrl-Z that close an input.
const CLOSING: usize = 8;

impl Splitter {
    /// Appends up to `room` of the records that [`Splitter::counted_line`] would give.
    pub(super) fn usual_counted(&mut self, length: usize, lines: &mut Vec<Record>, room: usize) {
        if !self.lines.measure.counts_bytes() || !(self.lines.binary || self.lines.measure.encoding.unit() == 1) {
            return;
        }
        let rest = &self.bytes[self.at..];
        let most = room.min(rest.len().saturating_sub(CLOSING) / length);
        let count = self.line_end_in(&rest[..most * length]).map_or(most, |at| at / length);
        let (at, first) = (self.at, self.count + 1);
        lines.extend((0..count).map(|index| record(at + index * length, length, first + index as u64)));
        (self.at, self.count) = (at + count * length, self.count + count as u64);
    }

    pub(super) fn counted_line(&mut self, length: usize) -> Result<Option<Record>> {
        let (start, measure, binary) = (self.at, self.lines.measure, self.lines.binary);
        let rest = &self.bytes[start..];
        if !(binary && rest.len() >= length) && (self.closes() || (rest.len() <= CLOSING && !self.ended)) {
            return Ok(self.wait_or_close());
        }
        let found = measure.prefix(rest, length, self.ended);
        if found.is_none() && !self.ended {
            return Ok(None);
        }
        let content = &rest[..found.unwrap_or(rest.len())];
        let line_end = self.line_end_in(content).filter(|&at| found.is_some() || at + 6 < rest.len());
        let problem = match (line_end, found) {
            (None, Some(len)) => {
                (self.at, self.count) = (start + len, self.count + 1);
                return Ok(Some(record(start, len, self.count)));
            }
            (Some(_), _) => "holds a line end; if each record is a line, leave `record_length` out",
            (None, None) => "is partial; the file is cut short, or the length is wrong",
        };
        let (place, text) = match binary {
            true => (format!(" at byte offset {}", self.lines.first_offset + self.count * length as u64), hex(content)),
            false => (String::new(), measure.encoding.decode_lossy(content)),
        };
        let (name, number) = (Escaped(&self.name), self.count + 1);
        Err(Error::stopped(format!(
            "{name}: with `record_length = {length}`, record {number}{place}, {}, {problem}",
            Quoted(&text)
        )))
    }

    /// The next record, if its descriptor can be right and all of it is in the buffer.
    #[inline]
    pub(super) fn usual_described(&mut self, kind: Descriptor) -> Option<Record> {
        let (&descriptor, rest) = self.bytes[self.at..].split_first_chunk()?;
        let length = kind.read(descriptor).ok().filter(|&length| length <= rest.len())?;
        let (start, offset) = (self.at + Descriptor::LEN, self.offset + Descriptor::LEN as u64);
        (self.at, self.offset, self.count) = (start + length, offset + length as u64, self.count + 1);
        self.offsets.push(LineOffset { line: self.count, offset });
        Some(record(start, length, self.count))
    }

    pub(super) fn described_line(&mut self, kind: Descriptor) -> Result<Option<Record>> {
        if let Some(record) = self.usual_described(kind) {
            return Ok(Some(record));
        }
        let rest = &self.bytes[self.at..];
        let problem = match rest.first_chunk().map(|&bytes| kind.read(bytes)) {
            _ if self.closes() || (rest.len() <= CLOSING && !self.ended) => return Ok(self.wait_or_close()),
            Some(Ok(_)) if !self.ended => return Ok(None),
            Some(Ok(length)) => {
                let (length, left) = (counted(length as u64, "byte"), rest.len() - Descriptor::LEN);
                format!("it gives a record of {length}, and the file has only {left} more")
            }
            Some(Err(why)) => why.into(),
            None => "the file ends inside it".into(),
        };
        let advice = match self.fitting {
            Some(other) if other != kind => format!("the file's start would fit `{other}`"),
            _ if self.count == 0 => "check `record_length`, `rdw` and `header_bytes`".into(),
            _ => "the file is damaged or cut short, or needs `rdw` or `footer_bytes`".into(),
        };
        Err(Error::stopped(format!(
            "{}: the descriptor of record {}, {} at byte offset {}, cannot be right: {problem}; {advice}",
            Escaped(&self.name),
            self.count + 1,
            hex(&rest[..rest.len().min(Descriptor::LEN)]),
            self.offset
        )))
    }

    /// Whether all that is left in the buffer is a line end, Ctrl-Z or nothing.
    fn closes(&self) -> bool {
        let (rest, measure) = (&self.bytes[self.at..], self.lines.measure);
        let is_end = |tail: &[u8]| {
            tail.is_empty() || self.separator.find(tail) == Some((0, tail.len())) || tail == measure.ascii("\r")
        };
        rest.len() <= CLOSING && is_end(without_ctrl_z(measure, rest))
    }

    fn wait_or_close(&mut self) -> Option<Record> {
        if self.ended {
            self.at = self.bytes.len();
        }
        None
    }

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
