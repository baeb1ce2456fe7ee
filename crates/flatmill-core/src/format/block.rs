//! A block: self-contained work for one thread.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use super::Cutter;
use crate::encoding::Encoding;
use crate::problem::Cause;

/// What all blocks of one input share.
pub struct Origin {
    pub name: Arc<str>,
    /// The encoding in force, which a BOM may have decided.
    pub encoding: Encoding,
    pub bom: Vec<u8>,
    /// Records of two inputs can stand in one file only if their dialects are equal.
    pub dialect: Vec<u8>,
    /// What the summary should say of the input as a whole.
    pub warning: Option<&'static str>,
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
#[derive(Clone, Copy, Debug, Default)]
pub struct Record {
    pub start: u32,
    pub end: u32,
    /// The end of its separator.
    pub next: u32,
    /// Its record type.
    pub table: u16,
    /// Longer than `max_line_length`.
    pub long: bool,
    pub line: u64,
}

impl Record {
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
    /// The records that were read as if their trailing spaces had been stripped.
    pub padded: Vec<u32>,
}

impl Block {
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
