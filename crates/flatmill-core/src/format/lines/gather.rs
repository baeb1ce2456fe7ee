//! Sorts physical lines into header lines, records and footer lines, and gathers them into blocks.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::Arc;

use super::settings::Lines;
use super::splitter::LineSplitter;
use crate::blocks::{Block, BlockSize, HELD_LIMIT, Origin, Record, Role};
use crate::error::{Error, Result};
use crate::job::Action;
use crate::problem::show::Escaped;

/// No title is taken to be wider than a line printer's line.
const WIDEST_TITLE: usize = 133;
/// A block starts with room for this many more records than the one before it had.
const SPARE_RECORDS: usize = 16;

pub(super) struct BlockGatherer {
    origin: Arc<Origin>,
    /// What the next block holds; `None` after the last.
    role: Option<Role>,
    size: BlockSize,
    /// An encoded space. `None` where records have no separators, since none of those counts as blank.
    space: Option<Vec<u8>>,
    /// The BOM that is dropped from the start of any line.
    later_bom: Option<Vec<u8>>,
    splitter: LineSplitter,
    records: Vec<Record>,
    skipped: Vec<Record>,
    /// The latest lines, which are held back because they may turn out to be the footer.
    held: VecDeque<Record>,
    /// How many lines at the end of `held` are blank. These do not count as footer lines.
    trailing_blanks: usize,
    record_length: Option<usize>,
    /// A failure, which is returned after the block of the lines before it.
    failure: Option<Error>,
}

impl BlockGatherer {
    pub(super) fn new(
        splitter: LineSplitter,
        origin: Origin,
        size: BlockSize,
        record_length: Option<usize>,
    ) -> BlockGatherer {
        let lines = &splitter.lines;
        BlockGatherer {
            origin: Arc::new(origin),
            role: Some(if lines.header_lines > 0 { Role::Header } else { Role::Records }),
            size,
            space: (!lines.ends.is_counted()).then(|| lines.measure.ascii(" ")),
            later_bom: later_bom(lines),
            splitter,
            records: Vec::new(),
            skipped: Vec::new(),
            held: VecDeque::new(),
            trailing_blanks: 0,
            record_length,
            failure: None,
        }
    }

    pub(super) fn next(&mut self, input: &mut dyn Read) -> Result<Option<Block>> {
        let Some(role) = self.role else {
            return self.failure.take().map_or(Ok(None), Err);
        };
        let gathered = if role == Role::Footer { self.gather_footer() } else { self.gather(role, input) };
        if let Err(failure) = gathered {
            self.role = None;
            self.failure = Some(failure);
        }
        Ok(Some(self.finish_block(role)))
    }

    /// Makes a block of the gathered lines. The held lines and their notes stay for a later block.
    fn finish_block(&mut self, role: Role) -> Block {
        let first_held = self.held.front().map_or(u64::MAX, |line| line.line);
        let notes = self.splitter.take_notes_before(first_held).for_block();
        let bytes = self.splitter.take_bytes(self.held.iter_mut());
        let next_records = Vec::with_capacity(self.records.len() + SPARE_RECORDS);
        let records = std::mem::replace(&mut self.records, next_records);
        let skipped = std::mem::take(&mut self.skipped);
        Block { bytes, records, skipped, notes, ..Block::new(self.origin.clone(), role) }
    }

    /// Takes lines until the block is full, the buffer is spent or the role changes.
    fn gather(&mut self, role: Role, input: &mut dyn Read) -> Result<()> {
        let Lines { header_lines, footer_lines, .. } = self.splitter.lines;
        // The buffer is filled at most once for each block.
        let mut has_filled = false;
        while self.records.len() < self.size.records {
            if self.held.len() - self.trailing_blanks > footer_lines {
                // Enough lines follow the first held one to show that it is not in the footer.
                let line = self.held.pop_front().expect("a line is held");
                self.take_record(line);
                continue;
            }
            if role == Role::Records && footer_lines == 0 {
                self.take_records_in_bulk();
            }
            let mut line = match self.splitter.next_line()? {
                Some(line) => line,
                None if self.splitter.is_done() => {
                    self.role = (role == Role::Records && footer_lines > 0).then_some(Role::Footer);
                    break;
                }
                None if has_filled => break,
                None => {
                    has_filled = true;
                    self.check_held_size()?;
                    let Some(line) = self.splitter.fill(input)? else { continue };
                    line
                }
            };
            drop_boms(&mut line, &self.splitter.bytes, self.later_bom.as_deref());
            if role == Role::Header {
                self.take_header_or_footer(line)?;
                if line.line == header_lines {
                    self.role = Some(Role::Records);
                    break;
                }
            } else if footer_lines == 0 {
                self.take_record(line);
            } else {
                self.hold(line);
            }
        }
        Ok(())
    }

    /// Holds back a line that may be a footer line.
    #[inline]
    fn hold(&mut self, line: Record) {
        let lines = &self.splitter.lines;
        if !self.is_blank(&line) && !self.has_only_fillers(&line) {
            self.held.push_back(line);
            self.trailing_blanks = 0;
        } else if lines.keep_blank || self.trailing_blanks < lines.footer_lines {
            self.held.push_back(line);
            self.trailing_blanks += 1;
        }
    }

    /// At the input's end, the held lines are the footer, except the blank ones at their end.
    fn gather_footer(&mut self) -> Result<()> {
        self.role = None;
        self.held.truncate(self.held.len() - self.trailing_blanks);
        std::mem::take(&mut self.held).into_iter().try_for_each(|line| self.take_header_or_footer(line))
    }

    #[inline]
    fn take_record(&mut self, line: Record) {
        if self.splitter.lines.keep_blank || !self.is_blank(&line) {
            self.records.push(line);
        } else if self.splitter.lines.keep_skipped {
            self.skipped.push(line);
        }
    }

    /// Takes in bulk what `take_record` would take one by one, and leaves room in the block for one more record.
    fn take_records_in_bulk(&mut self) {
        let from = self.records.len();
        self.splitter.lines_in_bulk(&mut self.records, self.size.records - 1);
        self.drop_boms_and_blanks(from);
    }

    /// Drops the BOMs and the blank lines among the records from the index `from` on.
    #[inline]
    fn drop_boms_and_blanks(&mut self, from: usize) {
        // Lines come in bulk only where a space is one byte, or where no line counts as blank.
        let Some(&[space]) = self.space.as_deref() else { return };
        let bytes = &self.splitter.bytes;
        let bom = self.later_bom.as_deref();
        let bom_start = bom.map_or(space, |bom| bom[0]);
        let may_be_unusual = |line: &Record| {
            let first = bytes[line.start as usize];
            (line.start == line.end) | (first == space) | (first == bom_start)
        };
        // Most runs of lines have neither, which a pass with no branches finds out.
        if !self.records[from..].iter().fold(false, |any, line| any | may_be_unusual(line)) {
            return;
        }
        let with_boms = self.records[from..].iter_mut().filter(|line| bytes[line.start as usize] == bom_start);
        with_boms.for_each(|line| drop_boms(line, bytes, bom));
        if self.splitter.lines.keep_blank {
            return;
        }
        let blanks = self.records.extract_if(from.., |line| bytes[line.content()].iter().all(|&byte| byte == space));
        self.skipped.extend(blanks.filter(|_| self.splitter.lines.keep_skipped));
    }

    /// Takes a header or footer line. One that is too long may be a whole file that lacks its line ends.
    fn take_header_or_footer(&mut self, line: Record) -> Result<()> {
        if line.long && self.splitter.lines.on_long == Action::Stop {
            return Err(self.splitter.too_long(line.line, "though it is a header or footer line"));
        }
        if line.line == 1 && line.unended && self.may_hold_records(&line) {
            let advice = "if it holds records, check `encoding`, `line_separator` and `record_length`";
            let why = "it has no line end, so all of it is a header or footer line";
            return Err(Error::stopped(format!("{}: {why}; {advice}", Escaped(&self.origin.name))));
        }
        self.records.push(line);
        Ok(())
    }

    /// Whether a line has room for two records, and is more like a run of them than like a title.
    fn may_hold_records(&self, line: &Record) -> bool {
        let Some(length) = self.record_length else { return false };
        let content = &self.splitter.bytes[line.content()];
        let text = self.origin.encoding.decode_lossy(content);
        let positions = self.splitter.lines.measure.length(content);
        let is_title = positions <= WIDEST_TITLE
            && !positions.is_multiple_of(length)
            && !text.contains(|c: char| c.is_control() && c != '\t');
        line.long || (positions >= 2 * length && !is_title)
    }

    #[inline]
    fn is_blank(&self, line: &Record) -> bool {
        let content = &self.splitter.bytes[line.content()];
        match self.space.as_deref() {
            Some(&[space]) => content.iter().all(|&byte| byte == space) && !line.long,
            Some(space) => content.chunks(space.len()).all(|unit| unit == space) && !line.long,
            None => false,
        }
    }

    /// Whether a line holds only spaces and fillers.
    #[inline]
    fn has_only_fillers(&self, line: &Record) -> bool {
        let Lines { fillers, measure, .. } = &self.splitter.lines;
        let content = &self.splitter.bytes[line.content()];
        let is_filler = |c: char| c == ' ' || fillers.contains(c);
        // Most lines are ruled out by one ASCII byte, without being decoded.
        let may_be_filler =
            |&byte: &u8| !(byte.is_ascii() && measure.encoding.is_ascii_compatible()) || is_filler(byte.into());
        !fillers.is_empty()
            && !line.long
            && content.iter().all(may_be_filler)
            && measure.encoding.decode_lossy(content).chars().all(is_filler)
    }

    fn check_held_size(&self) -> Result<()> {
        if self.splitter.bytes.len() + self.held.len() * size_of::<Record>() <= HELD_LIMIT || self.held.is_empty() {
            return Ok(());
        }
        let name = Escaped(&self.origin.name);
        Err(Error::stopped(format!("{name}: the lines held back for `footer_lines` pass the limit of 256 MiB")))
    }
}

/// The BOM of the encoding in force, where one can stand at the start of a later line.
fn later_bom(lines: &Lines) -> Option<Vec<u8>> {
    let encoding = lines.measure.encoding;
    let is_possible = lines.drops_later_boms && encoding.is_unicode() && !lines.ends.is_counted();
    encoding.encode("\u{FEFF}").ok().filter(|_| is_possible)
}

/// Moves a line's start past its BOMs. There are several where files that held only a BOM were joined to others.
fn drop_boms(line: &mut Record, bytes: &[u8], bom: Option<&[u8]>) {
    while let Some(bom) = bom.filter(|bom| bytes[line.content()].starts_with(bom)) {
        line.start += bom.len() as u32;
    }
}
