//! Fills blocks with whole sections.

use std::io::Read;
use std::sync::Arc;

use super::cursor::Cursor;
use super::envelope::Standard;
use super::failure::ScanFailure;
use super::handler::SegmentHandler;
use super::new_elements::ElementWatch;
use super::opening::InputEncoding;
use super::scan::Scanner;
use super::section::{EdiNotes, EdiSection};
use super::settings::Edi;
use crate::blocks::{Block, BlockSize, HELD_LIMIT, Origin, Record, Role};
use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::format::{Framer, Lookahead};
use crate::job::Action;
use crate::problem::show::Escaped;

/// The length of the longest BOM, which is that of UTF-8.
const BOM_LIMIT: usize = 3;

pub(super) struct SegmentFramer {
    edi: Arc<Edi>,
    name: Arc<str>,
    size: BlockSize,
    started: Option<StartedInput>,
    watch: Option<ElementWatch>,
    /// The bytes that are read and in no block yet.
    pending: Vec<u8>,
    /// The line at which the next section starts.
    line: u64,
    /// Whether the input has been read to its end.
    at_end: bool,
    /// How the input ended. This is set as the last block is made, and given out at the call after that.
    outcome: Option<Result<()>>,
}

/// What can be set up only once an input's first bytes have been seen.
struct StartedInput {
    lookahead: Lookahead,
    scanner: Scanner,
    origin: Arc<Origin>,
}

/// Why no further section was added to a block.
enum BlockEnd {
    Full,
    EndOfInput,
}

impl SegmentFramer {
    pub(super) fn new(edi: Arc<Edi>, name: Arc<str>, size: BlockSize) -> SegmentFramer {
        let watch = ElementWatch::new(&edi);
        SegmentFramer {
            edi,
            name,
            size,
            started: None,
            watch,
            pending: Vec::new(),
            line: 1,
            at_end: false,
            outcome: None,
        }
    }

    fn start(&self, input: &mut dyn Read) -> StartedInput {
        let mut lookahead = Lookahead::open(input, BOM_LIMIT);
        let (encoding, bom_length) = self.edi.encoding.unwrap_or(Encoding::UTF_8).with_bom(lookahead.head());
        let bom = lookahead.head()[..bom_length].to_vec();
        lookahead.skip(bom_length);
        let is_stated = self.edi.encoding.is_some() || bom_length > 0;
        // A BOM overrules the encoding that any later UNB names. So the rejects of an input that has one cannot share a
        // file with those of an input whose UNBs decide, and the two must differ in their dialects.
        let overrules_unb = is_stated && self.edi.standard == Standard::Edifact;
        let origin = Origin {
            name: self.name.clone(),
            encoding,
            recoded_from: None,
            bom,
            dialect: encoding.name().bytes().chain([u8::from(overrules_unb)]).collect(),
            handler: Arc::new(SegmentHandler { edi: self.edi.clone() }),
        };
        let scanner = Scanner::new(self.edi.clone(), InputEncoding { encoding, is_stated });
        StartedInput { lookahead, scanner, origin: Arc::new(origin) }
    }

    /// Reads and scans the sections of one block.
    fn fill(
        &mut self,
        input: &mut dyn Read,
        records: &mut Vec<Record>,
        sections: &mut Vec<EdiSection>,
    ) -> Result<BlockEnd> {
        let mut wanted_bytes = self.size.bytes.saturating_sub(self.pending.len());
        loop {
            self.read_more(input, wanted_bytes)?;
            if let Some(end) = self.scan_pending(records, sections)? {
                return Ok(end);
            }
            // The section will be scanned again from its start. Doubling the bytes keeps the total time linear.
            wanted_bytes = self.pending.len().max(1).min(HELD_LIMIT.saturating_sub(self.pending.len()));
            if wanted_bytes == 0 {
                let why = "the message or segment that starts here passes the limit of 256 MiB";
                return Err(stop_at(&self.name, self.line, why));
            }
        }
    }

    fn read_more(&mut self, input: &mut dyn Read, count: usize) -> Result<()> {
        if !self.at_end && count > 0 {
            let lookahead = &mut self.started.as_mut().expect("the input is started").lookahead;
            self.pending.reserve(count);
            let taken = lookahead.take(input, &mut self.pending, count);
            self.at_end = taken.map_err(|cause| Error::reading(Escaped(&self.name), cause))?;
        }
        Ok(())
    }

    /// Scans the sections in the pending bytes. `None` says that those do not hold even one whole section yet.
    fn scan_pending(&mut self, records: &mut Vec<Record>, sections: &mut Vec<EdiSection>) -> Result<Option<BlockEnd>> {
        let scanner = &mut self.started.as_mut().expect("the input is started").scanner;
        let max_length = if self.edi.on_long == Action::Stop { self.edi.max_length } else { usize::MAX };
        let bytes = &self.pending[..];
        loop {
            let at = end_of(sections);
            let records_before = records.len();
            if records_before >= self.size.records || at >= self.size.bytes {
                return Ok(Some(BlockEnd::Full));
            }
            let line = self.line;
            let mut cursor = Cursor { bytes, at_end: self.at_end, at, line, segment_line: line, max_length };
            match scanner.next_section(&mut cursor, records) {
                Ok(section) => {
                    sections.push(section);
                    self.line = cursor.line;
                }
                Err(failure) => {
                    records.truncate(records_before);
                    let stop = |why: &str| Err(stop_at(&self.name, cursor.segment_line, why));
                    return match failure {
                        ScanFailure::Malformed(why) => stop(&why),
                        ScanFailure::NeedsMoreInput if self.at_end => match scanner.check_end(&bytes[at..]) {
                            Some(why) => stop(&why),
                            None => Ok(Some(BlockEnd::EndOfInput)),
                        },
                        // The unfinished section will start the next block.
                        ScanFailure::NeedsMoreInput if at > 0 => Ok(Some(BlockEnd::Full)),
                        ScanFailure::NeedsMoreInput => Ok(None),
                    };
                }
            }
        }
    }
}

/// Takes the section that holds a segment out of a block, with all behind it.
fn cut_off_from(block: &mut Block, segment: &Record) {
    let sections = &mut block.notes_mut::<EdiNotes>().expect("the block has its notes").sections;
    sections.retain(|section| section.bytes.end <= segment.start as usize);
    let end = end_of(sections);
    block.records.retain(|record| (record.start as usize) < end);
    block.bytes.truncate(end);
}

/// The offset behind the last section.
fn end_of(sections: &[EdiSection]) -> usize {
    sections.last().map_or(0, |section| section.bytes.end)
}

fn stop_at(name: &str, line: u64, why: &str) -> Error {
    Error::stopped(format!("{}, line {line}: {why}", Escaped(name)))
}

impl Framer for SegmentFramer {
    fn next(&mut self, input: &mut dyn Read) -> Result<Option<Block>> {
        if let Some(outcome) = &mut self.outcome {
            return std::mem::replace(outcome, Ok(())).map(|()| None);
        }
        if self.started.is_none() {
            self.started = Some(self.start(input));
        }
        let origin = self.started.as_ref().expect("the input is started").origin.clone();
        let mut block = Block::new(origin, Role::Records);
        let mut sections = Vec::new();
        match self.fill(input, &mut block.records, &mut sections) {
            Ok(BlockEnd::Full) => {}
            Ok(BlockEnd::EndOfInput) => self.outcome = Some(Ok(())),
            Err(error) => self.outcome = Some(Err(error)),
        }
        let rest = self.pending.split_off(end_of(&sections));
        block.bytes = std::mem::replace(&mut self.pending, rest);
        block.notes = Some(Box::new(EdiNotes { sections }));
        if let Some((segment, why)) = self.watch.as_mut().and_then(|watch| watch.first_new(&mut block)) {
            cut_off_from(&mut block, &segment);
            self.outcome = Some(Err(stop_at(&self.name, segment.line, &why)));
        }
        Ok(Some(block))
    }

    /// An input that holds only other things than the job reads stops the run. It gives only a warning if the job
    /// still has a row for each message, or if it is a reject file.
    fn judge_end(&self, taken: &[bool]) -> Result<Option<String>> {
        let any_took = |types: &[usize]| types.iter().any(|&record_type| taken[record_type]);
        if any_took(&self.edi.needed_types) {
            return Ok(None);
        }
        match self.started.as_ref().and_then(|started| started.scanner.inventory.describe_mismatch(&self.edi)) {
            Some(mismatch) if !any_took(&self.edi.message_row_types) && !self.edi.is_reject_file => {
                Err(Error::stopped(format!("{}: {mismatch}", Escaped(&self.name))))
            }
            warning => Ok(warning),
        }
    }
}
