//! Reads an input into blocks, each of which ends outside any record.

use std::io::Read;
use std::mem::{replace, take};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::collect::{RecordCollector, too_large};
use super::declaration::{self, InputStart};
use super::root::root_is_record;
use super::scan::Scanner;
use super::settings::Xml;
use super::token::ScanStop;
use crate::blocks::{Block, BlockSize, HELD_LIMIT, Notes, Origin, Role};
use crate::error::{Error, Result};
use crate::format::nested::{AsciiInput, Coverage, Filled};
use crate::format::{Framer, Lookahead};
use crate::problem::show::Escaped;

/// How many bytes are read at a time. It is little enough to be scanned while it is in the processor's cache.
const READ_BYTES: usize = 64 << 10;
const CTRL_Z: u8 = 0x1A;

pub(super) enum XmlFramer {
    Unread {
        settings: Arc<Xml>,
        name: Arc<str>,
        size: BlockSize,
    },
    Reading(Box<OpenInput>),
    /// The last block has been given out. If there was a failure, it is still to be reported.
    Done(Option<Error>),
}

impl Framer for XmlFramer {
    fn next(&mut self, input: &mut dyn Read) -> Result<Option<Block>> {
        let mut open = match replace(self, XmlFramer::Done(None)) {
            XmlFramer::Unread { settings, name, size } => Box::new(OpenInput::new(settings, name, size, input)?),
            XmlFramer::Reading(open) => open,
            XmlFramer::Done(failure) => return failure.map_or(Ok(None), Err),
        };
        let mut outcome = open.fill_block(input);
        let mut block = open.take_block();
        if let (Ok(Filled::InputEnded), Some(last)) = (&outcome, &mut block) {
            match open.judge_coverage() {
                Ok(warnings) => last.warnings = warnings,
                Err(stop) => outcome = Err(stop),
            }
        }
        *self = match outcome {
            Ok(Filled::MoreFollows) => XmlFramer::Reading(open),
            Ok(Filled::InputEnded) => XmlFramer::Done(None),
            Err(failure) if block.is_none() => return Err(failure),
            Err(failure) => XmlFramer::Done(Some(failure)),
        };
        Ok(block)
    }
}

/// An input that is being read.
pub(super) struct OpenInput {
    settings: Arc<Xml>,
    name: Arc<str>,
    size: BlockSize,
    ascii_input: AsciiInput,
    /// It depends on the root, so it is made with the first block.
    origin: Option<Arc<Origin>>,
    /// What has been read and is in no block yet.
    bytes: Vec<u8>,
    /// How many of `bytes` come before the first control character that XML forbids. Only those are scanned.
    allowed_len: usize,
    /// Whether `bytes` reach the input's end.
    ended: bool,
    scanner: Scanner,
    collector: RecordCollector,
}

impl OpenInput {
    /// Reads as far as the end of the declaration.
    fn new(settings: Arc<Xml>, name: Arc<str>, size: BlockSize, input: &mut dyn Read) -> Result<OpenInput> {
        let lookahead = Lookahead::open(input, declaration::HEAD_BYTES);
        let InputStart { encoding, declaration_len } =
            declaration::read(settings.encoding, lookahead.head()).map_err(|why| stop_at_line(&name, 1, &why))?;
        let mut ascii_input = AsciiInput::new(name.clone(), lookahead, encoding);
        let mut bytes = Vec::new();
        let ended = ascii_input.take(input, &mut bytes, declaration_len * encoding.unit())?;
        Ok(OpenInput {
            scanner: Scanner::new(bytes.len(), ascii_input.encoding()),
            collector: RecordCollector::new(settings.clone(), ascii_input.encoding(), size, &bytes),
            settings,
            name,
            size,
            ascii_input,
            origin: None,
            allowed_len: bytes.len(),
            bytes,
            ended,
        })
    }

    /// Reads and scans as much as one block holds.
    fn fill_block(&mut self, input: &mut dyn Read) -> Result<Filled> {
        let read_bytes = self.size.bytes.clamp(1, READ_BYTES);
        loop {
            let scanned = self.scanner.run(&self.bytes[..self.allowed_len], &mut self.collector);
            let unscanned = self.bytes.len() - self.scanner.at;
            match scanned {
                // The block is full, but a long tag has made the reading go far ahead. To end the block here would
                // copy all of that to the next one, so it grows instead.
                Ok(()) if unscanned > self.scanner.at + 2 * read_bytes => continue,
                Ok(()) => return Ok(Filled::MoreFollows),
                Err(ScanStop::Refused(invalid)) => return Err(self.stop_at_byte(invalid.at, &invalid.why)),
                Err(ScanStop::NeedsMore) => {}
            }
            self.check_control_character()?;
            if self.ended {
                self.check_complete()?;
                return Ok(Filled::InputEnded);
            }
            if self.collector.open_top_record().is_none() && self.scanner.at >= self.size.bytes {
                let keeps_all_bytes = self.settings.keeps_all_bytes;
                if !keeps_all_bytes && self.collector.records.is_empty() {
                    // Nothing in these bytes is wanted, so they need no block.
                    self.collector.notes.landmarks.clear();
                    self.take_scanned_bytes();
                } else if self.scanner.is_in_root() || !keeps_all_bytes {
                    // A `source` output needs what is before or after the root in one block with the root's tag.
                    return Ok(Filled::MoreFollows);
                }
            }
            self.check_held_size()?;
            // A tag that is cut off is scanned again from its start, so each try reads as much again as there is of it.
            let count = unscanned.min(HELD_LIMIT.saturating_sub(self.bytes.len())).max(read_bytes);
            self.ended = self.ascii_input.take(input, &mut self.bytes, count)?;
            self.allowed_len += allowed_len(&self.bytes[self.allowed_len..]);
        }
    }

    /// Stops the run if the scanner has come to a forbidden character. A Ctrl-Z may be the input's last byte.
    fn check_control_character(&mut self) -> Result<()> {
        match self.bytes[self.allowed_len..] {
            [] | [CTRL_Z] => Ok(()),
            [control, ..] => {
                let why = format!("XML forbids the character U+{control:04X}; a `replace` rule can remove it");
                Err(self.stop_at_byte(self.allowed_len, &why))
            }
        }
    }

    /// Stops the run if one record or tag makes the block too large.
    fn check_held_size(&mut self) -> Result<()> {
        let RecordCollector { records, notes, .. } = &self.collector;
        if self.bytes.len() + size_of_val(&records[..]) + notes.size() <= HELD_LIMIT {
            return Ok(());
        }
        Err(match self.collector.open_top_record() {
            Some(top) => {
                stop_at_line(&self.name, records[top as usize].line, &too_large("the record that starts here"))
            }
            None => self.stop_at_byte(self.scanner.at, "the markup here passes the limit of 256 MiB"),
        })
    }

    /// Stops the run if the input has ended too early. One that is empty, or only white space, is complete.
    fn check_complete(&mut self) -> Result<()> {
        match self.scanner.unfinished(self.allowed_len - self.scanner.at) {
            Some(why) => Err(self.stop_at_byte(self.allowed_len.saturating_sub(1), &why)),
            None if self.scanner.has_root || !self.scanner.has_prolog => Ok(()),
            None => Err(self.stop_at_byte(self.allowed_len, "the input has no root element, so it may be cut short")),
        }
    }

    /// Takes out the top records that are whole. One is unfinished only after a failure, and is dropped.
    ///
    /// There is no block before the root is met.
    fn take_block(&mut self) -> Option<Block> {
        let mut block = Block::new(self.origin()?, Role::Records);
        let collector = &mut self.collector;
        let finished_records = collector.open_top_record().map_or(collector.records.len(), |top| top as usize);
        let mut notes = take(&mut collector.notes);
        block.records = take(&mut collector.records);
        block.problems = take(&mut collector.problems);
        // The next block is likely to be as large as this one.
        collector.records.reserve(block.records.len());
        collector.notes.cells.reserve(notes.cells.len().min(READ_BYTES));
        if let Some(&first_unfinished_cell) = notes.first_cells.get(finished_records) {
            notes.cells.truncate(first_unfinished_cell as usize);
            notes.first_cells.truncate(finished_records);
            block.records.truncate(finished_records);
            block.problems.retain(|problem| (problem.record as usize) < finished_records);
        }
        block.problems.extend(collector.lookalikes.take_problems(&notes, finished_records));
        block.bytes = self.take_scanned_bytes();
        notes.attach_to(&mut block);
        Some(block)
    }

    /// The origin of the input's blocks, once the root has been met.
    fn origin(&mut self) -> Option<Arc<Origin>> {
        static NEXT_INPUT: AtomicU64 = AtomicU64::new(0);
        let root_signature = self.collector.root_signature.as_ref()?;
        let origin = self.origin.get_or_insert_with(|| {
            // A file has only one root. If that is the record, the input gets a dialect that no other input has.
            let dialect = match root_is_record(&self.collector.notes) {
                true => NEXT_INPUT.fetch_add(1, Ordering::Relaxed).to_string().into(),
                false => root_signature.clone(),
            };
            self.ascii_input.origin(&dialect, self.settings.clone())
        });
        Some(origin.clone())
    }

    /// Takes out the bytes that have been scanned, and makes the scanner count from their end.
    fn take_scanned_bytes(&mut self) -> Vec<u8> {
        let end = take(&mut self.scanner.at);
        self.collector.lines.drop_before(&self.bytes, end);
        let mut rest = Vec::with_capacity(self.size.bytes + 2 * self.size.bytes.min(READ_BYTES));
        rest.extend_from_slice(&self.bytes[end..]);
        self.allowed_len -= end;
        self.bytes.truncate(end);
        replace(&mut self.bytes, rest)
    }

    /// The warnings for the paths that the input lacks, or a stop.
    fn judge_coverage(&self) -> Result<Vec<String>> {
        let RecordCollector { names, lookalikes, .. } = &self.collector;
        let coverage = Coverage {
            is_met: &|branch| names.is_met(branch),
            missed: names.missed(&self.settings.paths),
            has_other_records: names.has_other_records(),
            only_unknown: lookalikes.only_unknown().filter(|_| !self.settings.is_reject_file),
        };
        match self.settings.paths.judge(coverage) {
            Ok(_) if self.settings.is_reject_file => Ok(Vec::new()),
            Ok(warnings) => Ok(warnings),
            Err(why) => Err(Error::stopped(format!("{}: {why}", Escaped(&self.name)))),
        }
    }

    fn stop_at_byte(&mut self, at: usize, why: &str) -> Error {
        stop_at_line(&self.name, self.collector.lines.line_at(&self.bytes, at), why)
    }
}

fn stop_at_line(name: &str, line: u64, why: &str) -> Error {
    Error::stopped(format!("{}, line {line}: {why}", Escaped(name)))
}

/// How many bytes come before the first control character that XML forbids.
fn allowed_len(bytes: &[u8]) -> usize {
    let is_control = |byte: u8| (byte < b' ') & (byte != b'\t') & (byte != b'\n') & (byte != b'\r');
    // There is rarely one. This first pass has no branch, so it becomes vector instructions.
    match bytes.iter().fold(0, |any, &byte| any | u8::from(is_control(byte))) {
        0 => bytes.len(),
        _ => bytes.iter().take_while(|&&byte| !is_control(byte)).count(),
    }
}
