//! What XML and JSON share in copying records.

use std::ops::Range;
use std::sync::Arc;

use super::notes::{Enclosure, NestedNotes, RawCell};
use crate::blocks::{Block, CopiedRecord, Extract, Record, VALUE_SEPARATOR};

/// The content of an [`Extract`] of a nested format: some text, divided into fragments that its joiner tells apart.
#[derive(Default)]
pub struct CopiedText {
    pub bytes: Vec<u8>,
    fragments: Vec<Fragment>,
    /// What is to be reported of its records, in order.
    pub listed: Vec<CopiedRecord>,
}

/// A stretch of a [`CopiedText`]. It starts where the one before it ends.
pub struct Fragment {
    end: usize,
    /// Each format defines its own kinds.
    pub kind: u8,
    /// For a reject, the innermost thing that encloses it.
    pub enclosure: Option<Arc<Enclosure>>,
}

impl CopiedText {
    /// Makes a fragment of the bytes that were added since the last one.
    pub fn end_fragment(&mut self, kind: u8, enclosure: Option<Arc<Enclosure>>) {
        self.fragments.push(Fragment { end: self.bytes.len(), kind, enclosure });
    }

    pub fn fragments(&self) -> impl Iterator<Item = (&Fragment, &[u8])> {
        let starts = std::iter::once(0).chain(self.fragments.iter().map(|fragment| fragment.end));
        self.fragments.iter().zip(starts).map(|(fragment, start)| (fragment, &self.bytes[start..fragment.end]))
    }

    pub fn into_extract(self) -> Extract {
        let has_output = !self.bytes.is_empty() || !self.fragments.is_empty();
        Extract::new(self, has_output)
    }

    /// The content of an extract that is not empty.
    pub fn of(extract: &Extract) -> &CopiedText {
        extract.content().expect("an extract that is not empty has content")
    }
}

/// A record's text without that of its children, which a reject file may lack.
pub fn text_without_children(block: &Block, index: u32) -> String {
    let record = block.record(index);
    let later = block.records[index as usize + 1..].iter();
    let descendants = later.take_while(|other| other.parent != Record::NO_PARENT && other.parent >= index);
    let mut children: Vec<Range<usize>> = descendants.filter(|it| it.parent == index).map(Record::content).collect();
    children.sort_by_key(|child| child.start);
    let mut text = Vec::new();
    let mut copied_to = record.start as usize;
    for child in children.iter().filter(|child| child.end <= record.end as usize) {
        text.extend_from_slice(&block.bytes[copied_to..child.start.max(copied_to)]);
        copied_to = copied_to.max(child.end);
    }
    text.extend_from_slice(&block.bytes[copied_to..record.end as usize]);
    block.origin.encoding.decode_lossy(&text)
}

/// A record's type and cells as one text, by which version 1 of the reasons file identifies a parent.
///
/// `own_bytes` is given a cell and its range in the block, and returns the bytes that count.
pub fn identity(block: &Block, index: u32, own_bytes: impl Fn(&RawCell, Range<usize>) -> Vec<u8>) -> String {
    let record = block.record(index);
    let text = |cell: &RawCell| block.origin.encoding.decode_lossy(&own_bytes(cell, cell.bytes(record)));
    let cells: Vec<String> = NestedNotes::of(block).cells_of(index).iter().map(text).collect();
    format!("{}:{}", record.record_type, cells.join(VALUE_SEPARATOR))
}
