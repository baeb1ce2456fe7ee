//! Sorts physical lines into header lines, records and footer lines, and gathers them into blocks.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::Arc;

use super::notes::LineNotes;
use super::splitter::Splitter;
use super::{Lines, SNIFF_BYTES};
use crate::blocks::{Block, BlockSize, HELD_LIMIT, Handler, Origin, Record, Role};
use crate::error::{Error, Result};
use crate::format::{Framer, Lookahead};
use crate::job::Action;
use crate::problem::show::Escaped;

/// The width of a printer's line.
const WIDEST_TITLE: usize = 133;

pub struct LineFramer {
    name: Arc<str>,
    lines: Lines,
    size: BlockSize,
    handler: Arc<dyn Handler>,
    record_length: Option<usize>,
    lookahead: Option<Lookahead>,
    open: Option<Open>,
}

impl LineFramer {
    pub fn new(name: Arc<str>, lines: Lines, size: BlockSize, handler: Arc<dyn Handler>) -> LineFramer {
        LineFramer { name, lines, size, handler, record_length: None, lookahead: None, open: None }
    }

    /// Has it refuse an input that is one header or footer line with room for several such records.
    pub fn with_record_length(self, length: usize) -> LineFramer {
        LineFramer { record_length: Some(length).filter(|&length| length > 0), ..self }
    }

    /// Has it go on from the input's start, where the caller has looked at that already.
    pub fn with_lookahead(self, lookahead: Option<Lookahead>) -> LineFramer {
        LineFramer { lookahead, ..self }
    }
}

impl Framer for LineFramer {
    fn next(&mut self, input: &mut dyn Read) -> Result<Option<Block>> {
        if let Some(open) = &mut self.open {
            return open.next(input);
        }
        let lookahead = self.lookahead.take().unwrap_or_else(|| Lookahead::open(input, SNIFF_BYTES + 8));
        let splitter = Splitter::open(self.name.clone(), self.lines.clone(), self.size.bytes, lookahead)?;
        let measure = splitter.lines.measure;
        let origin = Origin {
            name: self.name.clone(),
            encoding: measure.encoding,
            bom: splitter.bom.clone(),
            dialect: [measure.encoding.name().as_bytes(), &splitter.separator.plain()].concat(),
            recoded_from: None,
            handler: self.handler.clone(),
        };
        let open = Open {
            origin: Arc::new(origin),
            role: Some(if self.lines.header_lines > 0 { Role::Header } else { Role::Records }),
            size: self.size,
            space: (!self.lines.ends.is_counted()).then(|| measure.ascii(" ")),
            later_bom: later_bom(&splitter.lines),
            splitter,
            records: Vec::new(),
            skipped: Vec::new(),
            held: VecDeque::new(),
            trailing_blanks: 0,
            record_length: self.record_length,
            failure: None,
        };
        self.open.insert(open).next(input)
    }
}

/// The BOM of the encoding in force, where one can stand at the start of a later line.
fn later_bom(lines: &Lines) -> Option<Vec<u8>> {
    let encoding = lines.measure.encoding;
    let is_possible = lines.drops_later_boms && encoding.is_unicode() && !lines.ends.is_counted();
    encoding.encode("\u{FEFF}").ok().filter(|_| is_possible)
}

/// Moves a line's start past its BOMs. Each empty file that was joined in leaves one more.
fn drop_boms(line: &mut Record, bytes: &[u8], bom: Option<&[u8]>) {
    while let Some(bom) = bom.filter(|bom| bytes[line.content()].starts_with(bom)) {
        line.start += bom.len() as u32;
    }
}

struct Open {
    origin: Arc<Origin>,
    /// What the next block holds; `None` after the last.
    role: Option<Role>,
    size: BlockSize,
    /// The space that blank lines are made of, where there can be any.
    space: Option<Vec<u8>>,
    /// The BOM that is dropped from the start of any line.
    later_bom: Option<Vec<u8>>,
    splitter: Splitter,
    records: Vec<Record>,
    skipped: Vec<Record>,
    /// Lines that may turn out to be the footer, and how many at their end are blank.
    held: VecDeque<Record>,
    trailing_blanks: usize,
    record_length: Option<usize>,
    failure: Option<Error>,
}

impl Open {
    fn next(&mut self, input: &mut dyn Read) -> Result<Option<Block>> {
        let Some(role) = self.role else {
            return self.failure.take().map_or(Ok(None), Err);
        };
        let gathered = if role == Role::Footer { self.footer() } else { self.gather(role, input) };
        if let Err(failure) = gathered {
            (self.role, self.failure) = (None, Some(failure));
        }
        let first_held = self.held.front().map_or(u64::MAX, |line| line.line);
        let overflows = self.splitter.overflows.extract_if(.., |overflow| overflow.line < first_held).collect();
        let held = self.splitter.offsets.partition_point(|known| known.line < first_held);
        let offsets = self.splitter.offsets.drain(..held).collect();
        let bytes = self.splitter.take(self.held.iter_mut());
        let room = Vec::with_capacity(self.records.len() + 16);
        let records = std::mem::replace(&mut self.records, room);
        let skipped = std::mem::take(&mut self.skipped);
        let notes = LineNotes { overflows, offsets }.for_block();
        Ok(Some(Block { bytes, records, skipped, notes, ..Block::new(self.origin.clone(), role) }))
    }

    /// Takes lines until the block is full, the buffer is spent or the role changes.
    fn gather(&mut self, role: Role, input: &mut dyn Read) -> Result<()> {
        let (header_lines, footer_lines) = (self.splitter.lines.header_lines, self.splitter.lines.footer_lines);
        let mut filled = false;
        while self.records.len() < self.size.records {
            if self.held.len() - self.trailing_blanks > footer_lines {
                let line = self.held.pop_front().expect("more than none are held");
                self.take_record(line);
                continue;
            }
            if role == Role::Records && footer_lines == 0 {
                self.take_usual_records();
            }
            let mut line = match self.splitter.line()? {
                Some(line) => line,
                None if self.splitter.is_done() => {
                    self.role = (role == Role::Records && footer_lines > 0).then_some(Role::Footer);
                    break;
                }
                None if filled => break,
                None => {
                    filled = true;
                    self.check_held()?;
                    let Some(line) = self.splitter.fill(input)? else { continue };
                    line
                }
            };
            drop_boms(&mut line, &self.splitter.bytes, self.later_bom.as_deref());
            if role == Role::Header {
                self.take_edge(line)?;
                if line.line == header_lines {
                    self.role = Some(Role::Records);
                    break;
                }
            } else if footer_lines == 0 {
                self.take_record(line);
            } else if !self.is_blank(&line) && !self.is_filled(&line) {
                self.held.push_back(line);
                self.trailing_blanks = 0;
            } else if self.splitter.lines.keep_blank || self.trailing_blanks < footer_lines {
                self.held.push_back(line);
                self.trailing_blanks += 1;
            }
        }
        Ok(())
    }

    fn footer(&mut self) -> Result<()> {
        self.role = None;
        self.held.truncate(self.held.len() - self.trailing_blanks);
        std::mem::take(&mut self.held).into_iter().try_for_each(|line| self.take_edge(line))
    }

    #[inline]
    fn take_record(&mut self, line: Record) {
        if self.splitter.lines.keep_blank || !self.is_blank(&line) {
            self.records.push(line);
        } else if self.splitter.lines.keep_skipped {
            self.skipped.push(line);
        }
    }

    /// Takes in bulk what `take_record` would take one by one, and leaves room for one more.
    fn take_usual_records(&mut self) {
        let from = self.records.len();
        self.splitter.usual_lines(&mut self.records, self.size.records - 1);
        let Some(&[space]) = self.space.as_deref() else { return };
        let (bytes, bom) = (&self.splitter.bytes, self.later_bom.as_deref());
        let bom_start = bom.map_or(space, |bom| bom[0]);
        let may_be_unusual = |line: &Record| {
            let first = bytes[line.start as usize];
            (line.start == line.end) | (first == space) | (first == bom_start)
        };
        if !self.records[from..].iter().fold(false, |any, line| any | may_be_unusual(line)) {
            return;
        }
        let marked = self.records[from..].iter_mut().filter(|line| bytes[line.start as usize] == bom_start);
        marked.for_each(|line| drop_boms(line, bytes, bom));
        if self.splitter.lines.keep_blank {
            return;
        }
        let blanks = self.records.extract_if(from.., |line| bytes[line.content()].iter().all(|&byte| byte == space));
        self.skipped.extend(blanks.filter(|_| self.splitter.lines.keep_skipped));
    }

    /// Takes a header or footer line. One that is too long may be a whole file that lacks its line ends.
    fn take_edge(&mut self, line: Record) -> Result<()> {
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
        let text = self.origin.encoding.decode_lossy(&self.splitter.bytes[line.content()]);
        let positions = self.splitter.lines.measure.length(&self.splitter.bytes[line.content()]);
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
    fn is_filled(&self, line: &Record) -> bool {
        let (Lines { fillers, measure, .. }, content) = (&self.splitter.lines, &self.splitter.bytes[line.content()]);
        let is_filler = |c: char| c == ' ' || fillers.contains(c);
        let may_be =
            |&byte: &u8| !(byte.is_ascii() && measure.encoding.is_ascii_compatible()) || is_filler(byte.into());
        !fillers.is_empty()
            && !line.long
            && content.iter().all(may_be)
            && measure.encoding.decode_lossy(content).chars().all(is_filler)
    }

    fn check_held(&self) -> Result<()> {
        if self.splitter.bytes.len() + self.held.len() * size_of::<Record>() <= HELD_LIMIT || self.held.is_empty() {
            return Ok(());
        }
        let name = Escaped(&self.origin.name);
        Err(Error::stopped(format!("{name}: the lines held back for `footer_lines` pass the limit of 256 MiB")))
    }
}
