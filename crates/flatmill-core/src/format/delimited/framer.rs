//! Turns the blocks of physical lines into header lines, rows and footer lines.

use std::io::Read;
use std::sync::Arc;

use super::join::RowJoiner;
use super::marks::State;
use super::repeated::Headings;
use super::{Columns, Delimited, Marks, dialect};
use crate::blocks::{Block, BlockSize, HELD_LIMIT, Origin, Record, Role};
use crate::error::{Error, Result};
use crate::format::Framer;
use crate::format::lines::{LineFramer, Lines, Measure, Uncut};
use crate::problem::show::Escaped;

pub(super) struct RowFramer {
    job: Arc<Delimited>,
    lines: LineFramer,
    /// Known once the first lines are seen.
    found: Option<(Arc<Origin>, RowJoiner)>,
    /// The lines that were read ahead, or the start of an open row.
    held: Option<Block>,
    /// What follows `held`, if that is not more lines.
    after: Option<Result<Option<Block>>>,
}

impl RowFramer {
    pub(super) fn new(job: Arc<Delimited>, name: Arc<str>, size: BlockSize) -> RowFramer {
        // Any line may be part of a row, and any part of a line may open a quote.
        let lines = Lines { keep_blank: true, keep_long: true, ..job.lines.clone() };
        RowFramer {
            job,
            lines: LineFramer::new(name, lines, size, Arc::new(Uncut)),
            found: None,
            held: None,
            after: None,
        }
    }

    /// Adds the next lines to those held, if there are any before the footer.
    fn pull(&mut self, input: &mut dyn Read) -> bool {
        match self.after.take().unwrap_or_else(|| self.lines.next(input)) {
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

    /// Finds the input's dialect, and gives the lines that stand above its records.
    fn open(&mut self, input: &mut dyn Read) -> Result<Option<Block>> {
        if !self.pull(input) {
            return self.after.take().expect("nothing was pulled");
        }
        let (job, origin) = (self.job.clone(), self.held.as_ref().expect("just pulled").origin.clone());
        let found = dialect::find(&job, &mut Ahead { framer: self, input, origin: &origin });
        let found = match (found, self.after.take()) {
            (Err(_), Some(Err(failure))) => return Err(failure),
            (found, after) => {
                self.after = after;
                found.map_err(|(line, why)| Error::stopped(format!("{}, line {line}: {why}", Escaped(&origin.name))))?
            }
        };
        let measure = Measure { encoding: origin.encoding, ..job.lines.measure };
        let headings = Headings::new(&job, &found.marks, &found.top_row, origin.encoding);
        let joiner = RowJoiner::new(Lines { measure, ..job.lines.clone() }, found.marks.clone(), headings);
        let names = found.headings.iter().flat_map(|heading| heading.bytes().chain([0xFF]));
        let dialect = origin.dialect.iter().copied().chain(found.marks.delimiter.bytes()).chain(names).collect();
        let columns =
            Columns { job, measure, marks: found.marks, layouts: found.layouts, heading_lines: found.heading_lines };
        let origin = Arc::new(Origin { dialect, handler: Arc::new(columns), ..Origin::clone(&origin) });

        let mut above = Block { origin: origin.clone(), role: Role::Header, ..self.held.take().expect("just pulled") };
        let more = found.above < above.records.len();
        self.held = Some(if more { above.split_off(found.above) } else { Block::new(origin.clone(), Role::Records) });
        self.found = Some((origin, joiner));
        Ok(Some(above))
    }
}

impl Framer for RowFramer {
    fn next(&mut self, input: &mut dyn Read) -> Result<Option<Block>> {
        loop {
            let Some((_, joiner)) = &self.found else { return self.open(input) };
            let has_lines = self.held.is_some() && !joiner.is_open();
            let has_lines = has_lines || self.pull(input);
            let (origin, joiner) = self.found.as_mut().expect("just seen");
            if !has_lines {
                let end = self.after.take().expect("nothing was pulled")?;
                self.held.take().map_or(Ok(()), |held| joiner.finish(&held))?;
                return Ok(end.map(|footer| Block { origin: origin.clone(), ..footer }));
            }
            let lines = self.held.take().expect("there are lines");
            let mut block = Block { origin: origin.clone(), role: Role::Records, ..lines };
            match joiner.join(&mut block) {
                Err(failure) => self.after = Some(Err(failure)),
                Ok(()) if !joiner.is_open() => {}
                Ok(()) if block.records.len() == 1 && block.records[0].start == 0 => {
                    self.held = Some(block);
                    continue;
                }
                Ok(()) => self.held = Some(block.split_off(block.records.len() - 1)),
            }
            return Ok(Some(block));
        }
    }
}

/// An input's first lines, which are read as they are asked for.
pub(super) struct Ahead<'a> {
    framer: &'a mut RowFramer,
    input: &'a mut dyn Read,
    pub origin: &'a Origin,
}

impl Ahead<'_> {
    /// The line at a place from 0, and its text.
    pub(super) fn line(&mut self, index: usize) -> Option<(Record, String)> {
        loop {
            let held = self.framer.held.as_ref()?;
            if let Some(line) = held.records.get(index) {
                return Some((*line, held.text(line)));
            }
            if held.bytes.len() + held.records.len() * size_of::<Record>() > HELD_LIMIT {
                let name = Escaped(&self.origin.name);
                let why = format!("{name}: the lines above the first row pass the limit of 256 MiB");
                self.framer.after = Some(Err(Error::stopped(why)));
            }
            if !self.framer.pull(self.input) {
                return None;
            }
        }
    }

    /// The text of the row that starts at a place, and the place after it. `None` if it is too long or never ends.
    pub(super) fn row(&mut self, first: usize, marks: &Marks) -> Option<(String, usize)> {
        let (mut state, mut length, limit) = (State::Start, 0, self.framer.job.lines.max_length as usize);
        for index in first.. {
            let (line, text) = self.line(index).filter(|(line, _)| !line.long && length <= limit)?;
            length += text.chars().count() + 1;
            let Some(next) = marks.state_after(state, text.as_bytes()).past_line_end() else {
                let held = self.framer.held.as_ref()?;
                return Some((held.text(&Record { start: held.records[first].start, ..line }), index + 1));
            };
            state = next;
        }
        None
    }
}
