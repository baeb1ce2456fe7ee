//! Holds the physical lines that have been read and not yet handed on as rows.

use std::io::Read;

use super::syntax::{CellState, RowSyntax};
use crate::blocks::{Block, HELD_LIMIT, Origin, Record, Role};
use crate::error::{Error, Result};
use crate::format::Framer;
use crate::format::lines::LineFramer;
use crate::problem::show::Escaped;

pub(super) struct LineBuffer {
    framer: LineFramer,
    /// The lines that were read ahead, or the start of an unfinished row.
    pub held: Option<Block>,
    /// What follows `held`, if that is not more lines: the footer, the input's end or a failure.
    pub after: Option<Result<Option<Block>>>,
}

impl LineBuffer {
    pub(super) fn new(framer: LineFramer) -> LineBuffer {
        LineBuffer { framer, held: None, after: None }
    }

    /// Adds the next block of lines to `held`, and returns true. If there is none before the footer, it sets `after`.
    pub(super) fn pull(&mut self, input: &mut dyn Read) -> bool {
        match self.after.take().unwrap_or_else(|| self.framer.next(input)) {
            Ok(Some(mut block)) if block.role != Role::Footer => {
                block.bytes.truncate(block.records.last().map_or(0, |line| line.next as usize));
                match &mut self.held {
                    Some(held) => held.append(block),
                    None => self.held = Some(block),
                }
            }
            end => self.after = Some(end),
        }
        self.after.is_none()
    }
}

/// An input's first lines, which are read as they are asked for. Their indexes count from 0.
pub(super) struct FirstLines<'a> {
    pub buffer: &'a mut LineBuffer,
    pub input: &'a mut dyn Read,
    pub origin: &'a Origin,
    pub max_length: usize,
}

pub(super) struct DecodedLine {
    pub record: Record,
    pub text: String,
}

pub(super) struct DecodedRow {
    pub text: String,
    /// The index of the line after it.
    pub next_line: usize,
}

impl FirstLines<'_> {
    pub(super) fn line(&mut self, index: usize) -> Option<DecodedLine> {
        loop {
            let held = self.buffer.held.as_ref()?;
            if let Some(line) = held.records.get(index) {
                return Some(DecodedLine { record: *line, text: held.text(line) });
            }
            if held.bytes.len() + held.records.len() * size_of::<Record>() > HELD_LIMIT {
                let name = Escaped(&self.origin.name);
                let why = format!("{name}: the lines above the first row pass the limit of 256 MiB");
                self.buffer.after = Some(Err(Error::stopped(why)));
            }
            if !self.buffer.pull(self.input) {
                return None;
            }
        }
    }

    /// The row that starts in the line `first`. `None` if it is too long or never ends.
    pub(super) fn row(&mut self, first: usize, syntax: &RowSyntax) -> Option<DecodedRow> {
        let mut state = CellState::Start;
        let mut length = 0;
        for index in first.. {
            let line = self.line(index)?;
            if line.record.long || length > self.max_length {
                return None;
            }
            length += line.text.chars().count() + 1;
            let Some(next) = syntax.state_after(state, line.text.as_bytes()).past_line_end() else {
                let held = self.buffer.held.as_ref()?;
                let row = Record { start: held.records[first].start, ..line.record };
                return Some(DecodedRow { text: held.text(&row), next_line: index + 1 });
            };
            state = next;
        }
        None
    }
}

/// Why an input's first lines do not fit the job.
pub(super) struct StartMismatch {
    pub line_index: usize,
    pub why: String,
}

impl StartMismatch {
    pub(super) fn into_error(self, origin: &Origin) -> Error {
        Error::stopped(format!("{}, line {}: {}", Escaped(&origin.name), self.line_index + 1, self.why))
    }
}
