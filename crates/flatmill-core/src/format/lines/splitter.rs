//! Reads an input into a buffer, and splits the buffer into physical lines.
//!
//! `counted.rs` has the splitter's methods for records that have no separators.

use std::io::{Read, Write};
use std::sync::Arc;

use super::descriptor::Descriptor;
use super::measure::Measure;
use super::mismatch::{has_usual_end, mismatch};
use super::notes::{LineNotes, Overflow};
use super::separator::{SNIFF_BYTES, Separator};
use super::settings::{LineEnds, Lines, Sniffed};
use crate::blocks::Record;
use crate::error::{Error, Result};
use crate::file::{SharedFile, Spool};
use crate::format::Lookahead;
use crate::job::Action;
use crate::layout::LINE_LIMIT;
use crate::problem::show::Escaped;
use crate::vector::{append_set_bits, lanes, matching};

/// Spare capacity in a buffer, so that the padding that kernels need does not move it.
const SLACK: usize = 256;
/// Spare capacity in a new buffer, for the bytes that are carried over from the last one.
const CARRY_OVER_BYTES: usize = 8 << 10;
/// The most bytes that a character has in any encoding.
const LONGEST_CHAR: usize = 4;
/// How many vectors of 64 bytes are searched in bulk at a time.
/// It bounds the work that is wasted when a long line or a full block ends the run of lines early.
const BULK_VECTORS: usize = 256;

pub(super) struct LineSplitter {
    pub name: Arc<str>,
    /// The job's settings, with the encoding that the input's BOM names.
    pub lines: Lines,
    /// The buffer, which becomes the bytes of the next block.
    pub bytes: Vec<u8>,
    /// The notes on the lines that have been split off and are not yet in a block.
    pub notes: LineNotes,
    pub bom: Vec<u8>,
    pub separator: Separator,
    /// The first separator in the file. A last line that has none is given this one.
    first_separator: Option<Vec<u8>>,
    /// Where in the buffer the next line starts.
    pub at: usize,
    /// How many lines have been split off.
    pub line_count: u64,
    /// Where in the file the next descriptor starts.
    pub descriptor_offset: u64,
    /// The kind of descriptor that the input's start fits. A message suggests it if the job's kind fails.
    pub fitting_descriptor: Option<Descriptor>,
    /// How many bytes are read at a time.
    read_size: usize,
    /// Whether the input's last byte has been read.
    pub ended: bool,
    lookahead: Lookahead,
}

impl LineSplitter {
    /// Finds the input's encoding and separator. `lookahead` must have looked at more than [`SNIFF_BYTES`].
    pub(super) fn open(
        name: Arc<str>,
        mut lines: Lines,
        read_size: usize,
        mut lookahead: Lookahead,
    ) -> Result<LineSplitter> {
        // A part of a file goes by the start of the whole file.
        let whole = lines.whole.take();
        let file_head = whole.as_ref().map_or(lookahead.head(), |whole| &whole.head);
        let Sniffed { bom_len, separator } = lines.adapt_to(file_head);
        let file_head = &file_head[bom_len..];
        if let Some(why) = mismatch(&lines, &separator, file_head) {
            return Err(Error::stopped(format!("{}: {why}", Escaped(&name))));
        }
        let first_separator = whole.as_ref().and_then(|_| separator.find(file_head));
        let first_separator = first_separator.map(|(start, end)| file_head[start..end].to_vec());

        let bom = lookahead.head().get(..bom_len).unwrap_or_default().to_vec();
        lookahead.skip(bom.len());
        let is_whole_input = lookahead.head().len() <= SNIFF_BYTES;
        let fitting_descriptor = match lines.ends {
            LineEnds::Described(_) => Descriptor::fitting(lookahead.head(), is_whole_input),
            _ => None,
        };
        Ok(LineSplitter {
            name,
            descriptor_offset: lines.first_offset,
            fitting_descriptor,
            lines,
            bom,
            bytes: Vec::new(),
            notes: LineNotes::default(),
            separator,
            first_separator,
            at: 0,
            line_count: 0,
            read_size,
            ended: false,
            lookahead,
        })
    }

    pub(super) fn is_done(&self) -> bool {
        self.ended && self.at == self.bytes.len()
    }

    /// Hands over the buffer, and goes on with a new one that holds the `kept` lines and all that is not split yet.
    pub(super) fn take_bytes<'a>(&mut self, kept: impl Iterator<Item = &'a mut Record>) -> Vec<u8> {
        let mut next = Vec::with_capacity(if self.ended { 0 } else { self.read_size + CARRY_OVER_BYTES });
        kept.for_each(|record| record.move_to(&self.bytes, &mut next));
        let unsplit = std::mem::replace(&mut self.at, next.len());
        next.extend_from_slice(&self.bytes[unsplit..]);
        self.bytes.truncate(unsplit);
        std::mem::replace(&mut self.bytes, next)
    }

    /// Hands over the notes on the lines whose numbers are less than `line`.
    pub(super) fn take_notes_before(&mut self, line: u64) -> LineNotes {
        let LineNotes { overflows, offsets } = &mut self.notes;
        let offset_count = offsets.partition_point(|known| known.line < line);
        LineNotes {
            overflows: overflows.extract_if(.., |overflow| overflow.line < line).collect(),
            offsets: offsets.drain(..offset_count).collect(),
        }
    }

    /// The next line in the buffer. Without one, the caller must `fill` unless the input is done.
    #[inline]
    pub(super) fn next_line(&mut self) -> Result<Option<Record>> {
        match self.lines.ends {
            LineEnds::Length(length) => return self.counted_line(length as usize),
            LineEnds::Described(kind) => return self.described_line(kind),
            LineEnds::Usual | LineEnds::Exactly(_) => {}
        }
        let start = self.at;
        Ok(match self.separator.find(&self.bytes[start..]) {
            Some((end, next)) => Some(self.split_off_line(start, start + end, start + next)),
            None if self.ended => self.last_line(start)?,
            None => None,
        })
    }

    /// Appends the lines that [`LineSplitter::next_line`] would give, but faster, until `lines` has `most`.
    /// It may stop at any line, and leaves the unusual ones to that method.
    pub(super) fn lines_in_bulk(&mut self, lines: &mut Vec<Record>, most: usize) {
        let room = most.saturating_sub(lines.len());
        match self.lines.ends {
            LineEnds::Length(length) => self.counted_in_bulk(length as usize, lines, room),
            LineEnds::Described(kind) => lines.extend((0..room).map_while(|_| self.sound_described_line(kind))),
            // The first line is left to `next_line`, which notes its separator.
            LineEnds::Usual if self.line_count > 0 => self.separated_in_bulk(lines, room),
            LineEnds::Usual | LineEnds::Exactly(_) => {}
        }
    }

    /// Finds line ends 64 bytes at a time. It stops at a line that may be long, and before the buffer's last few bytes.
    #[inline]
    fn separated_in_bulk(&mut self, lines: &mut Vec<Record>, room: usize) {
        let Separator::Newline { lf, nl, cr } = self.separator else { return };
        let bytes = &self.bytes[..];
        let longest = self.lines.max_length;
        let chunks = bytes[self.at..].as_chunks::<64>().0.iter().take(BULK_VECTORS);
        let line_ends = match lf == nl {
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
        append_set_bits::<2>(&line_ends, self.at as u32 + 1, &mut starts);
        let count = starts.windows(2).take(room).take_while(|line| line[1] - line[0] - 1 <= longest).count();
        lines.extend(starts.iter().zip(&starts[1..=count]).zip(0..count as u64).map(|((&start, &next), line)| {
            let has_cr = (next - 1 > start) & (bytes[next.saturating_sub(2) as usize] == cr);
            let end = next - 1 - u32::from(has_cr);
            Record { start, end, next, line: self.line_count + 1 + line, ..Record::default() }
        }));
        self.at = starts[count] as usize;
        self.line_count += count as u64;
    }

    /// Splits off the line whose content is `start..end` and whose separator is `end..next`.
    #[inline]
    fn split_off_line(&mut self, start: usize, end: usize, next: usize) -> Record {
        self.first_separator.get_or_insert_with(|| self.bytes[end..next].to_vec());
        self.at = next;
        self.line_count += 1;
        let too_many = self.lines.max_length as usize + 1;
        let long = self.lines.measure.offset(&self.bytes[start..end], too_many).is_some();
        Record {
            start: start as u32,
            end: end as u32,
            next: next as u32,
            long,
            line: self.line_count,
            ..Record::default()
        }
    }

    /// What follows the input's last separator, unless that is nothing or only Ctrl-Z.
    #[cold]
    fn last_line(&mut self, start: usize) -> Result<Option<Record>> {
        let end = start + without_ctrl_z(self.lines.measure, &self.bytes[start..]).len();
        self.bytes.truncate(end);
        if start == end {
            return Ok(None);
        }
        self.split_off_unended(start).map(Some)
    }

    /// Splits off the input's last line, and appends the separator that it lacks.
    fn split_off_unended(&mut self, start: usize) -> Result<Record> {
        self.check_separator_is_used(start)?;
        let end = self.bytes.len();
        self.bytes.extend(self.first_separator.clone().unwrap_or_else(|| self.separator.plain()));
        Ok(Record { unended: true, ..self.split_off_line(start, end, self.bytes.len()) })
    }

    /// Refuses an input whose first line, at `start`, holds a usual line end and has not met the stated separator.
    fn check_separator_is_used(&self, start: usize) -> Result<()> {
        let is_unseen = matches!(self.lines.ends, LineEnds::Exactly(_)) && self.first_separator.is_none();
        let line = &self.bytes[start..];
        // Only `max_line_length` is searched: how much more is in memory depends on the size of a block.
        let held = self.lines.measure.offset_or_end(line, self.lines.max_length as usize);
        if !is_unseen || !has_usual_end(&self.lines, &line[..held]) {
            return Ok(());
        }
        let why = "it has line ends, but not the one that `line_separator` states";
        Err(Error::stopped(format!("{}: {why}; leave that key out to take the usual ones", Escaped(&self.name))))
    }

    /// Reads more. Where the line so far is already too long to hold, that line is read to its end and returned.
    pub(super) fn fill(&mut self, input: &mut dyn Read) -> Result<Option<Record>> {
        if let Some(held_end) = self.end_of_held_part() {
            return self.spill_long_line(held_end, input).map(Some);
        }
        // For a line that is longer than one read, the buffer doubles, so that the line is not searched again and
        // again.
        let more = self.read_size.max(self.bytes.len() - self.at);
        self.bytes.reserve(more + SLACK);
        self.ended =
            self.lookahead.take(input, &mut self.bytes, more).map_err(|error| Error::reading(&self.name, error))?;
        Ok(None)
    }

    /// If the unfinished line in the buffer is already long: where the part of it that stays in memory ends.
    fn end_of_held_part(&self) -> Option<usize> {
        if self.lines.ends.is_counted() {
            return None;
        }
        let measure = self.lines.measure;
        let partial = &self.bytes[self.at..];
        // The last bytes may turn out to be a separator, or a character that is cut short.
        let content = &partial[..partial.len().saturating_sub(self.separator.longest() + LONGEST_CHAR)];
        let at_end = false;
        let held = measure.prefix(content, self.lines.max_length as usize + 1, at_end)?;
        // The part ends with a whole character, because the search for the separator goes on from there.
        Some(self.at + measure.whole_chars_len(&partial[..held + LONGEST_CHAR - 1]))
    }

    /// Reads a long line to its end. What follows the offset `held` goes to a temporary file, if it may be needed.
    #[cold]
    fn spill_long_line(&mut self, held: usize, input: &mut dyn Read) -> Result<Record> {
        let start = self.at;
        let measure = self.lines.measure;
        let mut file = self.lines.keep_long.then(Spool::default);
        let mut spill =
            |bytes: &[u8]| file.as_mut().map_or(Ok(()), |file| file.write_all(bytes)).map_err(Error::spooling);
        let mut rest = self.bytes.split_off(held);
        let mut spilled = 0;
        let mut record = loop {
            if let Some((end, next)) = self.separator.find(&rest) {
                spill(&rest[..end])?;
                self.bytes.extend_from_slice(&rest[end..]);
                break self.split_off_line(start, held, held + next - end);
            }
            if self.ended {
                spill(without_ctrl_z(measure, &rest))?;
                break self.split_off_unended(start)?;
            }
            let content = &rest[..rest.len().saturating_sub(self.separator.longest())];
            let spillable = measure.whole_chars_len(content);
            spill(&rest[..spillable])?;
            rest.drain(..spillable);
            spilled += spillable;
            if self.lines.on_long == Action::Stop && spilled > LINE_LIMIT as usize {
                self.check_separator_is_used(start)?;
                return Err(self.too_long(self.line_count + 1, "and too long to copy to the reject file"));
            }
            self.ended = self
                .lookahead
                .take(input, &mut rest, self.read_size)
                .map_err(|error| Error::reading(&self.name, error))?;
        };
        record.long = true;
        self.notes.overflows.extend(file.map(|file| Overflow { line: record.line, file: SharedFile::new(file) }));
        Ok(record)
    }

    pub(super) fn too_long(&self, line: u64, detail: &str) -> Error {
        Error::stopped(format!(
            "{}, line {line}: the line is longer than `max_line_length`, {}, {detail}; check `line_separator` or, \
             if the file has no line ends, set `record_length`",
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
