//! Fills blocks with whole sections.

use std::io::Read;
use std::sync::Arc;

use super::Edi;
use super::opening::Halt;
use super::scan::{Cursor, Scanner};
use super::section::{EdiNotes, EdiSection};
use crate::blocks::{Block, BlockSize, HELD_LIMIT, Origin, Record, Role};
use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::format::{Framer, Lookahead};
use crate::job::Action;
use crate::problem::show::Escaped;

pub(super) struct SegmentFramer {
    job: Arc<Edi>,
    name: Arc<str>,
    size: BlockSize,
    /// Known once the first bytes are seen.
    started: Option<(Lookahead, Scanner, Arc<Origin>)>,
    /// What is read and in no block yet, and its line.
    rest: Vec<u8>,
    line: u64,
    at_end: bool,
    /// What follows the last block.
    end: Option<Result<()>>,
}

impl SegmentFramer {
    pub(super) fn new(job: Arc<Edi>, name: Arc<str>, size: BlockSize) -> SegmentFramer {
        SegmentFramer { job, name, size, started: None, rest: Vec::new(), line: 1, at_end: false, end: None }
    }

    fn start(&self, input: &mut dyn Read) -> (Lookahead, Scanner, Arc<Origin>) {
        let mut lookahead = Lookahead::open(input, 3);
        let (encoding, len) = self.job.encoding.unwrap_or(Encoding::UTF_8).with_bom(lookahead.head());
        let (bom, stated) = (lookahead.head()[..len].to_vec(), self.job.encoding.is_some() || len > 0);
        lookahead.skip(len);
        // Behind a BOM, no UNB could give its own encoding.
        let fixes = stated && self.job.standard == super::Standard::Edifact;
        let dialect = encoding.name().bytes().chain([u8::from(fixes)]).collect();
        let (name, handler) = (self.name.clone(), Arc::new(super::cut::Segments(self.job.clone())));
        let origin = Origin { name, encoding, recoded_from: None, bom, dialect, handler };
        (lookahead, Scanner::new(self.job.clone(), encoding, stated), Arc::new(origin))
    }

    /// Adds sections to a block until it is full, and says whether the input has ended.
    fn fill(
        &mut self,
        input: &mut dyn Read,
        records: &mut Vec<Record>,
        sections: &mut Vec<EdiSection>,
    ) -> Result<bool> {
        let (lookahead, scanner, _) = self.started.as_mut().expect("the input is started");
        let name = Escaped(&self.name);
        let stop = |line: u64, why: &str| Error::stopped(format!("{name}, line {line}: {why}"));
        let limit = if self.job.on_long == Action::Stop { self.job.max_length } else { usize::MAX };
        let mut count = self.size.bytes.saturating_sub(self.rest.len());
        loop {
            if !self.at_end && count > 0 {
                self.rest.reserve(count);
                self.at_end =
                    lookahead.take(input, &mut self.rest, count).map_err(|cause| Error::reading(&name, cause))?;
            }
            loop {
                let (at, count_before) = (sections.last().map_or(0, |section| section.bytes.end), records.len());
                if count_before >= self.size.records || at >= self.size.bytes {
                    return Ok(false);
                }
                let (bytes, at_end, line) = (&self.rest[..], self.at_end, self.line);
                let mut cursor = Cursor { bytes, at_end, at, line, segment_line: line, limit };
                match scanner.section(&mut cursor, records).inspect_err(|_| records.truncate(count_before)) {
                    Ok(section) => sections.push(section),
                    Err(Halt::Wrong(why)) => return Err(stop(cursor.segment_line, &why)),
                    Err(Halt::More) if at_end => {
                        return scanner
                            .unfinished(&bytes[at..])
                            .map_or(Ok(true), |why| Err(stop(cursor.segment_line, &why)));
                    }
                    Err(Halt::More) if at > 0 => return Ok(false),
                    Err(Halt::More) => break,
                }
                self.line = cursor.line;
            }
            // The section is scanned anew, so doubling keeps the time linear.
            count = self.rest.len().max(1).min(HELD_LIMIT.saturating_sub(self.rest.len()));
            if count == 0 {
                return Err(stop(self.line, "the message or segment that starts here passes the limit of 256 MiB"));
            }
        }
    }
}

impl Framer for SegmentFramer {
    fn next(&mut self, input: &mut dyn Read) -> Result<Option<Block>> {
        if let Some(end) = &mut self.end {
            return std::mem::replace(end, Ok(())).map(|()| None);
        }
        if self.started.is_none() {
            self.started = Some(self.start(input));
        }
        let mut block = Block::new(self.started.as_ref().expect("just started").2.clone(), Role::Records);
        let mut sections = Vec::new();
        match self.fill(input, &mut block.records, &mut sections) {
            Ok(false) => {}
            Ok(true) => self.end = Some(Ok(())),
            Err(failure) => self.end = Some(Err(failure)),
        }
        let rest = self.rest.split_off(sections.last().map_or(0, |section| section.bytes.end));
        block.bytes = std::mem::replace(&mut self.rest, rest);
        block.notes = Some(Box::new(EdiNotes(sections)));
        Ok(Some(block))
    }

    fn judge_end(&self, taken: &[bool]) -> Result<Option<String>> {
        let any_took = |types: &[usize]| types.iter().any(|&record_type| taken[record_type]);
        let instead = self.started.as_ref().and_then(|(_, scanner, _)| scanner.census.instead(&self.job));
        match instead {
            _ if any_took(&self.job.needed) => Ok(None),
            Some(words) if !any_took(&self.job.of_messages) && !self.job.resubmit => {
                Err(Error::stopped(format!("{}: {words}", Escaped(&self.name))))
            }
            warning => Ok(warning),
        }
    }
}
