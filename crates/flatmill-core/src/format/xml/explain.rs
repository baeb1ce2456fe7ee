//! Finds the line and the bytes to which a problem points.

use std::ops::Range;

use super::cell_kind::FOUND;
use super::content::trimmed;
use super::line_count::LineCount;
use super::token::find;
use crate::blocks::{Block, BlockProblem, Record};
use crate::format::nested::NestedNotes;

/// The line on which a field's value starts, or else its record.
pub(super) fn line(block: &Block, record: u32, field: Option<u32>) -> u64 {
    let Record { start, line, .. } = block.records[record as usize];
    let offset = value_range(block, record, field).map_or(0, |value| value.start - start as usize);
    line - 1 + LineCount::default().line_at(&block.bytes[start as usize..], offset)
}

/// The range that a problem's value takes in its record's decoded text. If there is no value, it is the start tag.
pub(super) fn mark(block: &Block, problem: &BlockProblem) -> Range<usize> {
    let start = block.records[problem.record as usize].start as usize;
    let start_tag = || start..find(&block.bytes, start, *b">") + 1;
    let marked = value_range(block, problem.record, problem.field).unwrap_or_else(start_tag);
    let decoded_offset = |at: usize| block.origin.encoding.decode_lossy(&block.bytes[start..at]).len();
    decoded_offset(marked.start)..decoded_offset(marked.end)
}

/// Where a field's value lies in its block, if it was found. It is trimmed, unless it is all white space.
fn value_range(block: &Block, record: u32, field: Option<u32>) -> Option<Range<usize>> {
    let cell = NestedNotes::of(block).cells_of(record).get(field? as usize).filter(|cell| cell.kind & FOUND != 0)?;
    let whole = cell.bytes(block.record(record));
    let text = trimmed(&block.bytes, whole.clone());
    Some(if text.is_empty() { whole } else { text })
}
