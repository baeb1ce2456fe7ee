//! The pieces that a block of EDI input is made of.

use std::ops::Range;
use std::sync::Arc;

use super::envelope::MESSAGE;
use super::syntax::Syntax;
use crate::format::Block;

/// A message, or a segment of the envelopes around messages. No block ends inside one.
#[derive(Clone)]
pub struct Piece {
    pub part: Part,
    pub bytes: Range<usize>,
    /// Where its first segment starts, past any UNA.
    pub first: usize,
    pub syntax: Arc<Syntax>,
    /// The line of a trailer that is wrong, and the words for it.
    pub fault: Option<(u64, Arc<str>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The start of an interchange or group, by its level.
    Header(usize),
    /// The end of one, and whether it held nothing.
    Trailer(usize, bool),
    Message,
    /// A message of a type that the job does not read.
    Other,
}

impl Piece {
    pub fn is_message(&self) -> bool {
        matches!(self.part, Part::Message | Part::Other)
    }

    /// The level at which all is closed behind it.
    pub fn leaves(&self) -> usize {
        match self.part {
            Part::Header(level) => level + 1,
            Part::Trailer(level, _) => level,
            Part::Message | Part::Other => MESSAGE,
        }
    }

    /// The same piece, where the bytes that were at `from` are at `to`.
    pub fn moved(self, from: usize, to: usize) -> Piece {
        let [start, end, first] = [self.bytes.start, self.bytes.end, self.first].map(|at| at - from + to);
        Piece { bytes: start..end, first, ..self }
    }
}

impl Block {
    /// The piece that holds a record. An ancestor from an earlier block is in none.
    pub fn piece_of(&self, record: usize) -> Option<&Piece> {
        let start = self.records[record].start as usize;
        self.pieces[..self.pieces.partition_point(|piece| piece.bytes.start <= start)].last()
    }

    /// The places of the records in a piece.
    pub fn records_in(&self, piece: &Piece) -> Range<usize> {
        let place = |at: usize| self.records.partition_point(|record| (record.start as usize) < at);
        place(piece.bytes.start)..place(piece.bytes.end)
    }
}
