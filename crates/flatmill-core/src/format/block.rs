//! A block: self-contained work for one thread.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use super::edi::Piece;
use super::{Cutter, Misfit, Nest, Standing};
use crate::encoding::Encoding;
use crate::problem::Cause;

/// What all blocks of one input share.
#[derive(Clone)]
pub struct Origin {
    pub name: Arc<str>,
    /// The encoding in force, which a BOM may have decided.
    pub encoding: Encoding,
    /// The input's own, where its blocks hold it as UTF-8 instead.
    pub recoded_from: Option<Encoding>,
    pub bom: Vec<u8>,
    /// Records of two inputs can stand in one file only if their dialects are equal.
    pub dialect: Vec<u8>,
    pub cutter: Arc<dyn Cutter>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Header,
    Records,
    Footer,
}

/// When a block is full. Neither depends on the number of threads, so no output does.
#[derive(Clone, Copy, Debug)]
pub struct BlockSize {
    pub bytes: usize,
    pub records: usize,
}

/// Where a record lies in its block's bytes.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub start: u32,
    pub end: u32,
    /// The end of its separator.
    pub next: u32,
    /// Its record type.
    pub table: u16,
    /// Longer than `max_line_length`.
    pub long: bool,
    /// Its separator was not in the input.
    pub unended: bool,
    /// In a reject file: what the run that wrote that did with it.
    pub standing: Standing,
    /// In XML, JSON and EDI: how many repetitions it has of its group with `rows = true`.
    pub repetitions: u16,
    pub misfit: Option<Misfit>,
    /// Its parent's place in the block.
    pub parent: u32,
    pub line: u64,
}

impl Default for Record {
    fn default() -> Record {
        let (start, end, next, table, long, unended, standing, repetitions, misfit, line) = Default::default();
        Record { start, end, next, table, long, unended, standing, repetitions, misfit, parent: Record::TOP, line }
    }
}

impl Record {
    /// The `parent` of a record that has none.
    pub const TOP: u32 = u32::MAX;
    /// The `table` of a line that no record type takes.
    pub const UNKNOWN: u16 = u16::MAX;

    fn shifted(self, by: u32) -> Record {
        let [start, end, next] = [self.start, self.end, self.next].map(|at| at.wrapping_add(by));
        Record { start, end, next, ..self }
    }

    /// Notes a repetition, from 1.
    pub fn repeats(&mut self, number: u32) {
        self.repetitions = self.repetitions.max(number.try_into().unwrap_or(u16::MAX));
    }

    /// The same, where each number must be met only once.
    pub fn repeats_next(&mut self, number: u32) {
        if number <= self.repetitions.into() {
            self.misfit = Some(Misfit::Scattered);
        }
        self.repeats(number);
    }

    pub fn content(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn with_separator(&self) -> Range<usize> {
        self.start as usize..self.next as usize
    }

    /// Copies the record from one buffer to the end of another.
    pub fn move_to(&mut self, from: &[u8], to: &mut Vec<u8>) {
        let start = to.len() as u32;
        to.extend_from_slice(&from[self.with_separator()]);
        (self.start, self.end, self.next) = (start, start + (self.end - self.start), to.len() as u32);
    }
}

pub struct Block {
    pub origin: Arc<Origin>,
    pub role: Role,
    /// The input's bytes as they stood. Cutting appends whatever text it has to decode or unescape.
    pub bytes: Vec<u8>,
    pub records: Vec<Record>,
    /// The ends of lines too long to hold, by line. Each belongs between its record's content and separator.
    pub overflows: Vec<(u64, Arc<File>)>,
    /// Where records behind descriptors start in their file, by line and in its order.
    pub offsets: Vec<(u64, u64)>,
    /// The records that were read as if their trailing spaces had been stripped.
    pub padded: Vec<u32>,
    /// What framing found wrong.
    pub faults: Vec<Fault>,
    /// Blank and ignored lines, where an output wants them.
    pub skipped: Vec<Record>,
    /// The `_index` of each leading record that is only here as an open ancestor from an earlier block.
    pub context: Vec<u64>,
    /// The `_index` of the first record after those.
    pub first_index: u64,
    /// How many ancestors stay open past its end.
    pub still_open: usize,
    /// Whether the input's records end with it. Marked only where the plan asks.
    pub last: bool,
    pub nest: Nest,
    /// In EDI input: all its bytes, but for those of the context.
    pub pieces: Vec<Piece>,
    /// What the summary should say of the input, where that is known only by now.
    pub warnings: Vec<String>,
}

impl Block {
    pub fn new(origin: Arc<Origin>, role: Role) -> Block {
        let (bytes, records, overflows, padded, faults, skipped, context) = Default::default();
        Block {
            origin,
            role,
            bytes,
            records,
            overflows,
            padded,
            faults,
            skipped,
            context,
            offsets: Vec::new(),
            first_index: 1,
            still_open: 0,
            last: false,
            nest: Nest::default(),
            pieces: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// A record's place among its input's records, from 1.
    pub fn index(&self, record: u32) -> u64 {
        let own = || self.first_index + (record as usize - self.context.len()) as u64;
        self.context.get(record as usize).copied().unwrap_or_else(own)
    }

    /// The places of a record's ancestors, innermost first.
    pub fn ancestors(&self, record: u32) -> impl Iterator<Item = u32> {
        let parent = |&record: &u32| Some(self.records[record as usize].parent).filter(|&parent| parent != Record::TOP);
        std::iter::successors(parent(&record), parent)
    }

    /// Takes the lines of the next block, whose parents are places in this one already.
    pub fn append(&mut self, next: Block) {
        if !(next.records.is_empty() && next.skipped.is_empty() && next.pieces.is_empty() && next.warnings.is_empty()) {
            self.extend(next);
        }
    }

    /// The same, also for a block that has only bytes.
    pub fn extend(&mut self, next: Block) {
        let (bytes, records) = (self.bytes.len() as u32, self.records.len() as u32);
        self.bytes.reserve(next.bytes.len() + 256);
        self.bytes.extend_from_slice(&next.bytes);
        self.records.extend(next.records.iter().map(|record| record.shifted(bytes)));
        self.skipped.extend(next.skipped.iter().map(|line| line.shifted(bytes)));
        self.faults.extend(next.faults.into_iter().map(|fault| Fault { record: fault.record + records, ..fault }));
        self.overflows.extend(next.overflows);
        self.offsets.extend(next.offsets);
        self.nest.append(next.nest, bytes, records);
        self.pieces.extend(next.pieces.into_iter().map(|piece| piece.moved(0, bytes as usize)));
        self.warnings.extend(next.warnings);
    }

    /// Moves the records from `at` on to a new block, behind copies of the ancestors that are open there.
    pub fn split_off(&mut self, at: usize) -> Block {
        let mut open: Vec<u32> = self.ancestors(at as u32).collect();
        open.reverse();
        self.split_under(at, &open)
    }

    /// The same, given those ancestors from the outermost on, so that `at` may be the block's end.
    pub fn split_under(&mut self, at: usize, open: &[u32]) -> Block {
        let mut tail = Block { first_index: self.index(at as u32), ..Block::new(self.origin.clone(), self.role) };
        for (&above, depth) in open.iter().zip(0u32..) {
            let mut copy =
                Record { parent: depth.checked_sub(1).unwrap_or(Record::TOP), ..self.records[above as usize] };
            copy.move_to(&self.bytes, &mut tail.bytes);
            tail.records.push(copy);
            tail.context.push(self.index(above));
            tail.overflows.extend(self.overflows.iter().find(|(line, _)| *line == copy.line).cloned());
        }
        let end = (self.bytes.len() as u32, u64::MAX);
        let (mut start, first_line) = self.records.get(at).map_or(end, |record| (record.start, record.line));
        let pieces = self.pieces.split_off(self.pieces.partition_point(|piece| piece.bytes.end <= start as usize));
        start = pieces.first().map_or(start, |piece| piece.bytes.start as u32);
        tail.pieces = pieces.into_iter().map(|piece| piece.moved(start as usize, tail.bytes.len())).collect();
        if !self.nest.tops.is_empty() {
            let top = self.nest.top_of(at as u32);
            (start, tail.nest) = (self.nest.tops[top].start, self.nest.split_off(top));
        }
        let by = (tail.bytes.len() as u32).wrapping_sub(start);
        let moved = |record: u32| match record.checked_sub(at as u32) {
            _ if record == Record::TOP => record,
            Some(own) => own + open.len() as u32,
            None => open.partition_point(|&above| above < record) as u32,
        };
        tail.bytes.extend(self.bytes.drain(start as usize..));
        tail.records.extend(
            self.records.drain(at..).map(|record| Record { parent: moved(record.parent), ..record.shifted(by) }),
        );
        tail.skipped.extend(self.skipped.extract_if(.., |line| line.line > first_line).map(|line| line.shifted(by)));
        let faults = self.faults.extract_if(.., |fault| fault.record >= at as u32);
        tail.faults.extend(faults.map(|fault| Fault { record: moved(fault.record), ..fault }));
        tail.overflows.extend(self.overflows.extract_if(.., |(line, _)| *line >= first_line));
        tail.offsets = self.offsets.split_off(self.offsets.partition_point(|(line, _)| *line < first_line));
        self.still_open = open.len();
        tail
    }

    /// The memory that it takes, to set against the limit for a document.
    pub fn size(&self) -> usize {
        self.bytes.len() + size_of_val(&self.records[..]) + self.nest.size() + size_of_val(&self.pieces[..])
    }

    /// The text by which reasons of format 1 know a parent.
    pub fn identity(&self, index: u32) -> String {
        let record = &self.records[index as usize];
        if self.nest.first_spots.is_empty() {
            return self.text(record);
        }
        let cells = self.nest.spots(index).iter().map(|spot| {
            let start = (record.start + spot.start) as usize;
            let own = self.origin.cutter.own_bytes(&self.bytes, start..start + spot.len as usize, spot.kind);
            self.origin.encoding.decode_lossy(&own)
        });
        format!("{}:{}", record.table, cells.collect::<Vec<_>>().join("\u{1f}"))
    }

    /// Where a record behind a descriptor starts in its file.
    pub fn offset(&self, record: &Record) -> Option<u64> {
        self.offsets.binary_search_by_key(&record.line, |(line, _)| *line).ok().map(|at| self.offsets[at].1)
    }

    pub fn text(&self, record: &Record) -> String {
        self.origin.encoding.decode_lossy(&self.bytes[record.content()])
    }
}

/// A problem while its block is settled.
#[derive(Debug)]
pub struct Fault {
    /// The record's place in the block.
    pub record: u32,
    pub field: Option<u32>,
    pub value: Option<Box<str>>,
    pub cause: Cause,
}
