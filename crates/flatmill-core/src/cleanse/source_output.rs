//! The clean path of a `source` output: the records themselves, repaired.

use super::carryover::OpenRecord;
use super::cleanser::Cleanser;
use super::log::BlockRepair;
use super::settings::Settings;
use super::total::Total;
use super::verdict::Verdicts;
use crate::blocks::{Block, CopyKind, Extract, Selection, Unwritable};
use crate::error::{Error, Result};
use crate::problem::Secrecy;
use crate::problem::show::Escaped;

impl Cleanser {
    /// The `delivered` records, and the filtered ones without which the output would lack a trailer or a total.
    /// `open` has the records that are open in the output before the block.
    pub(super) fn source_records(
        &self,
        block: &Block,
        mut delivered: Vec<bool>,
        verdicts: &Verdicts,
        open: &[OpenRecord],
    ) -> Vec<bool> {
        if !self.has_totals() {
            return delivered;
        }
        let speaks_for_parent = |own: u16| {
            let states = |total: &Total| total.stated.record_type() == Some(own) && !total.is_taken_under(Some(own));
            self.tree.types[usize::from(own)].trailer || self.totals.iter().any(states)
        };
        let is_needed: Vec<bool> = (0..self.rules.len() as u16).map(speaks_for_parent).collect();
        let copied = block.with_ancestors(delivered.clone());
        let is_copied = |parent: u32| {
            let is_carried = (parent as usize) < block.own_records().start;
            copied[parent as usize] || (is_carried && open.iter().any(|open| open.line == block.record(parent).line))
        };
        for index in verdicts.read.clone().filter(|&index| !verdicts.fates[index].discarded) {
            let record = &block.records[index];
            let is_needed = is_needed.get(usize::from(record.record_type)) == Some(&true) && !record.standing.has_row();
            delivered[index] |= is_needed && block.ancestors(index as u32).next().is_none_or(is_copied);
        }
        delivered
    }

    /// Copies the `delivered` records. An ancestor that is filtered out is copied too, or its children would seem to be
    /// another's. `repairs` must be in the order of their records.
    pub(super) fn copy_source(
        &self,
        block: &Block,
        verdicts: &Verdicts,
        delivered: &[bool],
        repairs: &[BlockRepair],
        settings: &Settings,
    ) -> Result<Extract> {
        let selection = Selection {
            kind: CopyKind::Source,
            chosen: delivered,
            repetitions: &[],
            repairs: &|record| self.repaired_cells(block, record, repairs),
            takes_empty_section: &|section| !self.fate_of_empty_section(block, section, verdicts, settings).discarded,
            listing: &|_| None,
        };
        block.copier().copy(block, &selection).map_err(|Unwritable { line, why }| {
            let name = Escaped(&block.origin.name);
            let why = if self.has_sensitive_fields { Secrecy::Hidden.mask_words(&why, None) } else { why };
            Error::stopped(format!("{name}, line {line}: a repaired value cannot be written as source: {why}"))
        })
    }

    /// Each of a record's repaired fields that has a cell, with its text after its last repair.
    fn repaired_cells<'a>(&self, block: &Block, record: u32, repairs: &'a [BlockRepair]) -> Vec<(usize, &'a str)> {
        let first = repairs.partition_point(|repair| repair.record < record);
        let count = repairs[first..].iter().take_while(|repair| repair.record == record).count();
        let by_field = repairs[first..first + count].chunk_by(|a, b| a.field == b.field);
        let is_read = |repair: &&BlockRepair| {
            let rules = &self.rules[usize::from(block.record(record).record_type)];
            rules.fields[repair.field as usize].value.is_none()
        };
        by_field.filter_map(<[_]>::last).filter(is_read).map(|repair| (repair.field as usize, &*repair.new)).collect()
    }
}

/// The stop for a stray. A reject file writes a stray's ancestors again, but in a `source` output they would be
/// delivered twice.
pub(super) fn stop_for_stray(block: &Block, stray: u32) -> Error {
    let (name, line) = (Escaped(&block.origin.name), block.record(stray).line);
    Error::stopped(format!(
        "{name}, line {line}: in `source` this record would join an earlier one, since the record that closed that \
         is left out; make their parent the `document`, or write another format"
    ))
}
