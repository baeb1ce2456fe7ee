//! What a framer that outlines its own records knows of a block, beside the records.
//!
//! Such a framer (see [`super::Tree::outlined`]) gives each record its `table` and its `parent`, a place in the same
//! block, with parents before their children. A child's bytes may lie inside its parent's. Blocks end only between
//! [`Top`]s, never have the roles of header or footer, and may have no records. For a `source` output their bytes
//! are all of the input, in order; otherwise what lies between tops may be left out.

use std::ops::Range;
use std::sync::Arc;

use super::Fault;
use crate::problem::{Cause, Kind};

#[derive(Default)]
pub struct Nest {
    /// In input order. Each record is in one.
    pub tops: Vec<Top>,
    /// The cells that the framer met, if it notes any, and for each record where its own start among them.
    pub spots: Vec<Spot>,
    pub first_spots: Vec<u32>,
    /// In the order of their starts.
    pub marks: Vec<Mark>,
    /// How many of the block's bytes are input, before cutting adds to them. The outliner sets it.
    pub len: usize,
}

/// A top record with all under it, or an EDI message. It is the default document, and no block ends inside it.
#[derive(Clone)]
pub struct Top {
    pub start: u32,
    pub end: u32,
    /// Its first record's place in the block, or, if it has none, the next record's.
    pub record: u32,
    pub within: Option<Arc<Enclosure>>,
}

/// A cell as it stands in the input, from its record's start. The cutter decodes and unescapes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spot {
    pub start: u32,
    pub len: u32,
    /// The format's own flags; 0 for a missing cell.
    pub kind: u8,
}

/// How a record's structure fails to fit its paths.
#[derive(Clone, Copy, Debug)]
pub enum Misfit {
    Scattered,
    Scalar,
}

impl Misfit {
    pub fn fault(self, record: u32) -> Fault {
        let words = match self {
            Misfit::Scattered => {
                "the group with `rows = true` repeats in several places; make what holds it a record type"
            }
            Misfit::Scalar => "it has a plain value where a `path` goes on into an object",
        };
        Fault { record, field: None, value: None, cause: Cause::Said(Kind::ExtraData, words.into()) }
    }
}

/// Some of a block's bytes that its format must find again, such as an envelope's segment.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub start: u32,
    pub end: u32,
    pub kind: u8,
}

/// An element, array, object or envelope around tops, and how to write it around some of them.
pub struct Enclosure {
    pub outer: Option<Arc<Enclosure>>,
    pub opening: Vec<u8>,
    /// Empty where the joiner has to make it.
    pub closing: Vec<u8>,
    /// The format's own.
    pub kind: u8,
}

impl Enclosure {
    /// An enclosure and those around it, outermost first.
    pub fn chain(within: &Option<Arc<Enclosure>>) -> Vec<Arc<Enclosure>> {
        let mut chain: Vec<_> = std::iter::successors(within.clone(), |inner| inner.outer.clone()).collect();
        chain.reverse();
        chain
    }
}

impl Nest {
    /// A record's cells: none if the framer notes none.
    #[inline]
    pub fn spots(&self, record: u32) -> &[Spot] {
        let first = |record: u32| self.first_spots.get(record as usize).map_or(self.spots.len(), |&at| at as usize);
        &self.spots[first(record)..first(record + 1)]
    }

    /// The place among the tops of the one that holds a record.
    pub fn top_of(&self, record: u32) -> usize {
        self.tops.partition_point(|top| top.record <= record) - 1
    }

    /// The records of the top at a place, in a block of `len` records.
    pub fn records(&self, top: usize, len: usize) -> Range<usize> {
        self.tops[top].record as usize..self.tops.get(top + 1).map_or(len, |next| next.record as usize)
    }

    /// The memory that it takes.
    pub fn size(&self) -> usize {
        size_of_val(&self.tops[..]) + size_of_val(&self.spots[..]) + size_of_val(&self.marks[..])
    }

    /// Takes in another, whose bytes and records move on by so many, with wrapping.
    pub(super) fn append(&mut self, next: Nest, bytes: u32, records: u32) {
        let spots = self.spots.len() as u32;
        let spots = spots.wrapping_sub(next.first_spots.first().copied().unwrap_or(0));
        let moved = |at: u32| at.wrapping_add(bytes);
        self.tops.extend(next.tops.into_iter().map(|Top { start, end, record, within }| Top {
            start: moved(start),
            end: moved(end),
            record: record.wrapping_add(records),
            within,
        }));
        self.first_spots.extend(next.first_spots.iter().map(|first| first.wrapping_add(spots)));
        self.spots.extend(next.spots);
        self.marks.extend(next.marks.iter().map(|&mark| Mark {
            start: moved(mark.start),
            end: moved(mark.end),
            ..mark
        }));
    }

    /// Moves the top at a place, and all after it, to a new nest that starts there.
    pub(super) fn split_off(&mut self, top: usize) -> Nest {
        let Top { start, record, .. } = self.tops[top];
        let first_spots = self.first_spots.split_off(self.first_spots.len().min(record as usize));
        let spots = self.spots.split_off(first_spots.first().map_or(self.spots.len(), |&at| at as usize));
        let marks = self.marks.split_off(self.marks.partition_point(|mark| mark.start < start));
        let (rest, mut tail) =
            (Nest { tops: self.tops.split_off(top), spots, first_spots, marks, len: 0 }, Nest::default());
        tail.append(rest, start.wrapping_neg(), record.wrapping_neg());
        tail
    }
}
