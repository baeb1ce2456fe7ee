//! What a block must know of the blocks before it.
//!
//! Workers settle blocks side by side. Each does all that it can alone, then waits for the carryover from the block
//! before, brings it up to date, and sends it on. That turn is short, and most jobs need none.

use std::sync::mpsc::{Receiver, Sender};

use crate::problem::Cause;
use crate::sink::Composition;
use crate::value::Value;

#[derive(Default)]
pub struct Carryover {
    /// How many records the whole run has discarded.
    pub(super) discarded: u64,
    /// Whether the problem that discards the whole input has been told.
    pub(super) has_told_file_problem: bool,
    /// `None` until the first block of a job with totals or trailers.
    pub(super) totals: Option<RunningTotals>,
    /// The records that are open at the end of the reject file, outermost first.
    pub(super) open_in_rejects: Vec<OpenRecord>,
    /// The same for a `source` output.
    pub(super) open_in_source: Vec<OpenRecord>,
    /// The duplicates that may still be open, each with its `_index`. The records under them are rejected too.
    pub(super) duplicate_parents: Vec<(u64, Cause)>,
    /// What the output's composer has made of the block before.
    pub(super) composition: Option<Composition>,
}

impl Carryover {
    /// The carryover at the start of an input, given how many records the run has discarded before it.
    pub fn after(discarded: u64) -> Carryover {
        Carryover { discarded, ..Carryover::default() }
    }
}

/// Brings a block the carryover from the block before, and takes it on to the next.
pub struct CarryoverLink {
    pub from_previous: Receiver<Carryover>,
    pub to_next: Sender<Carryover>,
}

pub(super) struct RunningTotals {
    /// Each total over all records so far. A sum may wrap, and the difference of two sums is right all the same.
    pub sums: Vec<i128>,
    /// The file, and then the open records that have totals or a trailer.
    pub open: Vec<TotalScope>,
}

/// What totals are taken over, or a trailer closes: the file, or a record with all under it.
pub(super) struct TotalScope {
    /// `None` for the file.
    pub record_type: Option<u16>,
    /// How many ancestors a record right under it has.
    pub depth: usize,
    /// Its record's `_index`.
    pub index: u64,
    pub line: u64,
    /// False if the input is a reject file that holds only a part of it.
    pub is_whole: bool,
    /// The running sums at its start.
    pub sums_before: Vec<i128>,
    pub statements: Vec<Statement>,
}

/// What the input says that a total is.
pub(super) struct Statement {
    /// The index of the total among the job's.
    pub total: usize,
    pub value: Value<'static>,
    pub line: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct OpenRecord {
    pub line: u64,
    pub record_type: u16,
}
