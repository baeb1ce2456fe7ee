//! Copies a block's chosen records for a reject file or a `source` output: the input's own bytes, without the others.

use super::cell_kind::{ATTRIBUTE, OWN_TEXT_ONLY};
use super::content::trimmed;
use super::edit::{TextEdit, copy_edited};
use super::join::fragment_kind;
use super::repair::Repairer;
use super::root::{EMPTY_ROOT, ROOT_END, ROOT_START, root_is_record};
use super::settings::Xml;
use crate::blocks::{Block, CopyKind, Record, Selection, Unwritable};
use crate::format::nested::{CopiedText, NestedNotes};

pub(super) fn copy(settings: &Xml, block: &Block, selection: &Selection<'_>) -> Result<CopiedText, Unwritable> {
    let kept = block.with_ancestors(selection.chosen.to_vec());
    let mut copied = CopiedText::default();
    copied.listed = selection.listed(&kept);
    let copier = BlockCopier { settings, block, notes: NestedNotes::of(block), selection, kept };
    match selection.kind {
        CopyKind::Source => copier.copy_source(&mut copied)?,
        CopyKind::Rejects { .. } => copier.copy_rejects(&mut copied)?,
    }
    Ok(copied)
}

struct BlockCopier<'a, 's> {
    settings: &'a Xml,
    block: &'a Block,
    notes: &'a NestedNotes,
    selection: &'a Selection<'s>,
    /// For each record, whether it is copied.
    kept: Vec<bool>,
}

impl BlockCopier<'_, '_> {
    /// Makes a fragment of each top record that is kept.
    fn copy_rejects(&self, copied: &mut CopiedText) -> Result<(), Unwritable> {
        let mut edits = Vec::new();
        for (top_index, top) in self.notes.top_records.iter().enumerate() {
            if !self.kept[top.record as usize] {
                continue;
            }
            self.edit_top_record(top_index, &mut edits)?;
            copy_edited(&self.block.bytes, top.start as usize..top.end as usize, &mut edits, &mut copied.bytes);
            copied.end_fragment(fragment_kind::REJECT, top.enclosure.clone());
        }
        Ok(())
    }

    /// Copies the kept records with their repairs, and all that lies between top records.
    fn copy_source(&self, copied: &mut CopiedText) -> Result<(), Unwritable> {
        let mut edits = Vec::new();
        for top_index in 0..self.notes.top_records.len() {
            self.edit_top_record(top_index, &mut edits)?;
        }
        // If the root is a record and is left out, nothing of the input is left.
        if root_is_record(self.notes) && !self.kept[0] {
            return Ok(());
        }
        let landmark = |kind| self.notes.landmarks.iter().find(|landmark| landmark.kind == kind);
        let input_end = self.notes.input_end as usize;
        let body_start = landmark(ROOT_START).map_or(0, |tag| tag.end as usize);
        let body_end = landmark(ROOT_END).map_or(input_end, |tag| tag.start as usize);
        let body_kind = if landmark(EMPTY_ROOT).is_some() { fragment_kind::EMPTY_INPUT } else { fragment_kind::BODY };
        let fragments = [
            (fragment_kind::HEAD, 0..body_start),
            (body_kind, body_start..body_end),
            (fragment_kind::TAIL, body_end..input_end),
        ];
        for (kind, range) in fragments.into_iter().filter(|(_, range)| !range.is_empty()) {
            if kind == fragment_kind::BODY {
                copy_edited(&self.block.bytes, range, &mut edits, &mut copied.bytes);
            } else {
                copied.bytes.extend_from_slice(&self.block.bytes[range]);
            }
            copied.end_fragment(kind, None);
        }
        Ok(())
    }

    /// Adds the edits that a copy makes to the records in one top record.
    fn edit_top_record(&self, top_index: usize, edits: &mut Vec<TextEdit>) -> Result<(), Unwritable> {
        let top = &self.notes.top_records[top_index];
        let records = &self.block.records[self.notes.records_in(top_index, self.kept.len())];
        // The repairer parses the top record again, so it is made only when there is a repair.
        let mut repairer = None;
        for (record, index) in records.iter().zip(top.record..) {
            if !self.kept[index as usize] {
                self.leave_out(record, edits);
                continue;
            }
            if self.selection.kind == CopyKind::Source {
                self.trim_fields(record, index, edits);
            }
            for (field, value) in (self.selection.repairs)(index) {
                let repairer =
                    repairer.get_or_insert_with(|| Repairer::new(self.block, top.start as usize..top.end as usize));
                repairer
                    .set(self.settings, index, field, value)
                    .map_err(|why| Unwritable { line: record.line, why })?;
            }
        }
        if let Some(repairer) = repairer {
            repairer.add_edits(edits).map_err(|why| Unwritable { line: self.block.record(top.record).line, why })?;
        }
        Ok(())
    }

    /// Removes a record that is not kept, unless it goes with its parent anyway.
    fn leave_out(&self, record: &Record, edits: &mut Vec<TextEdit>) {
        if record.parent == Record::NO_PARENT || self.kept[record.parent as usize] {
            edits.push(TextEdit::removal(record.content()));
        }
    }

    /// Takes the white space from the ends of a record's elements that are fields.
    fn trim_fields(&self, record: &Record, index: u32, edits: &mut Vec<TextEdit>) {
        let fields = &self.settings.fields[usize::from(record.record_type)];
        for (cell, field) in self.notes.cells_of(index).iter().zip(fields) {
            if field.trims && cell.kind & (ATTRIBUTE | OWN_TEXT_ONLY) == 0 {
                let whole = cell.bytes(record);
                let text = trimmed(&self.block.bytes, whole.clone());
                let ends = [whole.start..text.start, text.end..whole.end];
                edits.extend(ends.into_iter().filter(|end| !end.is_empty()).map(TextEdit::removal));
            }
        }
    }
}
