//! Has an input's records outlined, and moves the ends of its blocks so that none ends inside a document.

use std::sync::Arc;

use super::block::{Block, Role, Sequence};
use super::document_keys::{CutRecords, continues_document};
use super::listing::{Standing, Standings};
use super::outline::{Outline, Outliner, type_edge_lines};
use super::tree::{Nesting, RecordTree};
use crate::error::{Error, Result};
use crate::problem::show::Escaped;

/// The most that is held in memory while a verdict is open.
pub const HELD_LIMIT: usize = 256 << 20;
/// The advice for a document that passes [`HELD_LIMIT`].
pub const SMALLER_DOCUMENT: &str = "choose a smaller `document`, or \"file\"";

/// The blocks of one input as its format frames them.
pub trait BlockSource {
    /// The next block. The records before a failure come first, and the failure after them.
    fn next_block(&mut self) -> Result<Option<Block>>;

    /// A stop or a warning for an input that has ended. `taken` says which record types took any of its records.
    fn judge_end(&self, _taken: &[bool]) -> Result<Option<String>> {
        Ok(None)
    }
}

pub struct Regrouper {
    outliner: Box<dyn Outliner>,
    outline: Outline,
    /// Whether every record is of the job's only type, and a document of its own, so that there is nothing to outline.
    is_flat: bool,
    /// Whether the last block must be marked as such, which takes holding each block until the next is seen.
    marks_last: bool,
    /// If the input is a reject file: its records that are not plain rejects.
    standings: Standings,
    /// How many records have been numbered, where blocks are handed on as they come.
    count: u64,
    /// The records whose document may go on in the next block.
    held: Option<Block>,
    /// What the source gave after its last records: footer lines, a failure or the end. It waits for `held` to go first.
    after_records: Option<Result<Option<Block>>>,
}

impl Regrouper {
    pub fn new(tree: Arc<RecordTree>, outliner: Box<dyn Outliner>) -> Regrouper {
        let is_flat = match &tree.types[..] {
            [only] => tree.nesting == Nesting::ByOrder && !only.has_when && !only.trailer && !tree.is_keyed(),
            _ => false,
        };
        let taken = vec![false; tree.types.len()];
        Regrouper {
            outliner,
            outline: Outline { tree, open: Vec::new(), taken, is_open_ended: false },
            is_flat,
            marks_last: false,
            standings: Standings::default(),
            count: 0,
            held: None,
            after_records: None,
        }
    }

    /// Has it set [`Sequence::is_last`](super::Sequence::is_last).
    pub fn mark_last_block(&mut self) {
        self.marks_last = true;
    }

    /// Says that the input is a reject file which holds only part of its original, and gives what its reasons say.
    pub fn expect_partial_rejects(&mut self, standings: Standings) {
        self.outline.is_open_ended = true;
        self.standings = standings;
    }

    /// The next block that a worker can settle alone. The records before a failure come first, and the failure after.
    pub fn next(&mut self, source: &mut dyn BlockSource) -> Result<Option<Block>> {
        let Some(mut block) = self.regrouped(source)? else { return Ok(None) };
        if self.outline.tree.nesting == Nesting::Inside {
            self.number(&mut block);
        }
        if block.role == Role::Records && !self.standings.is_empty() {
            self.give_standings(&mut block);
        }
        Ok(Some(block))
    }

    fn regrouped(&mut self, source: &mut dyn BlockSource) -> Result<Option<Block>> {
        loop {
            let ready = match self.after_records.take().unwrap_or_else(|| source.next_block()) {
                Ok(Some(block)) if block.role == Role::Header => Some(self.take_header_lines(block)),
                Ok(Some(block)) if block.role == Role::Records => self.take_records(block)?,
                after_records => return self.end_records(after_records, source),
            };
            if ready.is_some() {
                return Ok(ready);
            }
        }
    }

    fn take_header_lines(&mut self, block: Block) -> Block {
        // Even an input with no records then has a last block, at which its totals are judged.
        self.held = self.marks_last.then(|| Block::new(block.origin.clone(), Role::Records));
        type_edge_lines(&self.outline.tree, block)
    }

    /// Takes a block of records, and gives a block that is ready if there is one.
    fn take_records(&mut self, mut block: Block) -> Result<Option<Block>> {
        let tree = &self.outline.tree;
        if tree.nesting == Nesting::Inside && !tree.is_keyed() {
            return Ok(if self.marks_last { self.held.replace(block) } else { Some(block) });
        }
        if self.is_flat && !self.marks_last {
            self.number(&mut block);
            return Ok(Some(block));
        }
        let mut held = self.held.take().unwrap_or_else(|| Block::new(block.origin.clone(), Role::Records));
        let first_new = held.records.len();
        if !self.is_flat {
            self.outliner.outline(&mut block, &held.records, &mut self.outline);
        }
        held.append(block);
        let Some(tail) = self.split_off_open_document(&mut held, first_new) else {
            self.check_size(&held)?;
            self.held = Some(held);
            return Ok(None);
        };
        self.held = Some(tail);
        Ok(Some(held))
    }

    /// Takes out of `held` the records that cannot be judged yet, if any others are left. Those from the index
    /// `first_new` on have just been added.
    fn split_off_open_document(&mut self, held: &mut Block, first_new: usize) -> Option<Block> {
        let tree = &self.outline.tree;
        // A format with envelopes ends its blocks between sections, where only envelopes are open.
        let all_are_ready =
            tree.nesting == Nesting::InEnvelopes && !tree.is_keyed() && self.advice_for_open(held).is_none();
        let (at, tail) = if all_are_ready {
            let end = held.records.len();
            (end, held.split_under(end, &self.outline.open))
        } else {
            let at = last_possible_start(tree, held, first_new)?;
            (at, held.split_off(at))
        };
        let ancestors = tail.own_records().start as u32;
        // The tail starts with copies of the open records that stay behind, outermost first. Its own records follow them.
        for (open, depth) in self.outline.open.iter_mut().zip(0..) {
            let stays_behind = *open < at as u32;
            *open = if stays_behind { depth } else { *open - at as u32 + ancestors };
        }
        Some(tail)
    }

    /// If an open record must be held whole with all under it: the advice for when that takes too much memory.
    fn advice_for_open(&self, held: &Block) -> Option<&'static str> {
        self.outline.open.iter().find_map(|&open| self.outline.tree.type_of(held.record(open))?.held_whole)
    }

    fn check_size(&self, held: &Block) -> Result<()> {
        if held.size() <= HELD_LIMIT {
            return Ok(());
        }
        let name = Escaped(&held.origin.name);
        let line = held.records.get(held.own_records().start).map_or(1, |record| record.line);
        let advice = self.advice_for_open(held).unwrap_or(SMALLER_DOCUMENT);
        Err(Error::stopped(format!(
            "{name}, line {line}: the document that starts here passes the limit of 256 MiB; {advice}"
        )))
    }

    /// Gives the records that are still held and, at the next call, what came after them.
    fn end_records(&mut self, mut after: Result<Option<Block>>, source: &dyn BlockSource) -> Result<Option<Block>> {
        let Some(mut held) = self.held.take() else {
            return Ok(after?.map(|footer| type_edge_lines(&self.outline.tree, footer)));
        };
        if matches!(after, Ok(None)) {
            match source.judge_end(&self.outline.taken) {
                Ok(warning) => held.warnings.extend(warning),
                Err(stop) => after = Err(stop),
            }
        }
        // After a failure every open record stays open, so that none is blamed for a missing trailer.
        held.sequence.is_last = after.is_ok();
        held.sequence.still_open = if after.is_ok() { 0 } else { Sequence::ALL_OPEN };
        self.after_records = Some(after);
        Ok(Some(held))
    }

    fn number(&mut self, block: &mut Block) {
        block.sequence.first_index = self.count + 1;
        self.count += block.records.len() as u64;
    }

    fn give_standings(&self, block: &mut Block) {
        for record in 0..block.records.len() {
            let index = block.index_in_input(record as u32);
            let found = self.standings.binary_search_by_key(&index, |&(listed, _)| listed);
            block.records[record].standing = found.map_or(Standing::default(), |at| self.standings[at].1);
        }
    }
}

/// The index of the last record, from `from` on, with which a new block can start.
fn last_possible_start(tree: &RecordTree, block: &mut Block, from: usize) -> Option<usize> {
    let least = from.max(block.own_records().start + 1);
    let end = block.records.len();
    if !tree.is_keyed() {
        return (least..end).rev().find(|&index| is_free(tree, block, index));
    }
    // Cutting the keys of all records would be slow, so it is tried on ever more records at the block's end.
    let mut reach = 8;
    loop {
        let near = end.saturating_sub(reach).max(least);
        if (near..end).any(|index| is_free(tree, block, index)) {
            // The keys are compared from a free record on, since any other belongs to the document of one before it.
            let first = (0..near).rev().find(|&index| is_free(tree, block, index)).unwrap_or(0);
            let continues = continues_by_key(tree, block, first);
            let start = (near..end).rev().find(|&index| !continues[index - first] && is_free(tree, block, index));
            if start.is_some() {
                return start;
            }
        }
        if near == least {
            return None;
        }
        reach *= 8;
    }
}

/// Whether a record is neither inside a section nor under a record that must be held whole.
fn is_free(tree: &RecordTree, block: &Block, index: usize) -> bool {
    let is_held = |ancestor: u32| tree.type_of(block.record(ancestor)).is_some_and(|own| own.held_whole.is_some());
    block.section_of(index).is_none_or(|section| section.records.start == index)
        && !block.ancestors(index as u32).any(is_held)
}

/// Cuts the records from `from` on that have keys, compares the keys, and leaves the block as it was.
fn continues_by_key(tree: &RecordTree, block: &mut Block, from: usize) -> Vec<bool> {
    let length = block.bytes.len();
    let mut cut = Vec::new();
    for record_type in (0..tree.types.len()).filter(|&index| !tree.types[index].document_key.is_empty()) {
        let is_of_type = |&index: &u32| usize::from(block.record(index).record_type) == record_type;
        let records: Vec<u32> = (from as u32..block.records.len() as u32).filter(is_of_type).collect();
        let grid = block.cut(record_type, &records, &mut Vec::new());
        cut.push(CutRecords { record_type, records, grid });
    }
    let continues = continues_document(tree, block, from, &cut);
    block.bytes.truncate(length);
    continues
}
