//! Finds the records that would join the wrong parent in a copy.
//!
//! A copy lacks some records, and one of those may have been what closed an earlier parent. When the copy is read
//! again that parent is still open, and may take a record that was never its child. Such a record is a stray.

use std::collections::HashMap;

use super::carryover::OpenRecord;
use super::cleanser::Cleanser;
use crate::blocks::{Block, ChosenType, Repetition, choose_type};

pub(super) struct Stray {
    pub record: u32,
    /// The ancestors that give it its own parent back if they are written again in front of it, outermost first.
    /// It is empty if none would.
    pub ancestors: Vec<u32>,
}

impl Cleanser {
    /// Follows a copy of the records flagged in `copied` as the job would read it again.
    ///
    /// `open` has the records that are open at the end of the copy so far, and is brought up to date.
    pub(super) fn strays(&self, block: &Block, copied: &[bool], open: &mut Vec<OpenRecord>) -> Vec<Stray> {
        let mut passes_when = block.when_tester();
        let mut strays = Vec::new();
        let depth_of = |index: u32| block.ancestors(index).count();
        for index in (0..copied.len()).filter(|&index| copied[index]) {
            let record = &block.records[index];
            let Some(own_type) = self.tree.type_of(record).filter(|own| !own.ignore) else { continue };
            let depth = depth_of(index as u32);
            let this = OpenRecord { line: record.line, record_type: record.record_type };
            // An earlier block has copied this ancestor already.
            if open.get(depth) == Some(&this) {
                continue;
            }
            let mut is_read_rightly = |index: u32| {
                let record = block.record(index);
                let depth = |own: usize| self.tree.types[own].depth_among(open.iter().map(|open| open.record_type));
                let right = ChosenType { record_type: record.record_type.into(), depth: depth_of(index) };
                choose_type(&self.tree, depth, |own| passes_when(record, own)) == Ok(right)
            };
            let follows_gap = index <= block.own_records().start || !copied[index - 1];
            if follows_gap && open.len() > depth && !is_read_rightly(index as u32) {
                let mut ancestors: Vec<_> = block.ancestors(index as u32).collect();
                let needed = ancestors.iter().position(|&ancestor| is_read_rightly(ancestor)).map_or(0, |at| at + 1);
                ancestors.truncate(needed);
                ancestors.reverse();
                strays.push(Stray { record: index as u32, ancestors });
            }
            open.truncate(depth);
            if own_type.trailer {
                open.pop();
            } else {
                open.push(this);
            }
        }
        strays
    }

    /// What to write again in front of each stray: its ancestors, and the records merged into those so far.
    pub(super) fn repetitions_for(&self, block: &Block, strays: Vec<Stray>) -> Vec<Repetition> {
        let mut merged_into = HashMap::<u32, Vec<u32>>::new();
        for (record, index) in block.records.iter().zip(0..).filter(|(record, _)| self.tree.is_merged(record)) {
            merged_into.entry(record.parent).or_default().push(index);
        }
        let mut repetitions = Vec::new();
        for Stray { record, ancestors: mut again } in strays {
            // The list grows while it is gone through, since a merged record may have merged records of its own.
            let mut next = 0;
            while let Some(above) = again.get(next) {
                let merged = merged_into.get(above).into_iter().flatten();
                let merged: Vec<_> = merged.filter(|&&index| index < record && !again.contains(&index)).collect();
                again.extend(merged);
                next += 1;
            }
            again.sort_unstable();
            repetitions.extend(again.into_iter().map(|ancestor| Repetition { ancestor, before: record }));
        }
        repetitions
    }
}
