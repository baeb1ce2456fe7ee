//! Reads an input into a buffer, and splits the buffer into physical lines.

use std::io::{Read, Write};
use std::sync::Arc;

use super::measure::Measure;
use super::mismatch::{has_usual_end, mismatch};
use super::notes::{LineOffset, Overflow};
use super::{Descriptor, Ends, Lines, SNIFF_BYTES, Separator};
use crate::blocks::Record;
use crate::error::{Error, Result};
use crate::format::Lookahead;
use crate::job::Action;
use crate::layout::LINE_LIMIT;
use crate::problem::show::Escaped;
use crate::vector::{append_set_bits, lanes, matching};

/// Spare capacity in a buffer, so that the padding that kernels need does not move it.
const SLACK: usize = 256;

pub(super) struct Splitter {
    pub(super) name: Arc<str>,
    pub lines: Lines,
    pub bytes: Vec<u8>,
    pub overflows: Vec<Overflow>,
    pub bom: Vec<u8>,
    pub separator: Separator,
    /// The first separator met, which a last line without one is given.
    first_separator: Option<Vec<u8>>,
    /// Where the next line starts, and how many came before it.
    pub(super) at: usize,
    pub count: u64,
    /// With descriptors: the file's offset of the next one, that of each record by its line, and the kind that fits.
    pub(super) offset: u64,
    pub offsets: Vec<LineOffset>,
    pub(super) fitting: Option<Descriptor>,
    chunk: usize,
    pub(super) ended: bool,
    lookahead: Lookahead,
}

impl Splitter {
    /// Takes the input's encoding and separator from what `lookahead` has looked at, which is more than [`SNIFF_BYTES`].
    pub(super) fn open(name: Arc<str>, mut lines: Lines, chunk: usize, mut lookahead: Lookahead) -> Result<Splitter> {
        let whole = lines.whole.take();
        let head = whole.as_ref().map_or(lookahead.head(), |whole| &whole.head);
        let (bom, separator) = lines.adopt(head);
        let head = &head[bom..];
        if let Some(why) = mismatch(&lines, &separator, head) {
            return Err(Error::stopped(format!("{}: {why}", Escaped(&name))));
        }
        let first_separator = whole.as_ref().and_then(|_| separator.find(head));
        let first_separator = first_separator.map(|(end, next)| head[end..next].to_vec());
        let bom = lookahead.head().get(..bom).unwrap_or_default().to_vec();
        lookahead.skip(bom.len());
        let (head, is_described) = (lookahead.head(), matches!(lines.ends, Ends::Described(_)));
        Ok(Splitter {
            name,
            offset: lines.first_offset,
            offsets: Vec::new(),
            fitting: is_described.then(|| Descriptor::fitting(head, head.len() <= SNIFF_BYTES)).flatten(),
            lines,
            bom,
            bytes: Vec::new(),
            overflows: Vec::new(),
            separator,
            first_separator,
            at: 0,
            count: 0,
            chunk,
            ended: false,
            lookahead,
        })
    }

    pub(super) fn is_done(&self) -> bool {
        self.ended && self.at == self.bytes.len()
    }

    /// Hands over the buffer, and goes on with a new one that holds `kept` and all that is not split yet.
    pub(super) fn take<'a>(&mut self, kept: impl Iterator<Item = &'a mut Record>) -> Vec<u8> {
        let mut next = Vec::with_capacity(if self.ended { 0 } else { self.chunk + (8 << 10) });
        kept.for_each(|record| record.move_to(&self.bytes, &mut next));
        let split = std::mem::replace(&mut self.at, next.len());
        next.extend_from_slice(&self.bytes[split..]);
        self.bytes.truncate(split);
        std::mem::replace(&mut self.bytes, next)
    }

    /// The next line in the buffer. Without one, the caller must `fill` unless the input is done.
    #[inline]
    pub(super) fn line(&mut self) -> Result<Option<Record>> {
        match self.lines.ends {
            Ends::Length(length) => return self.counted_line(length as usize),
            Ends::Described(kind) => return self.described_line(kind),
            Ends::Usual | Ends::Exactly(_) => {}
        }
        let start = self.at;
        Ok(match self.separator.find(&self.bytes[start..]) {
            Some((end, next)) => Some(self.close(start, start + end, start + next)),
            None if self.ended => self.last_line(start)?,
            None => None,
        })
    }

    /// Appends the lines that [`Splitter::line`] would give, a vector of bytes at a time, until `lines` has `most`.
    /// It leaves to that method the first line, the last few and any that may be long.
    pub(super) fn usual_lines(&mut self, lines: &mut Vec<Record>, most: usize) {
        let room = most.saturating_sub(lines.len());
        let (lf, nl, cr) = match (&self.lines.ends, &self.separator, self.count) {
            (&Ends::Length(length), ..) => return self.usual_counted(length as usize, lines, room),
            (&Ends::Described(kind), ..) => return lines.extend((0..room).map_while(|_| self.usual_described(kind))),
            (Ends::Usual, &Separator::Newline { lf, nl, cr }, 1..) => (lf, nl, cr),
            _ => return,
        };
        let (bytes, longest) = (&self.bytes[..], self.lines.max_length);
        // A call that ends early, at a long line or for want of room, wastes no more than this.
        let chunks = bytes[self.at..].as_chunks::<64>().0.iter().take(256);
        let found = match lf == nl {
            true => lanes(
                chunks,
                #[inline(always)]
                move |chunk| matching(chunk, [lf]),
            ),
            false => lanes(
                chunks,
                #[inline(always)]
                move |chunk| matching(chunk, [lf, nl]),
            ),
        };
        let mut starts = vec![self.at as u32];
        append_set_bits::<2>(&found, self.at as u32 + 1, &mut starts);
        let count = starts.windows(2).take(room).take_while(|line| line[1] - line[0] - 1 <= longest).count();
        lines.extend(starts.iter().zip(&starts[1..=count]).zip(0..count as u64).map(|((&start, &next), line)| {
            let end = next - 1 - u32::from((next - 1 > start) & (bytes[next.saturating_sub(2) as usize] == cr));
            Record { start, end, next, line: self.count + 1 + line, ..Record::default() }
        }));
        (self.at, self.count) = (starts[count] as usize, self.count + count as u64);
    }

    #[inline]
    fn close(&mut self, start: usize, end: usize, next: usize) -> Record {
        self.first_separator.get_or_insert_with(|| self.bytes[end..next].to_vec());
        (self.at, self.count) = (next, self.count + 1);
        let too_many = self.lines.max_length as usize + 1;
        let long = self.lines.measure.prefix(&self.bytes[start..end], too_many, true).is_some();
        Record { start: start as u32, end: end as u32, next: next as u32, long, line: self.count, ..Record::default() }
    }

    #[cold]
    fn last_line(&mut self, start: usize) -> Result<Option<Record>> {
        let end = start + without_ctrl_z(self.lines.measure, &self.bytes[start..]).len();
        self.bytes.truncate(end);
        if start == end {
            return Ok(None);
        }
        self.close_unended(start).map(Some)
    }

    /// Closes the line with which the buffer and the input end, and gives it the separator that it lacks.
    fn close_unended(&mut self, start: usize) -> Result<Record> {
        self.check_separator_is_used(start)?;
        let end = self.bytes.len();
        self.bytes.extend(self.first_separator.clone().unwrap_or_else(|| self.separator.plain()));
        Ok(Record { unended: true, ..self.close(start, end, self.bytes.len()) })
    }

    /// Refuses a first line that has found no stated separator from `start` on, though it has passed a line end.
    fn check_separator_is_used(&self, start: usize) -> Result<()> {
        let is_unseen = matches!(self.lines.ends, Ends::Exactly(_)) && self.first_separator.is_none();
        let line = &self.bytes[start..];
        // No more of a long line is sure to be held, whatever the size of a block.
        let held = self.lines.measure.prefix(line, self.lines.max_length as usize, true).unwrap_or(line.len());
        if !is_unseen || !has_usual_end(&self.lines, &line[..held]) {
            return Ok(());
        }
        let why = "it has line ends, but not the one that `line_separator` states";
        Err(Error::stopped(format!("{}: {why}; leave that key out to take the usual ones", Escaped(&self.name))))
    }

    /// Reads more. Where the line so far is already too long to hold, that line is read to its end and returned.
    pub(super) fn fill(&mut self, input: &mut dyn Read) -> Result<Option<Record>> {
        let partial = &self.bytes[self.at..];
        let content = &partial[..partial.len().saturating_sub(self.separator.longest() + 4)];
        let held = self.lines.measure.prefix(content, self.lines.max_length as usize + 1, false);
        if let Some(held) = held.filter(|_| !self.lines.ends.is_counted()) {
            // The search goes on from a character's start.
            let whole = self.lines.measure.encoding.advance(&partial[..held + 3], usize::MAX, false).1;
            return self.overflow(self.at + whole, input).map(Some);
        }
        // A line that outgrows the chunk doubles it, so that it is not searched again and again.
        let more = self.chunk.max(partial.len());
        self.bytes.reserve(more + SLACK);
        self.ended =
            self.lookahead.take(input, &mut self.bytes, more).map_err(|error| Error::reading(&self.name, error))?;
        Ok(None)
    }

    /// Keeps a long line up to `held`, and moves the rest of it to a temporary file.
    #[cold]
    fn overflow(&mut self, held: usize, input: &mut dyn Read) -> Result<Record> {
        let (start, measure) = (self.at, self.lines.measure);
        let mut file = self.lines.keep_long.then(tempfile::tempfile).transpose().map_err(Error::spooling)?;
        let mut keep =
            |bytes: &[u8]| file.as_mut().map_or(Ok(()), |file| file.write_all(bytes)).map_err(Error::spooling);
        let mut rest = self.bytes.split_off(held);
        let mut passed = 0;
        let mut record = loop {
            if let Some((end, next)) = self.separator.find(&rest) {
                keep(&rest[..end])?;
                self.bytes.extend_from_slice(&rest[end..]);
                break self.close(start, held, held + next - end);
            }
            if self.ended {
                keep(without_ctrl_z(measure, &rest))?;
                break self.close_unended(start)?;
            }
            let content = &rest[..rest.len().saturating_sub(self.separator.longest())];
            let sure = measure.encoding.advance(content, usize::MAX, false).1;
            keep(&rest[..sure])?;
            rest.drain(..sure);
            passed += sure;
            if self.lines.on_long == Action::Stop && passed > LINE_LIMIT as usize {
                self.check_separator_is_used(start)?;
                return Err(self.too_long(self.count + 1, "and too long to copy to the reject file"));
            }
            self.ended =
                self.lookahead.take(input, &mut rest, self.chunk).map_err(|error| Error::reading(&self.name, error))?;
        };
        record.long = true;
        self.overflows.extend(file.map(|file| Overflow { line: record.line, file: Arc::new(file) }));
        Ok(record)
    }

    pub(super) fn too_long(&self, line: u64, more: &str) -> Error {
        Error::stopped(format!(
            "{}, line {line}: the line is longer than `max_line_length`, {}, {more}; check `line_separator` or, if the \
             file has no line ends, set `record_length`",
            Escaped(&self.name),
            self.lines.max_length
        ))
    }
}

pub(super) fn without_ctrl_z(measure: Measure, mut bytes: &[u8]) -> &[u8] {
    let ctrl_z = measure.ascii("\x1a");
    while let Some(rest) = bytes.strip_suffix(&ctrl_z[..]).filter(|rest| rest.len() % ctrl_z.len() == 0) {
        bytes = rest;
    }
    bytes
}
