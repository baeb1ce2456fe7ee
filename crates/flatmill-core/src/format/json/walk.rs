//! Follows the job's paths through the tokens, and notes each record and where its cells lie.

use std::ops::Range;
use std::sync::Arc;

use super::keys::Keys;
use super::scan::{Flaw, Scanner, Token};
use super::{Json, Within, raw_cell};
use crate::blocks::{BlockSize, HELD_LIMIT, Misfit, Notes, Record};
use crate::encoding::Encoding;
use crate::format::nested::{DEPTH_LIMIT, Enclosure, NestedNotes, RawCell, TopRecord};

/// An open object or array that lies on a path.
#[derive(Clone, Copy)]
struct Level {
    branch: u32,
    /// The branch's depth.
    depth: usize,
    is_array: bool,
    is_record: bool,
    /// Tells it from other values at its branch. An array has that of the object around it.
    serial: u64,
}

/// A value's branch and depth, the serial of the object around it, and whether it is an item or a top value.
type Place = (u32, usize, u64, bool);

pub(super) struct Walker {
    pub scanner: Scanner,
    pub keys: Keys,
    pub records: Vec<Record>,
    pub nest: NestedNotes,
    /// The innermost open record.
    pub open: u32,
    /// The line on which the last top value starts.
    pub top_line: u64,
    levels: Vec<Level>,
    /// The branch of the last key.
    member: Option<u32>,
    /// The depth of an open value that lies on no path, or 0.
    skipped: usize,
    serial: u64,
    /// For each branch, the last object that had it, and how many values it had there.
    counts: Vec<(u64, u32)>,
    /// By depth: how many values came before the open one, and the place, start and first spot of its record.
    before: [u32; DEPTH_LIMIT + 1],
    owners: [(u32, u32, usize); DEPTH_LIMIT + 1],
    within: Option<Arc<Enclosure>>,
}

impl Walker {
    pub(super) fn new(job: &Json, encoding: Encoding) -> Walker {
        let (scanner, records, nest, levels, member, skipped, serial, within) = Default::default();
        Walker {
            scanner,
            keys: Keys::new(&job.paths, encoding),
            records,
            nest,
            open: Record::NO_PARENT,
            top_line: 1,
            levels,
            member,
            skipped,
            serial,
            counts: vec![(0, 0); job.paths.branches.len()],
            before: [0; DEPTH_LIMIT + 1],
            owners: [(0, 0, 0); DEPTH_LIMIT + 1],
            within,
        }
    }

    /// Goes on until a block is full behind a top record, which gives true, or `text` is spent.
    pub(super) fn walk(&mut self, job: &Json, text: &[u8], ended: bool, size: BlockSize) -> Result<bool, Flaw> {
        // A copy can stay in registers.
        let mut scanner = self.scanner;
        let is_full = loop {
            let token = match scanner.next(text, ended) {
                Ok(Some(token)) => token,
                end => break end.map(|_| false),
            };
            let (bytes, depth) = (scanner.start..scanner.at, scanner.depth);
            if self.skipped > 0 {
                self.skipped = if depth < self.skipped { 0 } else { self.skipped };
                continue;
            }
            let ends_record = match token {
                Token::Key => {
                    self.key(job, text, bytes, scanner.escaped);
                    continue;
                }
                Token::Close => self.close(),
                _ => self.value(job, raw_cell::of(token, bytes, scanner.escaped), depth, scanner.lines + 1),
            };
            if ends_record && self.end_record(scanner.at as u32, size) {
                break Ok(true);
            }
        };
        self.scanner = scanner;
        is_full
    }

    /// Outside any record, whether the scanner rests inside a key that may be on a path, or a scalar that is a record.
    pub(super) fn needs_token(&self, job: &Json) -> bool {
        let is_record = |(branch, ..): Place| job.paths.branches[branch as usize].record.is_some();
        match self.scanner.unfinished().filter(|_| self.skipped == 0) {
            Some(Token::Key) => self.scanner.at.wrapping_sub(self.scanner.start) <= self.keys.longest,
            Some(_) => self.place().is_some_and(is_record),
            None => false,
        }
    }

    /// Where the next value stands, if on a path.
    #[inline(always)]
    fn place(&self) -> Option<Place> {
        match self.levels.last() {
            None => Some((0, 0, 0, true)),
            Some(&Level { branch, depth, serial, is_array: true, .. }) => Some((branch, depth, serial, true)),
            Some(object) => Some((self.member?, object.depth + 1, object.serial, false)),
        }
    }

    #[inline(always)]
    fn key(&mut self, job: &Json, text: &[u8], key: Range<usize>, escaped: bool) {
        let &Level { branch, depth, .. } = self.levels.last().expect("a key is in an object");
        self.keys.lookalikes.leave(depth + 1);
        // The start of a key that is too long for any path may be gone.
        let raw = (key.end.wrapping_sub(key.start) <= self.keys.longest).then(|| &text[key]);
        self.member =
            raw.and_then(|raw| self.keys.find(&job.paths, branch, depth + 1, &raw[1..raw.len() - 1], escaped));
        if self.open == Record::NO_PARENT {
            self.leave_member();
            if let (Some(_), Some(raw)) = (self.member, raw) {
                self.enclose(Within::Member, &[raw, b":"].concat(), b"");
            }
        }
    }

    /// Says whether that ends a record.
    #[inline(always)]
    fn close(&mut self) -> bool {
        let level = self.levels.pop().expect("only what is open closes");
        self.keys.lookalikes.leave(level.depth + 1);
        if self.open == Record::NO_PARENT {
            self.leave_member();
            self.within = self.within.take().and_then(|inner| inner.outer.clone());
        }
        level.is_record
    }

    /// Takes a value's first token, and says whether that is a whole record.
    #[inline(always)]
    fn value(&mut self, job: &Json, value: RawCell, nesting: usize, line: u64) -> bool {
        let is = |token: Token| value.kind & raw_cell::TOKEN == token as u8;
        let Some((branch, depth, serial, is_item)) = self.place() else {
            self.skipped = if is(Token::Object) || is(Token::Array) { nesting } else { 0 };
            return false;
        };
        if self.levels.is_empty() {
            self.top_line = line;
        }
        let here = &job.paths.branches[branch as usize];
        let count = &mut self.counts[branch as usize];
        self.before[depth] = if count.0 == serial { count.1 } else { 0 };
        *count = (serial, self.before[depth].saturating_add((!is(Token::Array)).into()));
        let is_one = || !is(Token::Array) && (is_item || !is(Token::Null));
        for &owner in here.rows_of.iter().filter(|_| is_one()) {
            self.records[self.owners[owner].0 as usize].note_next_repetition(count.1);
        }
        let record_type = here.record.filter(|_| is_one());
        if let Some(record_type) = record_type {
            self.start_record(job, record_type, (value.start, line), depth);
        }
        for target in &here.targets {
            let takes_items = || target.repeats.last().is_some_and(|&(repeated, _)| repeated == depth);
            if (target.depth == depth && record_type.is_none()) || (is(Token::Array) && takes_items()) {
                continue;
            }
            let (owner, start, first) = self.owners[target.depth];
            match target.field(|depth| self.before[depth]) {
                Ok(_) if self.keys.lookalikes.is_open_below(target.depth) && is(Token::Null) => {}
                Ok(field) if self.keys.lookalikes.is_open_below(target.depth) => {
                    self.keys.lookalikes.note_field(owner, field);
                }
                Ok(field) => raw_cell::note(
                    &mut self.nest.cells[first + field as usize],
                    RawCell { start: value.start - start, ..value },
                ),
                Err(last) => self.nest.cells[first + last as usize].kind |= raw_cell::PAST_REPEAT,
            }
        }
        if !is(Token::Object) && !is(Token::Array) {
            // Under a lookalike, a plain value is another thing altogether, unless it has been counted as a row.
            let is_ours = || !self.keys.lookalikes.is_open_below(0) || !here.rows_of.is_empty();
            if here.targets.is_empty() && !is(Token::Null) && is_ours() {
                self.keys.note_scalar(branch);
                let is_empty = is(Token::Text) && value.len == 2;
                if let Some(record) =
                    self.records.get_mut(self.open as usize).filter(|_| record_type.is_none() && !is_empty)
                {
                    record.misfit = Some(Misfit::Scalar);
                }
            }
            return record_type.is_some();
        }
        let is_array = is(Token::Array);
        self.serial += 1;
        let serial = if is_array { serial } else { self.serial };
        self.levels.push(Level { branch, depth, is_array, is_record: record_type.is_some(), serial });
        if self.open == Record::NO_PARENT {
            let (kind, [opening, closing]) = if is_array { (Within::Array, *b"[]") } else { (Within::Object, *b"{}") };
            self.enclose(kind, &[opening], &[closing]);
        }
        false
    }

    #[inline(always)]
    fn start_record(&mut self, job: &Json, record_type: u16, (start, line): (u32, u64), depth: usize) {
        let (record, first) = (self.records.len() as u32, self.nest.cells.len());
        if self.open == Record::NO_PARENT {
            self.nest.top_records.push(TopRecord { start, end: start, record, within: self.within.clone() });
        }
        let parent_depth = || self.levels.iter().rfind(|level| level.is_record).map_or(0, |level| level.depth);
        self.keys.lookalikes.note_record(record, parent_depth);
        self.records.push(Record { start, record_type, parent: self.open, line, ..Record::default() });
        self.nest.first_cells.push(first as u32);
        self.nest.cells.resize(first + job.paths.widths[usize::from(record_type)], RawCell::default());
        (self.open, self.owners[depth]) = (record, (record, start, first));
    }

    /// Says whether the block is full, or its last top is too large.
    #[inline(always)]
    fn end_record(&mut self, end: u32, size: BlockSize) -> bool {
        let record = &mut self.records[self.open as usize];
        (record.end, record.next, self.open) = (end, end, record.parent);
        if self.open != Record::NO_PARENT {
            return self.nest.size() > HELD_LIMIT;
        }
        self.nest.top_records.last_mut().expect("a record is in a top").end = end;
        end as usize >= size.bytes || self.records.len() >= size.records
    }

    #[inline(never)]
    fn enclose(&mut self, kind: Within, opening: &[u8], closing: &[u8]) {
        let (outer, opening, closing) = (self.within.take(), opening.into(), closing.into());
        self.within = Some(Arc::new(Enclosure { outer, opening, closing, kind: kind as u8 }));
    }

    fn leave_member(&mut self) {
        if let Some(member) = self.within.take_if(|inner| inner.kind == Within::Member as u8) {
            self.within = member.outer.clone();
        }
    }
}
