//! The clean path of a `source` output: the records themselves, repaired.

use super::cleanser::Cleanser;
use super::log::BlockRepair;
use super::settings::Settings;
use super::verdict::Verdicts;
use crate::blocks::{Block, CopyKind, Extract, Selection, Unwritable};
use crate::error::{Error, Result};
use crate::problem::show::Escaped;

impl Cleanser {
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
