//! Reads an input into blocks, each of which ends outside any record.

use std::io::Read;
use std::mem::take;
use std::sync::Arc;

use super::Json;
use super::scan::Flaw;
use super::walk::Walker;
use crate::blocks::{Block, BlockSize, HELD_LIMIT, Notes, Origin, Record, Role};
use crate::error::{Error, Result};
use crate::format::nested::{AsciiInput, Coverage, DEPTH_LIMIT};
use crate::format::{Framer, Lookahead};
use crate::problem::show::{Escaped, Quoted, first_chars};

const CTRL_Z: u8 = 0x1A;

pub(super) struct JsonFramer {
    job: Arc<Json>,
    name: Arc<str>,
    size: BlockSize,
    open: Option<Open>,
}

impl JsonFramer {
    pub(super) fn new(job: Arc<Json>, name: Arc<str>, size: BlockSize) -> JsonFramer {
        JsonFramer { job, name, size, open: None }
    }
}

impl Framer for JsonFramer {
    fn next(&mut self, input: &mut dyn Read) -> Result<Option<Block>> {
        let open = self.open.get_or_insert_with(|| {
            let ascii_input = AsciiInput::new(self.name.clone(), Lookahead::open(input, 3), self.job.encoding);
            let (origin, walker) =
                (ascii_input.origin(b"", self.job.clone()), Walker::new(&self.job, ascii_input.encoding()));
            Open { ascii_input, origin, walker, bytes: Vec::new(), ended: false, end: None }
        });
        if let Some(end) = &mut open.end {
            return std::mem::replace(end, Ok(())).map(|()| None);
        }
        let mut warnings = Vec::new();
        open.end = match open.gather(&self.job, self.size, input) {
            Ok(false) => None,
            Ok(true) => Some(open.judge(&self.job).map(|missed| warnings = missed)),
            Err(failure) => Some(Err(failure)),
        };
        Ok(Some(Block { warnings, ..open.block(&self.job, self.size) }))
    }
}

struct Open {
    ascii_input: AsciiInput,
    origin: Arc<Origin>,
    walker: Walker,
    bytes: Vec<u8>,
    /// Whether `bytes` reach the input's end.
    ended: bool,
    /// What follows the last block.
    end: Option<Result<()>>,
}

impl Open {
    /// Walks as far as one block goes, and says whether that is the input's end.
    fn gather(&mut self, job: &Json, size: BlockSize, input: &mut dyn Read) -> Result<bool> {
        loop {
            let text = self.bytes.strip_suffix(&[CTRL_Z]).unwrap_or(&self.bytes);
            let is_full = self.walker.walk(job, text, self.ended, size).map_err(|flaw| self.stop(flaw))?;
            let Walker { scanner, records, nest, open, .. } = &self.walker;
            let top = nest.top_records.last().filter(|_| *open != Record::NO_PARENT);
            if top.is_none() && (is_full || self.ended || self.settled(job) >= size.bytes) {
                return Ok(self.ended && !is_full);
            }
            if scanner.at + size_of_val(&records[..]) + nest.size() > HELD_LIMIT {
                let line = top.map_or(scanner.lines + 1, |top| records[top.record as usize].line);
                let why = match top {
                    Some(_) => {
                        "record that starts here passes the limit of 256 MiB; make what repeats in it the top record"
                    }
                    None => "value here passes the limit of 256 MiB",
                };
                return Err(Error::stopped(format!("{}, line {line}: the {why}", Escaped(&self.origin.name))));
            }
            // A little past a full block, so that its last record is likely whole and little is left over.
            let count = size.bytes.saturating_sub(self.bytes.len()) + size.bytes / 32 + 1;
            self.ended = self.ascii_input.take(input, &mut self.bytes, count)?;
        }
    }

    /// Outside any record, how many bytes the walker needs no more.
    fn settled(&self, job: &Json) -> usize {
        if self.walker.needs_token(job) { self.walker.scanner.start } else { self.walker.scanner.at }
    }

    fn block(&mut self, job: &Json, size: BlockSize) -> Block {
        let (mut records, mut nest) = (take(&mut self.walker.records), take(&mut self.walker.nest));
        let mut cut = self.settled(job);
        if self.walker.open != Record::NO_PARENT {
            let unfinished = nest.top_records.last().expect("a record is in a top");
            records.truncate(unfinished.record as usize);
            cut = unfinished.start as usize;
            nest.split_at_top(nest.top_records.len() - 1);
        }
        let problems = self.walker.keys.lookalikes.problems(&nest, records.len());
        let mut rest = Vec::with_capacity(size.bytes + size.bytes / 16 + 256);
        rest.extend_from_slice(if self.end.is_none() { &self.bytes[cut..] } else { &[] });
        let mut bytes = std::mem::replace(&mut self.bytes, rest);
        bytes.truncate(if records.is_empty() && !job.keeps_all { 0 } else { cut });
        let Walker { scanner, records: next, nest: next_nest, .. } = &mut self.walker;
        (scanner.start, scanner.at) = (scanner.start.wrapping_sub(cut), scanner.at - cut);
        next.reserve(records.len().min(size.records) + 16);
        next_nest.cells.reserve(nest.cells.len().min(size.bytes) * 17 / 16);
        let mut block = Block { bytes, records, problems, ..Block::new(self.origin.clone(), Role::Records) };
        nest.attach_to(&mut block);
        block
    }

    /// The warnings for the paths that the input lacks, or a stop.
    fn judge(&self, job: &Json) -> Result<Vec<String>> {
        let keys = &self.walker.keys;
        let missed = keys.missed(&job.paths);
        let coverage = Coverage {
            is_met: &|branch| keys.is_met(branch),
            has_other_records: !missed.is_empty(),
            missed,
            only_unknown: keys.lookalikes.only_unknown().filter(|_| !job.resubmit),
        };
        match job.paths.judge(coverage) {
            Ok(missed) => Ok(missed.into_iter().map(|words| format!("a `path` matches nothing: {words}")).collect()),
            Err(why) => Err(Error::stopped(format!("{}: {why}", Escaped(&self.origin.name)))),
        }
    }

    fn stop(&self, flaw: Flaw) -> Error {
        let Walker { scanner, top_line, .. } = &self.walker;
        let (rest, line) = (&self.bytes[scanner.at..], scanner.lines + 1);
        let next = self.origin.encoding.decode_lossy(&rest[..rest.len().min(4)]);
        let next = Quoted(first_chars(&next, 1));
        let mut why = match flaw {
            Flaw::Wanted(_) if matches!(next.0, "\0" | "\u{FFFD}") => {
                format!("this is not JSON at {next}; if the file has another encoding, set `encoding`")
            }
            Flaw::Wanted(wanted) => format!("this is not JSON: {next} stands where {wanted} must"),
            Flaw::Control if matches!(next.0, "\n" | "\r") => {
                "this is not JSON: a string lacks its closing quote".into()
            }
            Flaw::Control => format!("this is not JSON: in a string, {next} must be written as an escape"),
            Flaw::Escape => "this is not JSON: a backslash starts no valid escape; write it as \\\\".into(),
            Flaw::TooDeep => format!("objects and arrays nest deeper than {DEPTH_LIMIT}, which is the limit"),
            Flaw::Truncated => "the JSON ends early, so the file may be truncated".into(),
        };
        if scanner.depth > 0 && *top_line != line {
            why += &format!(" (the top value starts on line {top_line})");
        }
        Error::stopped(format!("{}, line {line}: {why}", Escaped(&self.origin.name)))
    }
}
