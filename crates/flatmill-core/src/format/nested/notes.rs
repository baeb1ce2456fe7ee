//! What the framer of a nested format notes of a block, besides its records.

use std::ops::Range;
use std::sync::Arc;

use crate::blocks::{Block, Notes, Record, Section, Shift, SplitPoint, same_notes};

/// Where the top records, cells and landmarks of a block lie.
///
/// For a `source` output, an input's blocks together hold every byte of it. Otherwise what lies between top records
/// may be left out.
#[derive(Default)]
pub struct NestedNotes {
    /// In input order. Each record of the block is one of them, or lies inside one.
    pub top_records: Vec<TopRecord>,
    /// The cells of all records. Each record has one for every field of its type.
    pub cells: Vec<RawCell>,
    /// For each record, the index of its first cell.
    pub first_cells: Vec<u32>,
    /// In the order of their starts.
    pub landmarks: Vec<Landmark>,
    /// Where the input's own bytes end. Cutting appends more to the block.
    pub input_end: u32,
}

/// A record that has no parent, with all under it. It is the default document, and no block ends inside it.
#[derive(Clone)]
pub struct TopRecord {
    pub start: u32,
    pub end: u32,
    /// Its index in the block.
    pub record: u32,
    /// The innermost thing that encloses it.
    pub enclosure: Option<Arc<Enclosure>>,
}

/// A cell as it stands in the input, before the cutter decodes and unescapes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RawCell {
    /// Counted from the start of its record.
    pub start: u32,
    pub len: u32,
    /// Flags that each format defines in its `cell_kind` module. They are 0 for a missing cell.
    pub kind: u8,
}

impl RawCell {
    /// Where it lies in its block.
    #[inline(always)]
    pub fn bytes(&self, record: &Record) -> Range<usize> {
        let start = (record.start + self.start) as usize;
        start..start + self.len as usize
    }
}

/// Some bytes outside any record that the format's copier must find again, such as a tag of XML's root.
#[derive(Clone, Copy, Debug)]
pub struct Landmark {
    pub start: u32,
    pub end: u32,
    /// Each format defines its own kinds.
    pub kind: u8,
}

/// An element, array or object around top records. A reject file has its `opening` before them and its `closing` after.
pub struct Enclosure {
    pub outer: Option<Arc<Enclosure>>,
    pub opening: Vec<u8>,
    pub closing: Vec<u8>,
    /// Each format defines its own kinds.
    pub kind: u8,
}

impl Enclosure {
    /// An enclosure and those around it, outermost first.
    pub fn chain(innermost: &Option<Arc<Enclosure>>) -> Vec<Arc<Enclosure>> {
        let mut chain: Vec<_> = std::iter::successors(innermost.clone(), |inner| inner.outer.clone()).collect();
        chain.reverse();
        chain
    }
}

/// The notes of a block that no framer has filled.
static EMPTY: NestedNotes = NestedNotes {
    top_records: Vec::new(),
    cells: Vec::new(),
    first_cells: Vec::new(),
    landmarks: Vec::new(),
    input_end: 0,
};

impl NestedNotes {
    pub fn of(block: &Block) -> &NestedNotes {
        block.notes().unwrap_or(&EMPTY)
    }

    /// Lends a block's bytes for a cutter to append to, together with its records and notes.
    pub fn for_cutting(block: &mut Block) -> (&mut Vec<u8>, &[Record], &NestedNotes) {
        let (bytes, records, notes) = block.open_for_cutting();
        (bytes, records, notes.unwrap_or(&EMPTY))
    }

    /// Gives the notes to their block, whose bytes are complete.
    pub fn attach_to(mut self, block: &mut Block) {
        self.input_end = block.bytes.len() as u32;
        block.notes = Some(Box::new(self));
    }

    #[inline]
    pub fn cells_of(&self, record: u32) -> &[RawCell] {
        let first = |record: u32| self.first_cells.get(record as usize).map_or(self.cells.len(), |&at| at as usize);
        &self.cells[first(record)..first(record + 1)]
    }

    /// The index among the top records of the one that holds a record.
    pub fn top_of(&self, record: u32) -> usize {
        self.top_records.partition_point(|top| top.record <= record) - 1
    }

    /// The indexes of the records in the top record with this index, in a block of `count` records.
    pub fn records_in(&self, top: usize, count: usize) -> Range<usize> {
        let end = self.top_records.get(top + 1).map_or(count, |next| next.record as usize);
        self.top_records[top].record as usize..end
    }

    /// Takes out the top record with this index, and all that follows it.
    pub fn split_at_top(&mut self, top: usize) -> NestedNotes {
        let TopRecord { start, record, .. } = self.top_records[top];
        let mut first_cells = self.first_cells.split_off(self.first_cells.len().min(record as usize));
        let first_cell = first_cells.first().copied().unwrap_or(self.cells.len() as u32);
        first_cells.iter_mut().for_each(|first| *first -= first_cell);
        NestedNotes {
            top_records: self.top_records.split_off(top),
            cells: self.cells.split_off(first_cell as usize),
            first_cells,
            landmarks: self.landmarks.split_off(self.landmarks.partition_point(|landmark| landmark.start < start)),
            input_end: std::mem::replace(&mut self.input_end, start),
        }
    }
}

impl Notes for NestedNotes {
    fn shift(&mut self, by: Shift) {
        for top in &mut self.top_records {
            top.start = top.start.wrapping_add(by.bytes);
            top.end = top.end.wrapping_add(by.bytes);
            top.record = top.record.wrapping_add(by.records);
        }
        for landmark in &mut self.landmarks {
            landmark.start = landmark.start.wrapping_add(by.bytes);
            landmark.end = landmark.end.wrapping_add(by.bytes);
        }
        self.input_end = self.input_end.wrapping_add(by.bytes);
    }

    fn append(&mut self, next: Box<dyn Notes>) {
        let next = same_notes::<NestedNotes>(next);
        let cells_before = self.cells.len() as u32;
        self.top_records.extend(next.top_records);
        self.first_cells.extend(next.first_cells.iter().map(|first| first + cells_before));
        self.cells.extend(next.cells);
        self.landmarks.extend(next.landmarks);
        self.input_end = next.input_end;
    }

    fn split_off(&mut self, at: &SplitPoint<'_>) -> (Box<dyn Notes>, u32) {
        let tail = self.split_at_top(self.top_of(at.record));
        (Box::new(tail), self.input_end)
    }

    #[inline]
    fn size(&self) -> usize {
        size_of_val(&self.top_records[..]) + size_of_val(&self.cells[..]) + size_of_val(&self.landmarks[..])
    }

    fn needs_bytes(&self) -> bool {
        true
    }

    fn section_of(&self, records: &[Record], record: usize) -> Option<Section> {
        let records = self.records_in(self.top_of(record as u32), records.len());
        Some(Section { records, is_document: true, problem: None })
    }
}
