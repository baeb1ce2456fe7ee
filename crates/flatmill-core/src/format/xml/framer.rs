//! Feeds the scanner, and hands over its records a block at a time.

use std::io::Read;
use std::mem::{replace, take};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::outline::Outline;
use super::scan::Scanner;
use super::token::Halt;
use super::{Xml, declaration, too_large};
use crate::blocks::{Block, BlockSize, HELD_LIMIT, Notes, Origin, Role};
use crate::error::{Error, Result};
use crate::format::nested::{AsciiInput, Coverage, Enclosure};
use crate::format::{Framer, Lookahead};
use crate::problem::show::Escaped;

/// Little enough to be scanned while it is in the cache.
const STEP: usize = 64 << 10;
const CTRL_Z: u8 = 0x1A;

pub(super) enum XmlFramer {
    Unread(Arc<Xml>, Arc<str>, BlockSize),
    Reading(Box<Reader>),
    Done(Option<Error>),
}

impl Framer for XmlFramer {
    fn next(&mut self, input: &mut dyn Read) -> Result<Option<Block>> {
        let mut reader = match replace(self, XmlFramer::Done(None)) {
            XmlFramer::Unread(job, name, size) => Box::new(Reader::open(job, name, size, input)?),
            XmlFramer::Reading(reader) => reader,
            XmlFramer::Done(failure) => return failure.map_or(Ok(None), Err),
        };
        let (mut outcome, mut block) = (reader.fill(input), reader.block());
        if let (Ok(false), Some(last)) = (&outcome, &mut block) {
            match reader.judge() {
                Ok(warnings) => last.warnings = warnings,
                Err(stop) => outcome = Err(stop),
            }
        }
        *self = match outcome {
            Ok(true) => XmlFramer::Reading(reader),
            Ok(false) => XmlFramer::Done(None),
            Err(failure) if block.is_none() => return Err(failure),
            Err(failure) => XmlFramer::Done(Some(failure)),
        };
        Ok(block)
    }
}

pub(super) struct Reader {
    job: Arc<Xml>,
    name: Arc<str>,
    size: BlockSize,
    ascii_input: AsciiInput,
    origin: Option<Arc<Origin>>,
    bytes: Vec<u8>,
    /// How many of `bytes` are known to hold no control character.
    allowed: usize,
    ended: bool,
    scanner: Scanner,
    outline: Outline,
}

fn stop(name: &str, line: u64, why: &str) -> Error {
    Error::stopped(format!("{}, line {line}: {why}", Escaped(name)))
}

/// How many bytes come before the first control character that XML forbids.
fn allowed(bytes: &[u8]) -> usize {
    let is_control = |byte: u8| (byte < b' ') & (byte != b'\t') & (byte != b'\n') & (byte != b'\r');
    match bytes.iter().fold(0, |any, &byte| any | u8::from(is_control(byte))) {
        0 => bytes.len(),
        _ => bytes.iter().take_while(|&&byte| !is_control(byte)).count(),
    }
}

impl Reader {
    fn open(job: Arc<Xml>, name: Arc<str>, size: BlockSize, input: &mut dyn Read) -> Result<Reader> {
        let lookahead = Lookahead::open(input, declaration::REACH);
        let (encoding, declaration) =
            declaration::read(job.stated, job.has_rules, lookahead.head()).map_err(|why| stop(&name, 1, &why))?;
        let (mut ascii_input, mut bytes) = (AsciiInput::new(name.clone(), lookahead, encoding), Vec::new());
        let ended = ascii_input.take(input, &mut bytes, declaration.len() * encoding.unit())?;
        let scanner = Scanner::new(bytes.len(), ascii_input.encoding());
        let outline = Outline::new(job.clone(), ascii_input.encoding(), size, &bytes);
        Ok(Reader { job, name, size, ascii_input, origin: None, allowed: bytes.len(), bytes, ended, scanner, outline })
    }

    fn stop(&mut self, at: usize, why: &str) -> Error {
        stop(&self.name, self.outline.lines.reach(&self.bytes, at), why)
    }

    /// Scans a block's worth, and says whether more follows.
    fn fill(&mut self, input: &mut dyn Read) -> Result<bool> {
        let step = self.size.bytes.clamp(1, STEP);
        loop {
            let halt = self.scanner.run(&self.bytes[..self.allowed], &mut self.outline);
            let (at, top) = (self.scanner.at, self.outline.open_top());
            let rest = self.bytes.len() - at;
            match halt {
                // What was read ahead for a long tag is not copied from block to block.
                Ok(()) if rest > at + 2 * step => continue,
                Ok(()) => return Ok(true),
                Err(Halt::Bad(bad)) => return Err(self.stop(bad.0, &bad.1)),
                Err(Halt::More) => {}
            }
            match self.bytes[self.allowed..] {
                [] | [CTRL_Z] if self.ended => return self.finish().map(|()| false),
                [] | [CTRL_Z] => {}
                [control, ..] => {
                    let why = format!("XML forbids the character U+{control:04X}; a `replace` rule can remove it");
                    return Err(self.stop(self.allowed, &why));
                }
            }
            if top.is_none() && at >= self.size.bytes {
                if !self.job.keeps_all && self.outline.records.is_empty() {
                    self.outline.nest.landmarks.clear();
                    self.drain();
                } else if self.scanner.is_in_root() || !self.job.keeps_all {
                    return Ok(true);
                }
            }
            if self.bytes.len() + size_of_val(&self.outline.records[..]) + self.outline.nest.size() > HELD_LIMIT {
                return Err(match top {
                    Some(top) => stop(
                        &self.name,
                        self.outline.records[top as usize].line,
                        &too_large("the record that starts here"),
                    ),
                    None => self.stop(self.scanner.at, "the markup here passes the limit of 256 MiB"),
                });
            }
            // A tag that is cut off is read again from its start, so each try has twice as much of it.
            let count = rest.min(HELD_LIMIT.saturating_sub(self.bytes.len())).max(step);
            self.ended = self.ascii_input.take(input, &mut self.bytes, count)?;
            self.allowed += allowed(&self.bytes[self.allowed..]);
        }
    }

    fn finish(&mut self) -> Result<()> {
        match self.scanner.unfinished(self.allowed - self.scanner.at) {
            Some(why) => Err(self.stop(self.allowed.saturating_sub(1), &why)),
            None if self.scanner.has_root || !self.scanner.has_prolog => Ok(()),
            None => Err(self.stop(self.allowed, "the input has no root element, so it may be cut short")),
        }
    }

    /// Takes out the bytes that are scanned.
    fn drain(&mut self) -> Vec<u8> {
        let at = take(&mut self.scanner.at);
        self.outline.lines.restart(&self.bytes, at);
        let mut rest = Vec::with_capacity(self.size.bytes + 2 * self.size.bytes.min(STEP));
        rest.extend_from_slice(&self.bytes[at..]);
        self.allowed -= at;
        self.bytes.truncate(at);
        replace(&mut self.bytes, rest)
    }

    /// The top records that are whole. There is no block before the root is met.
    fn block(&mut self) -> Option<Block> {
        static INPUTS: AtomicU64 = AtomicU64::new(0);
        let root = self.outline.root.as_ref()?;
        // A root that is the record leaves no room for another.
        let is_alone =
            self.outline.nest.top_records.first().is_some_and(|top| Enclosure::chain(&top.within).len() == 1);
        let origin = self.origin.get_or_insert_with(|| {
            let own = if is_alone { INPUTS.fetch_add(1, Ordering::Relaxed).to_string().into() } else { root.clone() };
            self.ascii_input.origin(&own, self.job.clone())
        });
        let mut block = Block::new(origin.clone(), Role::Records);
        let whole = self.outline.open_top().map_or(self.outline.records.len(), |top| top as usize);
        let Outline { records, nest, problems, .. } = &mut self.outline;
        let mut notes = take(nest);
        (block.records, block.problems) = (take(records), take(problems));
        records.reserve(block.records.len());
        nest.cells.reserve(notes.cells.len().min(STEP));
        if let Some(&first) = notes.first_cells.get(whole) {
            notes.cells.truncate(first as usize);
            notes.first_cells.truncate(whole);
            block.records.truncate(whole);
            block.problems.retain(|problem| (problem.record as usize) < whole);
        }
        block.problems.extend(self.outline.lookalikes.problems(&notes, whole));
        block.bytes = self.drain();
        notes.attach_to(&mut block);
        Some(block)
    }

    /// The warnings for the paths that the input lacks, or a stop.
    fn judge(&self) -> Result<Vec<String>> {
        let Outline { trie, lookalikes, .. } = &self.outline;
        let coverage = Coverage {
            is_met: &|branch| trie.is_met(branch),
            missed: trie.missed(&self.job.paths),
            has_other_records: trie.has_other_records(),
            only_unknown: lookalikes.only_unknown().filter(|_| !self.job.resubmit),
        };
        match self.job.paths.judge(coverage) {
            Ok(_) if self.job.resubmit => Ok(Vec::new()),
            Ok(warnings) => Ok(warnings),
            Err(why) => Err(Error::stopped(format!("{}: {why}", Escaped(&self.name)))),
        }
    }
}
