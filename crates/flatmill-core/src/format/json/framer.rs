//! Reads an input into blocks, each of which ends outside any record.

use std::io::Read;
use std::mem::take;
use std::sync::Arc;

use super::collect::RecordCollector;
use super::scan::SyntaxError;
use super::settings::Json;
use crate::blocks::{Block, BlockSize, HELD_LIMIT, Notes, Origin, Role};
use crate::error::{Error, Result};
use crate::format::nested::{AsciiInput, Coverage, DEPTH_LIMIT, Filled, TopRecord};
use crate::format::{Framer, Lookahead};
use crate::problem::show::{Escaped, Quoted, first_chars};

const CTRL_Z: u8 = 0x1A;
const LONGEST_BOM: usize = 3;

pub(super) struct JsonFramer {
    settings: Arc<Json>,
    name: Arc<str>,
    size: BlockSize,
    /// It is `None` until the first block is asked for.
    open: Option<OpenInput>,
}

impl JsonFramer {
    pub(super) fn new(settings: Arc<Json>, name: Arc<str>, size: BlockSize) -> JsonFramer {
        JsonFramer { settings, name, size, open: None }
    }
}

impl Framer for JsonFramer {
    fn next(&mut self, input: &mut dyn Read) -> Result<Option<Block>> {
        let JsonFramer { settings, name, size, open } = self;
        let open = open.get_or_insert_with(|| OpenInput::new(settings, name.clone(), input));
        if let Some(outcome) = &mut open.outcome {
            return std::mem::replace(outcome, Ok(())).map(|()| None);
        }
        let mut warnings = Vec::new();
        open.outcome = match open.fill_block(settings, *size, input) {
            Ok(Filled::MoreFollows) => None,
            Ok(Filled::InputEnded) => Some(open.judge_coverage(settings).map(|missed| warnings = missed)),
            Err(failure) => Some(Err(failure)),
        };
        Ok(Some(Block { warnings, ..open.take_block(settings, *size) }))
    }
}

/// An input that is being read.
struct OpenInput {
    ascii_input: AsciiInput,
    origin: Arc<Origin>,
    collector: RecordCollector,
    /// What has been read and is in no block yet.
    bytes: Vec<u8>,
    /// Whether `bytes` reach the input's end.
    ended: bool,
    /// How the input ended, once it has. A failure is reported after the last block.
    outcome: Option<Result<()>>,
}

impl OpenInput {
    fn new(settings: &Arc<Json>, name: Arc<str>, input: &mut dyn Read) -> OpenInput {
        let ascii_input = AsciiInput::new(name, Lookahead::open(input, LONGEST_BOM), settings.encoding);
        OpenInput {
            origin: ascii_input.origin(b"", settings.clone()),
            collector: RecordCollector::new(settings, ascii_input.encoding()),
            ascii_input,
            bytes: Vec::new(),
            ended: false,
            outcome: None,
        }
    }

    /// Reads and scans as much as one block holds.
    fn fill_block(&mut self, settings: &Json, size: BlockSize, input: &mut dyn Read) -> Result<Filled> {
        loop {
            let text = self.bytes.strip_suffix(&[CTRL_Z]).unwrap_or(&self.bytes);
            let is_full = self.collector.run(settings, text, self.ended, size).map_err(|error| self.stop(error))?;
            if let Some(why) = &self.collector.watch.stop {
                return Err(self.stop_at_line(self.collector.scanner.line_ends + 1, why));
            }
            if self.open_top_record().is_none() {
                if self.ended && !is_full {
                    return Ok(Filled::InputEnded);
                }
                if is_full || self.finished_len(settings) >= size.bytes {
                    return Ok(Filled::MoreFollows);
                }
            }
            self.check_held_size()?;
            // Read a little past a full block, so that its last record is likely whole and little is left over.
            let count = size.bytes.saturating_sub(self.bytes.len()) + size.bytes / 32 + 1;
            self.ended = self.ascii_input.take(input, &mut self.bytes, count)?;
        }
    }

    fn open_top_record(&self) -> Option<&TopRecord> {
        self.collector.notes.top_records.last().filter(|_| self.collector.is_in_record())
    }

    /// Stops the run if one record or value makes the block too large.
    fn check_held_size(&self) -> Result<()> {
        let RecordCollector { scanner, records, notes, .. } = &self.collector;
        if scanner.at + size_of_val(&records[..]) + notes.size() <= HELD_LIMIT {
            return Ok(());
        }
        Err(match self.open_top_record() {
            Some(top) => self.stop_at_line(
                records[top.record as usize].line,
                "the record that starts here passes the limit of 256 MiB; make what repeats in it the top record",
            ),
            None => self.stop_at_line(scanner.line_ends + 1, "the value here passes the limit of 256 MiB"),
        })
    }

    /// Outside any record, how many of `bytes` the collector has finished with.
    fn finished_len(&self, settings: &Json) -> usize {
        let scanner = &self.collector.scanner;
        if self.collector.needs_unfinished_token(settings) { scanner.start } else { scanner.at }
    }

    /// Takes out the top records that are whole. One is unfinished only after a failure, and is dropped.
    fn take_block(&mut self, settings: &Json, size: BlockSize) -> Block {
        let mut records = take(&mut self.collector.records);
        let mut notes = take(&mut self.collector.notes);
        let mut block_end = self.finished_len(settings);
        if self.collector.is_in_record() {
            let unfinished = notes.top_records.last().expect("a record is in a top record");
            records.truncate(unfinished.record as usize);
            block_end = unfinished.start as usize;
            notes.split_at_top(notes.top_records.len() - 1);
        }
        let problems = self.collector.names.lookalikes.take_problems(&notes, records.len());
        let mut bytes = self.take_bytes(block_end, size);
        if records.is_empty() && !settings.keeps_all_bytes {
            bytes.clear();
        }
        // The next block is likely to be as large as this one.
        self.collector.records.reserve(records.len().min(size.records) + 16);
        self.collector.notes.cells.reserve(notes.cells.len().min(size.bytes) * 17 / 16);
        let mut block = Block { bytes, records, problems, ..Block::new(self.origin.clone(), Role::Records) };
        notes.attach_to(&mut block);
        block
    }

    /// Takes out the bytes before `end`, and makes the scanner count from there.
    fn take_bytes(&mut self, end: usize, size: BlockSize) -> Vec<u8> {
        let mut rest = Vec::with_capacity(size.bytes + size.bytes / 16 + 256);
        if self.outcome.is_none() {
            rest.extend_from_slice(&self.bytes[end..]);
        }
        let mut bytes = std::mem::replace(&mut self.bytes, rest);
        bytes.truncate(end);
        let scanner = &mut self.collector.scanner;
        // The start wraps if it is that of a token whose bytes are not needed.
        scanner.start = scanner.start.wrapping_sub(end);
        scanner.at -= end;
        bytes
    }

    /// The warnings for the paths that the input lacks, or a stop.
    fn judge_coverage(&self, settings: &Json) -> Result<Vec<String>> {
        let names = &self.collector.names;
        let missed = names.missed(&settings.paths);
        let coverage = Coverage {
            is_met: &|branch| names.is_met(branch),
            has_other_records: !missed.is_empty(),
            missed,
            only_unknown: names.lookalikes.only_unknown().filter(|_| !settings.is_reject_file),
        };
        match settings.paths.judge(coverage) {
            Ok(missed) => Ok(missed.into_iter().map(|why| format!("a `path` matches nothing: {why}")).collect()),
            Err(why) => Err(Error::stopped(format!("{}: {why}", Escaped(&self.origin.name)))),
        }
    }

    fn stop_at_line(&self, line: u64, why: &str) -> Error {
        Error::stopped(format!("{}, line {line}: {why}", Escaped(&self.origin.name)))
    }

    fn stop(&self, error: SyntaxError) -> Error {
        let RecordCollector { scanner, top_value_line, .. } = &self.collector;
        let rest = &self.bytes[scanner.at..];
        let line = scanner.line_ends + 1;
        let next = self.origin.encoding.decode_lossy(&rest[..rest.len().min(4)]);
        let next = Quoted(first_chars(&next, 1));
        let mut why = match error {
            SyntaxError::Expected(_) if matches!(next.0, "\0" | "\u{FFFD}") => {
                format!("this is not JSON at {next}; if the file has another encoding, set `encoding`")
            }
            SyntaxError::Expected(expected) => format!("this is not JSON: {next} stands where {expected} must"),
            SyntaxError::ControlCharacter if matches!(next.0, "\n" | "\r") => {
                "this is not JSON: a string lacks its closing quote".into()
            }
            SyntaxError::ControlCharacter => {
                format!("this is not JSON: in a string, {next} must be written as an escape")
            }
            SyntaxError::InvalidEscape => {
                "this is not JSON: a backslash starts no valid escape; write it as \\\\".into()
            }
            SyntaxError::TooDeep => format!("objects and arrays nest deeper than {DEPTH_LIMIT}, which is the limit"),
            SyntaxError::Truncated => "the JSON ends early, so the file may be truncated".into(),
        };
        if scanner.depth > 0 && *top_value_line != line {
            why += &format!(" (the top value starts on line {top_value_line})");
        }
        self.stop_at_line(line, &why)
    }
}
