//! The rejected path: a block's rejects behind their context, and the reason for each document.

use super::cleanser::Cleanser;
use super::correct::ReplacedCell;
use super::settings::Settings;
use super::verdict::Verdicts;
use crate::blocks::{
    Block, CopiedRecord, CopyKind, Extract, ListedRecord, Repetition, Selection, Standing, Unwritable,
};
use crate::error::{Error, Result};
use crate::problem::Problem;
use crate::problem::show::Escaped;

impl Cleanser {
    /// Whether each record is rejected, or is merged into one that the reject file has.
    pub(super) fn chosen_for_rejects(&self, block: &Block, verdicts: &Verdicts) -> Vec<bool> {
        let is_rejected = |record: usize| verdicts.fates[record].rejected && verdicts.read.contains(&record);
        let mut chosen: Vec<bool> = (0..block.records.len()).map(is_rejected).collect();
        if self.context && self.tree.has_merges() {
            // An ancestor is whole only with the records that are merged into it.
            let mut written = block.with_ancestors(chosen.clone());
            for index in verdicts.read.clone() {
                let record = &block.records[index];
                if self.tree.is_merged(record) && written[record.parent as usize] {
                    chosen[index] = true;
                    written[index] = true;
                }
            }
        }
        chosen
    }

    /// The block's share of the reject file. `clean` says which records give a row in this run.
    pub(super) fn copy_rejects(
        &self,
        block: &Block,
        verdicts: &Verdicts,
        clean: &[bool],
        repetitions: &[Repetition],
        corrected: &[ReplacedCell<'_>],
        settings: &Settings,
    ) -> Result<Extract> {
        let corrections = |record: u32| -> Vec<_> {
            corrected.iter().filter(|cell| cell.record == record).map(|cell| (cell.field, cell.text)).collect()
        };
        let lists_all = self.keeps_rejected() || self.tree.copies_hold_unchosen_records();
        let for_reasons = |index: u32| {
            let record = block.record(index);
            let own_type = self.tree.type_of(record)?;
            // Any other record is in a reject file only if it gave no row, so there is nothing to say of it.
            let may_have_row = lists_all || own_type.has_children || own_type.merge;
            may_have_row.then(|| ListedRecord {
                record_type: record.record_type,
                standing: self.standing(block, index as usize, verdicts, clean),
                fingerprint: corrections(index).is_empty().then(|| block.fingerprint(index)),
            })
        };
        let listing = |index: u32| {
            let listed = for_reasons(index);
            // A sheet says where each reject is, so it must learn of all that stand before it.
            (listed.is_some() || settings.sheet_unit.is_some()).then(|| copied_record(block, index, listed))
        };
        let selection = Selection {
            kind: CopyKind::Rejects { context: self.context },
            chosen: &self.chosen_for_rejects(block, verdicts),
            repetitions,
            repairs: &corrections,
            takes_empty_section: &|section| self.fate_of_empty_section(block, section, verdicts, settings).rejected,
            listing: &listing,
        };
        block.copier().copy(block, &selection).map_err(|Unwritable { line, why }| {
            let name = Escaped(&block.origin.name);
            Error::stopped(format!("{name}, line {line}: its corrections cannot be written to the reject file: {why}"))
        })
    }

    /// What a run that reads the reject file must know of this record.
    fn standing(&self, block: &Block, index: usize, verdicts: &Verdicts, clean: &[bool]) -> Standing {
        let record = &block.records[index];
        let fate = verdicts.fates[index];
        let output = self.rules[usize::from(record.record_type)].output.as_ref();
        // If its children's rows refer to it by its position, it needs another row for its position in the reject file.
        let needs_another_row = !fate.rejected && output.is_some_and(|output| output.is_referred_to_by_position);
        let has_row = record.standing.has_row() || (clean[index] && !needs_another_row);
        match (has_row, fate.rejected) {
            (true, false) if record.standing != Standing::Kept => Standing::Delivered,
            (true, _) => Standing::Kept,
            (false, true) if fate.discarded && record.standing.is_whole() => Standing::Rejected,
            (false, _) => Standing::Context,
        }
    }

    /// The block's lines of the reasons file.
    pub(super) fn reasons(&self, verdicts: &Verdicts) -> Vec<u8> {
        let mut lines = Vec::new();
        let names_format = self.lists_records();
        // Without a reason of its own, a line of an odd length could pass for whole when it is resubmitted.
        let mut odd_lines = verdicts.odd_lines.iter().peekable();
        for reason in &verdicts.reasons {
            while let Some((_, odd)) = odd_lines.next_if(|(record, _)| (*record as usize) < reason.records.start) {
                write_reason(&mut lines, odd, names_format);
            }
            write_reason(&mut lines, &verdicts.problems[reason.problem], names_format);
        }
        odd_lines.for_each(|(_, odd)| write_reason(&mut lines, odd, names_format));
        lines
    }
}

pub(super) fn copied_record(block: &Block, record: u32, listed: Option<ListedRecord>) -> CopiedRecord {
    CopiedRecord {
        index: block.index_in_input(record),
        record_type: block.record(record).record_type,
        listed,
        place: None,
    }
}

/// Appends one line of a reasons file.
///
/// With `names_format`, the line says that the file has format 2. Such a file must end with a line that has the key `run`,
/// so a reader can tell when that last line is missing.
pub fn write_reason(lines: &mut Vec<u8>, reason: &Problem, names_format: bool) {
    #[derive(serde::Serialize)]
    struct ReasonLine<'a> {
        #[serde(flatten)]
        reason: &'a Problem,
        #[serde(skip_serializing_if = "Option::is_none")]
        format: Option<u8>,
    }
    let line = ReasonLine { reason, format: names_format.then_some(2) };
    serde_json::to_writer(&mut *lines, &line).expect("a reason is plain data");
    lines.push(b'\n');
}
