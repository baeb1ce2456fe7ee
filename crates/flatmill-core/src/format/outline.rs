//! Gives each record its type and parent, and regroups blocks so that none ends inside a document.

use std::io::Read;
use std::sync::Arc;

use super::choice::{choose, unknown};
use super::edi::{BODY, Loops, Piece};
use super::lines::HELD_LIMIT;
use super::{Block, Fault, Framer, Record, Role, Standing, Standings, Tree};
use crate::error::{Error, Result};
use crate::problem::show::{Escaped, first_chars};
use crate::problem::{Cause, Kind};

/// What helps if a document passes [`HELD_LIMIT`].
pub const SMALLER_DOCUMENT: &str = "choose a smaller `document`, or \"file\"";

pub struct Outliner {
    framer: Box<dyn Framer>,
    tree: Arc<Tree>,
    /// Whether every line is a record of the one type, and a document of its own.
    flat: bool,
    /// Whether an ending block must be told from the others.
    marks_last: bool,
    /// In a reject file: the records that are not plain rejects.
    pub standings: Standings,
    /// Whether records may follow the file's trailer, as they do in a reject file with parts of several inputs.
    pub open_ended: bool,
    count: u64,
    /// The records whose document may go on.
    held: Option<Block>,
    /// What follows `held`, once that is handed over.
    after: Option<Result<Option<Block>>>,
    /// The places in `held` of the open records, outermost first.
    open: Vec<u32>,
    /// A line that fits no type may have been any of the open records' successor, so they take no more children.
    broken: bool,
    past_trailer: bool,
    /// Whether each record type has taken a line.
    taken: Vec<bool>,
}

impl Outliner {
    pub fn new(framer: Box<dyn Framer>, tree: Arc<Tree>, marks_last: bool) -> Outliner {
        let flat = matches!(&tree.types[..], [only] if !tree.outlined && !only.has_when && !only.trailer && only.key.is_empty());
        Outliner {
            taken: vec![false; tree.types.len()],
            framer,
            tree,
            flat,
            marks_last,
            standings: Standings::default(),
            open_ended: false,
            count: 0,
            held: None,
            after: None,
            open: Vec::new(),
            broken: false,
            past_trailer: false,
        }
    }

    /// Adds a block's lines to those held, and hands over as many as can be judged.
    fn take(&mut self, mut block: Block) -> Result<Option<Block>> {
        let held = self.held.get_or_insert_with(|| Block::new(block.origin.clone(), Role::Records));
        let from = held.records.len();
        if self.tree.outlined {
            let children = block.records.iter_mut().filter(|record| record.parent != Record::TOP);
            children.for_each(|record| record.parent += from as u32);
            held.extend(block);
        } else {
            if !self.flat {
                self.outline(&mut block, from);
            }
            self.held.as_mut().expect("just inserted").append(block);
        }
        let held = self.held.as_mut().expect("just inserted");
        let advice = self.open.iter().find_map(|&at| self.tree.node(&held.records[at as usize])?.held);
        // Between messages only envelopes are open, so no record need wait for the next block.
        let is_whole = self.tree.standard.is_some() && !self.tree.is_keyed() && advice.is_none();
        let Some(cut) = is_whole.then_some(held.records.len()).or_else(|| last_cut(&self.tree, held, from)) else {
            if held.size() <= HELD_LIMIT {
                return Ok(None);
            }
            let line = held.records.get(held.context.len()).map_or(1, |record| record.line);
            let (name, advice) = (Escaped(&held.origin.name), advice.unwrap_or(SMALLER_DOCUMENT));
            let failure = Error::stopped(format!(
                "{name}, line {line}: the document that starts here passes the limit of 256 MiB; {advice}"
            ));
            self.held = None;
            return Err(failure);
        };
        let tail = if is_whole { held.split_under(cut, &self.open) } else { held.split_off(cut) };
        let context = tail.context.len() as u32;
        for (open, depth) in self.open.iter_mut().zip(0..) {
            *open = open.checked_sub(cut as u32).map_or(depth, |index| index + context);
        }
        Ok(self.held.replace(tail))
    }

    /// Types the lines of a block that is about to follow `from` held records. Parents are places among them all.
    fn outline(&mut self, block: &mut Block, from: usize) {
        let (tree, cutter, lines) =
            (self.tree.clone(), block.origin.cutter.clone(), std::mem::take(&mut block.records));
        let (mut records, mut skipped, mut faults) =
            (Vec::<Record>::with_capacity(lines.len()), Vec::new(), Vec::new());
        let held = &self.held.as_ref().expect("a block is held").records;
        let mut holds = cutter.tester(block);
        let mut pieces = block.pieces.iter().peekable();
        let mut loops = Loops::new(from as u32);
        // One more turn closes what ends behind the last record.
        for record in lines.into_iter().map(Some).chain([None]) {
            let table_at = |at: u32| held.get(at as usize).unwrap_or_else(|| &records[at as usize - from]).table;
            let level = |at: u32| tree.types[usize::from(table_at(at))].level;
            let is_past = |piece: &&Piece| record.is_none_or(|record| piece.bytes.end <= record.start as usize);
            while let Some(piece) = pieces.next_if(is_past) {
                self.open.retain(|&at| level(at) < piece.leaves());
            }
            let Some(mut record) = record else { break };
            let open = if self.broken { &[][..] } else { &self.open[..] };
            let depth = |table: usize| match &tree.types[table] {
                node if self.past_trailer && !node.ignore => None,
                node => node.depth_among(open.iter().map(|&at| table_at(at))),
            };
            // A line that has no place of its own lies under the innermost open record that can have children.
            let innermost = |open: &mut Vec<u32>| {
                open.pop_if(|&mut at| !tree.types[usize::from(table_at(at))].has_children);
                open.last().copied().unwrap_or(Record::TOP)
            };
            let index = records.len() as u32;
            // Until a segment is typed, this stands for its tag.
            let tag = record.table;
            let chosen = choose(&tree, depth, |table| holds(&record, table));
            if let Ok((table, _)) = chosen {
                self.taken[table] = true;
            }
            match chosen {
                // It may be many lines that lack their ends, so `long_line` has the last word.
                Ok((table, _)) if tree.types[table].ignore && record.long => {
                    (record.table, record.parent) = (table as u16, innermost(&mut self.open));
                }
                // A segment that no type takes stays among the bytes of its message.
                Err(_) if tree.standard.is_some() => {
                    loops.pass(tag, &record);
                    continue;
                }
                Ok((table, _)) if tree.types[table].ignore => {
                    skipped.extend(tree.keeps_skipped.then_some(record));
                    continue;
                }
                Ok((table, depth)) => {
                    // Only its own end closes an envelope, so all that it holds lies under it.
                    let envelopes = tree.standard.map_or(0, |_| self.open.partition_point(|&at| level(at) < BODY));
                    self.open.truncate(depth.max(envelopes));
                    (record.table, record.parent) = (table as u16, self.open.last().copied().unwrap_or(Record::TOP));
                    self.broken = false;
                    if tree.standard.is_some() && tree.types[table].level == BODY {
                        faults.extend(loops.fault(block, &record, tag));
                        if tree.types[table].has_children {
                            loops.open(from as u32 + index, tag, &self.open);
                        }
                    }
                    if !tree.types[table].trailer {
                        self.open.push(from as u32 + index);
                    } else if self.open.pop().is_none() {
                        self.past_trailer = !self.open_ended;
                    }
                }
                Err(nearest) => {
                    record.parent = innermost(&mut self.open);
                    let value = Some(first_chars(&block.text(&record), 1000).into());
                    let why = unknown(&tree, nearest, self.past_trailer, self.broken && !self.open.is_empty());
                    faults.push(Fault {
                        record: index,
                        field: None,
                        value,
                        cause: Cause::Value(Kind::UnknownRecord, why.into()),
                    });
                    (record.table, self.broken) = (Record::UNKNOWN, true);
                }
            }
            records.push(record);
        }
        drop(holds);
        block.skipped.extend(skipped);
        block.skipped.sort_by_key(|line| line.line);
        (block.records, block.faults) = (records, faults);
    }

    /// Types header or footer lines, as far as they could stand alone.
    fn edge(&self, mut block: Block) -> Block {
        let (cutter, mut lines) = (block.origin.cutter.clone(), std::mem::take(&mut block.records));
        let mut holds = cutter.tester(&block);
        for line in &mut lines {
            let chosen = choose(&self.tree, |_| Some(0), |table| holds(line, table)).ok();
            line.table = chosen
                .filter(|&(table, _)| !self.tree.types[table].ignore)
                .map_or(Record::UNKNOWN, |(table, _)| table as u16);
        }
        drop(holds);
        Block { records: lines, ..block }
    }
}

impl Framer for Outliner {
    fn next(&mut self, input: &mut dyn Read) -> Result<Option<Block>> {
        let mut block = self.regrouped(input)?;
        if let Some(block) = block.as_mut().filter(|_| self.tree.outlined) {
            (block.first_index, self.count) = (self.count + 1, self.count + block.records.len() as u64);
            block.nest.len = block.bytes.len();
        }
        if let Some(block) = block.as_mut().filter(|block| block.role == Role::Records && !self.standings.is_empty()) {
            for record in 0..block.records.len() {
                let found = self.standings.binary_search_by_key(&block.index(record as u32), |&(index, _)| index);
                block.records[record].standing = found.map_or(Standing::default(), |at| self.standings[at].1);
            }
        }
        Ok(block)
    }
}

impl Outliner {
    fn regrouped(&mut self, input: &mut dyn Read) -> Result<Option<Block>> {
        loop {
            let mut end = match self.after.take().unwrap_or_else(|| self.framer.next(input)) {
                Ok(Some(block)) if self.tree.outlined && !self.tree.is_keyed() => {
                    let ready = if self.marks_last { self.held.replace(block) } else { Some(block) };
                    match ready {
                        Some(ready) => return Ok(Some(ready)),
                        None => continue,
                    }
                }
                Ok(Some(block)) if block.role == Role::Header => {
                    self.held = self.marks_last.then(|| Block::new(block.origin.clone(), Role::Records));
                    return Ok(Some(self.edge(block)));
                }
                Ok(Some(mut block)) if block.role == Role::Records && self.flat && !self.marks_last => {
                    (block.first_index, self.count) = (self.count + 1, self.count + block.records.len() as u64);
                    return Ok(Some(block));
                }
                Ok(Some(block)) if block.role == Role::Records => match self.take(block)? {
                    Some(ready) => return Ok(Some(ready)),
                    None => continue,
                },
                end => end,
            };
            let Some(mut held) = self.held.take() else { return Ok(end?.map(|footer| self.edge(footer))) };
            if matches!(end, Ok(None)) {
                match self.framer.judge(&self.taken) {
                    Ok(warning) => held.warnings.extend(warning),
                    Err(stop) => end = Err(stop),
                }
            }
            let (last, still_open) = (end.is_ok(), if end.is_ok() { 0 } else { usize::MAX });
            self.after = Some(end);
            return Ok(Some(Block { last, still_open, ..held }));
        }
    }
}

/// The last record from `from` on that can start a block.
fn last_cut(tree: &Tree, block: &mut Block, from: usize) -> Option<usize> {
    let (least, len) = (from.max(block.context.len() + 1), block.records.len());
    let is_free = |block: &Block, index: usize| {
        if tree.outlined {
            return block.nest.tops[block.nest.top_of(index as u32)].record == index as u32;
        }
        block.piece_of(index).is_none_or(|piece| block.records_in(piece).start == index)
            && !block
                .ancestors(index as u32)
                .any(|above| tree.node(&block.records[above as usize]).is_some_and(|node| node.held.is_some()))
    };
    if !tree.is_keyed() {
        return (least..len).rev().find(|&index| is_free(block, index));
    }
    // Keys are cut from ever more records at the end, each time from one that is free, so that its key is known.
    let mut reach = 8;
    loop {
        let near = len.saturating_sub(reach).max(least);
        if (near..len).any(|index| is_free(block, index)) {
            let first = (0..near).rev().find(|&index| is_free(block, index)).unwrap_or(0);
            let joined = tree.joined(block, first);
            if let Some(cut) = (near..len).rev().find(|&index| !joined[index - first] && is_free(block, index)) {
                return Some(cut);
            }
        }
        if near == least {
            return None;
        }
        reach *= 8;
    }
}
