//! Joins the physical lines of each row, and leaves out blank rows and repeated heading rows.

use std::io::{self, Read, Seek};

use memchr::memmem;

use super::byte_set::ByteSet;
use super::repeated::{FirstHeadings, RepeatedHeadings};
use super::scan::scan;
use super::syntax::{CellState, RowSyntax, as_utf8};
use crate::blocks::{Block, Record};
use crate::error::{Error, Result};
use crate::file::SharedFile;
use crate::format::lines::{LineNotes, Lines};
use crate::job::Action;
use crate::layout::LINE_LIMIT;
use crate::problem::show::Escaped;
use crate::vector::tuned;

/// How much of a long line's temporary file is read at a time.
const OVERFLOW_READ_BYTES: u64 = 64 << 10;

pub(super) struct RowAssembler {
    lines: Lines,
    syntax: RowSyntax,
    /// The quote and the escape, encoded. Only these can make a row go on past a line end.
    openers: Vec<Vec<u8>>,
    /// The bytes that a blank row can hold.
    fillers: ByteSet,
    /// The encoding's BOM. It is empty unless the encoding is one of Unicode's.
    bom: Vec<u8>,
    headings: Option<FirstHeadings>,
    /// Whether a repeated heading row has been warned of. Only the first one is.
    has_warned: bool,
    /// The row that the last line did not end.
    unfinished: Option<UnfinishedRow>,
    /// Room for a line that must be decoded.
    decoded: Vec<u8>,
}

#[derive(Clone, Copy)]
struct UnfinishedRow {
    state: CellState,
    /// Its length so far, in the job's unit.
    length: usize,
}

impl RowAssembler {
    /// `lines` has the encoding in force.
    pub(super) fn new(lines: Lines, syntax: RowSyntax, headings: Option<FirstHeadings>) -> RowAssembler {
        let encode = |text: &str| lines.measure.encoding.encode(text).unwrap_or_default();
        let openers: Vec<_> =
            syntax.quote.iter().chain(&syntax.escape).map(|&mark| encode(&char::from(mark).to_string())).collect();
        let fillers = ByteSet::of(&[openers.concat(), encode(" \0"), encode(&syntax.delimiter)].concat());
        let bom = if lines.measure.encoding.is_unicode() { encode("\u{FEFF}") } else { Vec::new() };
        RowAssembler {
            lines,
            syntax,
            openers,
            fillers,
            bom,
            headings,
            has_warned: false,
            unfinished: None,
            decoded: Vec::new(),
        }
    }

    /// Whether the last record of the last block is only the start of a row. The next block must then start with it.
    pub(super) fn has_unfinished_row(&self) -> bool {
        self.unfinished.is_some()
    }

    /// Turns a block's lines into rows. After a failure it has the rows before that.
    pub(super) fn join(&mut self, block: &mut Block) -> Result<()> {
        let mut records = std::mem::take(&mut block.records);
        // The rows are written over the lines: `records[..kept]` are rows, of which the last may be unfinished.
        let first = usize::from(self.has_unfinished_row());
        let mut kept = first;
        let new_bytes = &block.bytes[records.get(kept).map_or(block.bytes.len(), |line| line.start as usize)..];
        let has_no_openers = self.openers.iter().all(|mark| memmem::find(new_bytes, mark).is_none());
        let is_utf8 = self.lines.measure.encoding.is_utf8();
        let joined = tuned(
            #[inline(always)]
            || {
                for index in first..records.len() {
                    let mut row = records[index];
                    let has_bom = self.unfinished.is_none() && self.skip_boms(&block.bytes, &mut row);
                    let is_whole_row = self.unfinished.is_none()
                        && !row.long
                        && (has_no_openers
                            || (is_utf8 && scan(&self.syntax, &block.bytes, row.content(), |_, _| ()).is_some()));
                    if !is_whole_row {
                        kept -= usize::from(self.has_unfinished_row());
                        row = self.add_line(block, records[kept], row)?;
                    }
                    if !self.has_unfinished_row() && self.is_repeated_heading(block, &row, has_bom)? {
                        continue;
                    }
                    if self.has_unfinished_row() || !self.is_blank(&block.bytes, &row) || self.lines.keep_blank {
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

    /// Moves a line's start past any BOMs, which joining files leaves there, and says whether it had one.
    #[inline(always)]
    fn skip_boms(&self, bytes: &[u8], line: &mut Record) -> bool {
        let Some(first) = self.bom.first() else { return false };
        let start = line.start;
        while bytes.get(line.start as usize) == Some(first) && bytes[line.content()].starts_with(&self.bom) {
            line.start += self.bom.len() as u32;
        }
        line.start > start
    }

    /// Whether a row repeats the heading row. A heading row with other columns stops the run.
    #[inline(always)]
    fn is_repeated_heading(&mut self, block: &mut Block, row: &Record, has_bom: bool) -> Result<bool> {
        let may_repeat =
            |headings: &&FirstHeadings| has_bom || headings.may_be_repeated_by(&block.bytes[row.content()]);
        let Some(headings) = self.headings.as_ref().filter(may_repeat) else { return Ok(false) };
        match headings.compare(&block.text(row), has_bom) {
            None => Ok(false),
            Some(RepeatedHeadings::Same) => {
                if !std::mem::replace(&mut self.has_warned, true) {
                    block.warnings.push(format!("line {} repeats the heading row; such rows are skipped", row.line));
                }
                Ok(true)
            }
            Some(RepeatedHeadings::Different) => Err(Error::stopped(format!(
                "{}, line {}: here is another heading row, with other columns than the first; if files were joined, \
                 give each as an input of its own",
                Escaped(&block.origin.name),
                row.line
            ))),
        }
    }

    /// The row that `line` starts or, if one is unfinished, the row `so_far` with that line.
    #[inline(never)]
    fn add_line(&mut self, block: &mut Block, so_far: Record, line: Record) -> Result<Record> {
        let unfinished = self.unfinished.take();
        let measure = self.lines.measure;
        let first = if unfinished.is_some() { so_far } else { line };
        let text = as_utf8(measure.encoding, &block.bytes[line.content()], &mut self.decoded);
        let mut state =
            self.syntax.state_after(unfinished.map_or(CellState::Start, |unfinished| unfinished.state), text);
        let overflows = block.notes_mut::<LineNotes>().map_or(&mut [][..], |notes| &mut notes.overflows);
        if let Some(overflow) = overflows.iter_mut().find(|overflow| overflow.line == line.line) {
            state = self.state_after_overflow(state, &overflow.file).map_err(Error::spooling)?;
            // From here on the record is known by the row's first line.
            overflow.line = first.line;
        }
        let next_state = state.past_line_end();
        let mut row = Record { start: first.start, line: first.line, ..line };
        if unfinished.is_none() && next_state.is_none() {
            return Ok(row);
        }
        // A line end inside the row counts towards its length.
        let added = if next_state.is_some() { line.with_separator() } else { line.content() };
        let length = unfinished.map_or(0, |unfinished| unfinished.length) + measure.length(&block.bytes[added]);
        let limit = self.lines.max_length as usize;
        row.long |= length > limit;
        let most = if self.lines.on_long == Action::Stop { limit } else { LINE_LIMIT as usize };
        if let Some(state) = next_state.filter(|_| line.long || length > most) {
            return Err(unfinished_row_error(block, &row, state, &format!("within `max_line_length`, {limit}")));
        }
        self.unfinished = next_state.map(|state| UnfinishedRow { state, length });
        Ok(row)
    }

    /// Reads on through the rest of a long line, which is in a temporary file.
    fn state_after_overflow(&mut self, mut state: CellState, mut rest: &SharedFile) -> io::Result<CellState> {
        let encoding = self.lines.measure.encoding;
        let mut bytes = Vec::new();
        rest.rewind()?;
        loop {
            let ended = rest.take(OVERFLOW_READ_BYTES).read_to_end(&mut bytes)? == 0;
            let (_, whole) = encoding.advance(&bytes, usize::MAX, ended);
            state = self.syntax.state_after(state, as_utf8(encoding, &bytes[..whole], &mut self.decoded));
            bytes.drain(..whole);
            if ended {
                return Ok(state);
            }
        }
    }

    #[inline(always)]
    fn is_blank(&mut self, bytes: &[u8], row: &Record) -> bool {
        let raw = &bytes[row.content()];
        if !raw.iter().all(|&byte| self.fillers.contains(byte)) || row.long {
            return false;
        }
        let text = as_utf8(self.lines.measure.encoding, raw, &mut self.decoded);
        self.syntax.spans(text).all(|span| self.syntax.is_blank_cell(text, span))
    }

    /// Says that the input's records end here. `block` holds the unfinished row, if there is one.
    pub(super) fn finish(&mut self, block: &Block) -> Result<()> {
        let Some(unfinished) = self.unfinished.take() else { return Ok(()) };
        Err(unfinished_row_error(block, &block.records[0], unfinished.state, "by the end of the file"))
    }
}

fn unfinished_row_error(block: &Block, row: &Record, state: CellState, when: &str) -> Error {
    let name = Escaped(&block.origin.name);
    let line = row.line;
    Error::stopped(match state {
        CellState::Quoted => format!(
            "{name}, line {line}: the row has an unclosed quote: it is not closed {when}; if quotes are plain data \
             in this file, set `quote = \"\"`"
        ),
        _ => format!("{name}, line {line}: `escape` stands before a line end, and the row does not end {when}"),
    })
}
