//! What XML and JSON share in copying records.

use std::ops::Range;
use std::sync::Arc;

use super::notes::{Enclosure, NestedNotes, RawCell};
use crate::blocks::{Block, Extract, ListedRecord, Record, VALUE_SEPARATOR};

/// The content of an [`Extract`] of a nested format: some text, divided into fragments that its joiner tells apart.
#[derive(Default)]
pub struct CopiedText {
    pub bytes: Vec<u8>,
    fragments: Vec<Fragment>,
    /// What the reasons file says of its records, in order.
    pub listed: Vec<ListedRecord>,
}

pub struct Fragment {
    end: usize,
    /// The format's own.
    pub kind: u8,
    pub within: Option<Arc<Enclosure>>,
}

impl CopiedText {
    /// Makes a fragment of the bytes that were added since the last one.
    pub fn end_fragment(&mut self, kind: u8, within: Option<Arc<Enclosure>>) {
        self.fragments.push(Fragment { end: self.bytes.len(), kind, within });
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
    let mut own = Vec::new();
    let mut done = record.start as usize;
    for child in children.iter().filter(|child| child.end <= record.end as usize) {
        own.extend_from_slice(&block.bytes[done..child.start.max(done)]);
        done = done.max(child.end);
    }
    own.extend_from_slice(&block.bytes[done..record.end as usize]);
    block.origin.encoding.decode_lossy(&own)
}

/// The text by which reasons of format 1 know a parent: its type and its cells. `own_bytes` gives the bytes of a cell.
pub fn identity(block: &Block, index: u32, own_bytes: impl Fn(&RawCell, Range<usize>) -> Vec<u8>) -> String {
    let record = block.record(index);
    let text = |cell: &RawCell| block.origin.encoding.decode_lossy(&own_bytes(cell, cell.bytes(record)));
    let cells: Vec<String> = NestedNotes::of(block).cells_of(index).iter().map(text).collect();
    format!("{}:{}", record.record_type, cells.join(VALUE_SEPARATOR))
}
