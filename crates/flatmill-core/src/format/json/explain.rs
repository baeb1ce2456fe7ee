//! Finds the line and the bytes to which a problem points.

use std::ops::Range;

use super::cell_kind;
use super::values::value_at;
use crate::blocks::{Block, Record};
use crate::format::nested::{NestedNotes, RawCell};

pub(super) fn raw_cell(block: &Block, record: u32, field: Option<u32>) -> Option<RawCell> {
    NestedNotes::of(block).cells_of(record).get(field? as usize).copied()
}

/// The line on which a field's value starts, or else its record.
pub(super) fn line(block: &Block, index: u32, field: Option<u32>) -> u64 {
    let record = &block.records[index as usize];
    let offset = raw_cell(block, index, field).unwrap_or_default().start as usize;
    let before = &block.bytes[record.start as usize..][..offset];
    let line_ends = memchr::memchr2_iter(b'\n', b'\r', before).filter(|&at| !before[at..].starts_with(b"\r\n"));
    record.line + line_ends.count() as u64
}

/// The range that a cell's value takes in its record's decoded text. If there is no value, it is the whole record.
pub fn mark_value(block: &Block, record: &Record, cell: Option<RawCell>) -> Range<usize> {
    let raw = &block.bytes[record.content()];
    let value = match cell {
        Some(cell) if cell.kind & cell_kind::TOKEN != cell_kind::MISSING => value_at(raw, cell.start as usize).bytes,
        _ => 0..raw.len(),
    };
    let decoded_offset = |at: usize| block.origin.encoding.decode_lossy(&raw[..at]).len();
    decoded_offset(value.start)..decoded_offset(value.end)
}
