//! Finds the lines that would join the wrong parent in a copy, which lacks the record that closed that one.

use super::Cleanser;
use crate::format::{Block, Record, choose};

/// The line and the type of each record that is open at the end of a copy, outermost first.
pub type Open = Vec<(u64, u16)>;

pub struct Stray {
    pub record: u32,
    /// The ancestors that put it right if they are written again in front of it, outermost first. None may.
    pub again: Vec<u32>,
}

impl Cleanser {
    /// Whether copies tell a record's parent only by the order of their lines.
    pub fn has_strays(&self) -> bool {
        !self.tree.outlined && self.tree.standard.is_none() && self.tree.has_parents()
    }

    /// Follows a copy of the `kept` records as the job would read it again.
    pub(super) fn strays(&self, block: &Block, kept: &[bool], open: &mut Open) -> Vec<Stray> {
        let (mut holds, mut strays) = (block.origin.cutter.tester(block), Vec::new());
        let depth_of = |index: u32| block.ancestors(index).count();
        for index in (0..kept.len()).filter(|&index| kept[index]) {
            let Record { line, table, .. } = block.records[index];
            let Some(node) = self.tree.node(&block.records[index]).filter(|node| !node.ignore) else { continue };
            let depth = depth_of(index as u32);
            if open.get(depth) == Some(&(line, table)) {
                continue;
            }
            let mut reads_rightly = |index: u32| {
                let depth = |table: usize| self.tree.types[table].depth_among(open.iter().map(|&(_, table)| table));
                let record = &block.records[index as usize];
                choose(&self.tree, depth, |table| holds(record, table)) == Ok((record.table.into(), depth_of(index)))
            };
            let follows_gap = index <= block.context.len() || !kept[index - 1];
            if follows_gap && open.len() > depth && !reads_rightly(index as u32) {
                let mut again: Vec<_> = block.ancestors(index as u32).collect();
                again.truncate(again.iter().position(|&above| reads_rightly(above)).map_or(0, |at| at + 1));
                again.reverse();
                strays.push(Stray { record: index as u32, again });
            }
            open.truncate(depth);
            if node.trailer {
                open.pop();
            } else {
                open.push((line, table));
            }
        }
        strays
    }

    /// Each record to write again, with those merged into it so far, and the record in front of which it goes.
    pub(super) fn repeats(&self, block: &Block, strays: Vec<Stray>) -> Vec<(u32, u32)> {
        let is_merged = |record: &Record| self.tree.node(record).is_some_and(|node| node.merge);
        let mut merged = std::collections::HashMap::<u32, Vec<u32>>::new();
        for (record, index) in block.records.iter().zip(0..).filter(|(record, _)| is_merged(record)) {
            merged.entry(record.parent).or_default().push(index);
        }
        let mut repeats = Vec::new();
        for Stray { record, mut again } in strays {
            let mut next = 0;
            while let Some(above) = again.get(next) {
                let own = merged.get(above).into_iter().flatten();
                let own: Vec<_> = own.filter(|&&index| index < record && !again.contains(&index)).collect();
                again.extend(own);
                next += 1;
            }
            again.sort_unstable();
            repeats.extend(again.into_iter().map(|again| (again, record)));
        }
        repeats
    }
}
