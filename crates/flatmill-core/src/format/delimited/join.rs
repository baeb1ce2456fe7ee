//! Joins the physical lines of each row, and leaves out blank rows and repeated heading rows.

use std::fs::File;
use std::io::{self, Read, Seek};

use memchr::memmem;

use super::marks::{Marks, State, legible};
use super::repeated::{Headings, Repeated};
use super::scan::scan;
use crate::blocks::{Block, Record};
use crate::error::{Error, Result};
use crate::format::lines::{LineNotes, Lines};
use crate::job::Action;
use crate::layout::LINE_LIMIT;
use crate::problem::show::Escaped;
use crate::vector::tuned;

pub(super) struct RowJoiner {
    lines: Lines,
    marks: Marks,
    /// The quote and the escape, encoded.
    openers: Vec<Vec<u8>>,
    /// The bytes that a blank row can hold.
    fillers: [bool; 256],
    /// Empty unless the encoding is one of Unicode's.
    bom: Vec<u8>,
    headings: Option<Headings>,
    /// Whether the summary tells of a repeated heading row already.
    has_warned: bool,
    /// The row that the last line did not end.
    open: Option<Open>,
    decoded: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Open {
    state: State,
    /// Its length so far, in the job's unit.
    length: usize,
}

impl RowJoiner {
    /// `lines` has the encoding in force.
    pub(super) fn new(lines: Lines, marks: Marks, headings: Option<Headings>) -> RowJoiner {
        let encode = |text: &str| lines.measure.encoding.encode(text).unwrap_or_default();
        let openers: Vec<_> =
            marks.quote.iter().chain(&marks.escape).map(|&mark| encode(&char::from(mark).to_string())).collect();
        let mut fillers = [false; 256];
        let all = [openers.concat(), encode(" \0"), encode(&marks.delimiter)].concat();
        all.into_iter().for_each(|byte| fillers[usize::from(byte)] = true);
        let bom = if lines.measure.encoding.is_unicode() { encode("\u{FEFF}") } else { Vec::new() };
        RowJoiner { lines, marks, openers, fillers, bom, headings, has_warned: false, open: None, decoded: Vec::new() }
    }

    /// Whether the last record of the last block is only the start of a row. It must then lead the next block.
    pub(super) fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// Turns a block's lines into rows. After a failure it has the rows before that.
    pub(super) fn join(&mut self, block: &mut Block) -> Result<()> {
        let mut records = std::mem::take(&mut block.records);
        let first = usize::from(self.is_open());
        let mut kept = first;
        let new = &block.bytes[records.get(kept).map_or(block.bytes.len(), |line| line.start as usize)..];
        let is_plain = self.openers.iter().all(|mark| memmem::find(new, mark).is_none());
        let is_utf8 = self.lines.measure.encoding.is_utf8();
        let joined = tuned(
            #[inline(always)]
            || {
                for index in first..records.len() {
                    let mut row = records[index];
                    let has_bom = self.open.is_none() && self.pass_bom(&block.bytes, &mut row);
                    let is_whole = self.open.is_none()
                        && !row.long
                        && (is_plain
                            || (is_utf8 && scan(&self.marks, &block.bytes, row.content(), |_, _| ()).is_some()));
                    if !is_whole {
                        kept -= usize::from(self.is_open());
                        row = self.add(block, records[kept], row)?;
                    }
                    if !self.is_open() && self.is_heading(block, &row, has_bom)? {
                        continue;
                    }
                    if self.is_open() || !self.is_blank(&block.bytes, &row) || self.lines.keep_blank {
                        records[kept] = row;
                        kept += 1;
                    } else if self.lines.keep_skipped {
                        block.skipped.push(row);
                    }
                }
                Ok(())
            },
        );
        records.truncate(kept);
        block.records = records;
        joined
    }

    /// Takes off the BOM of a file that was joined on here, and says whether there was one.
    #[inline(always)]
    fn pass_bom(&self, bytes: &[u8], line: &mut Record) -> bool {
        let Some(first) = self.bom.first() else { return false };
        let start = line.start;
        while bytes.get(line.start as usize) == Some(first) && bytes[line.content()].starts_with(&self.bom) {
            line.start += self.bom.len() as u32;
        }
        line.start > start
    }

    /// Whether a row repeats the heading row. One that gives other columns stops the run.
    #[inline(always)]
    fn is_heading(&mut self, block: &mut Block, row: &Record, has_bom: bool) -> Result<bool> {
        let suspects = |headings: &&Headings| has_bom || headings.may_be(&block.bytes[row.content()]);
        let Some(headings) = self.headings.as_ref().filter(suspects) else { return Ok(false) };
        match headings.compare(&block.text(row), has_bom) {
            None => Ok(false),
            Some(Repeated::Same) => {
                if !std::mem::replace(&mut self.has_warned, true) {
                    block.warnings.push(format!("line {} repeats the heading row; such rows are skipped", row.line));
                }
                Ok(true)
            }
            Some(Repeated::Different) => Err(Error::stopped(format!(
                "{}, line {}: here is another heading row, with other columns than the first; if files were joined, \
                 give each as an input of its own",
                Escaped(&block.origin.name),
                row.line
            ))),
        }
    }

    /// The row that `line` starts or, if one is open, the row `so_far` with that line.
    #[inline(never)]
    fn add(&mut self, block: &mut Block, so_far: Record, line: Record) -> Result<Record> {
        let (open, measure, limit) = (self.open.take(), self.lines.measure, self.lines.max_length as usize);
        let first = if open.is_some() { so_far } else { line };
        let text = legible(measure.encoding, &block.bytes[line.content()], &mut self.decoded);
        let mut state = self.marks.state_after(open.map_or(State::Start, |open| open.state), text);
        let overflows = block.notes_mut::<LineNotes>().map_or(&mut [][..], |notes| &mut notes.overflows);
        if let Some(overflow) = overflows.iter_mut().find(|overflow| overflow.line == line.line) {
            state = self.state_after_overflow(state, &overflow.file).map_err(Error::spooling)?;
            overflow.line = first.line;
        }
        let (next, mut row) = (state.past_line_end(), Record { start: first.start, line: first.line, ..line });
        if open.is_some() || next.is_some() {
            let own = &block.bytes[if next.is_some() { line.with_separator() } else { line.content() }];
            let own =
                if measure.counts_bytes() { own.len() } else { measure.encoding.advance(own, usize::MAX, true).0 };
            let length = open.map_or(0, |open| open.length) + own;
            row.long |= length > limit;
            let most = if self.lines.on_long == Action::Stop { limit } else { LINE_LIMIT as usize };
            if let Some(state) = next.filter(|_| line.long || length > most) {
                return Err(unclosed(block, &row, state, &format!("within `max_line_length`, {limit}")));
            }
            self.open = next.map(|state| Open { state, length });
        }
        Ok(row)
    }

    fn state_after_overflow(&mut self, mut state: State, mut rest: &File) -> io::Result<State> {
        let (encoding, mut bytes) = (self.lines.measure.encoding, Vec::new());
        rest.rewind()?;
        loop {
            let ended = rest.take(64 << 10).read_to_end(&mut bytes)? == 0;
            let whole = encoding.advance(&bytes, usize::MAX, ended).1;
            state = self.marks.state_after(state, legible(encoding, &bytes[..whole], &mut self.decoded));
            bytes.drain(..whole);
            if ended {
                return Ok(state);
            }
        }
    }

    #[inline(always)]
    fn is_blank(&mut self, bytes: &[u8], row: &Record) -> bool {
        let raw = &bytes[row.content()];
        raw.iter().all(|&byte| self.fillers[usize::from(byte)]) && !row.long && {
            let text = legible(self.lines.measure.encoding, raw, &mut self.decoded);
            self.marks.spans(text).all(|span| self.marks.is_vacant(text, span))
        }
    }

    /// Says that the input's records end here. `block` holds the open row, if there is one.
    pub(super) fn finish(&mut self, block: &Block) -> Result<()> {
        let Some(open) = self.open.take() else { return Ok(()) };
        Err(unclosed(block, &block.records[0], open.state, "by the end of the file"))
    }
}

fn unclosed(block: &Block, row: &Record, state: State, when: &str) -> Error {
    let (name, line) = (Escaped(&block.origin.name), row.line);
    Error::stopped(match state {
        State::Quoted => format!(
            "{name}, line {line}: the row has an unclosed quote: it is not closed {when}; if quotes are plain data \
             in this file, set `quote = \"\"`"
        ),
        _ => format!("{name}, line {line}: `escape` stands before a line end, and the row does not end {when}"),
    })
}
