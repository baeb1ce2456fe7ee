//! Copies a block's chosen records, with their repairs and without the others.

use std::ops::Range;

use super::join::fragment_kind;
use super::prune::{Pruner, is_space};
use super::repair::{CONFLICT, Repairer};
use super::settings::Json;
use crate::blocks::{Block, CopyKind, Selection, Unwritable};
use crate::format::nested::{CopiedText, NestedNotes};

pub(super) fn copy(settings: &Json, block: &Block, selection: &Selection<'_>) -> Result<CopiedText, Unwritable> {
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
    settings: &'a Json,
    block: &'a Block,
    notes: &'a NestedNotes,
    selection: &'a Selection<'s>,
    /// For each record, whether it is copied.
    kept: Vec<bool>,
}

/// A change to some of a block's bytes.
#[derive(PartialEq)]
struct BlockEdit {
    bytes: Range<usize>,
    /// The JSON that takes their place, or `None` if they are a record that is left out.
    json: Option<String>,
}

impl BlockCopier<'_, '_> {
    fn input_text(&self) -> &[u8] {
        &self.block.bytes[..self.notes.input_end as usize]
    }

    /// Copies the kept records, and all that lies between top records.
    fn copy_source(&self, copied: &mut CopiedText) -> Result<(), Unwritable> {
        let text = self.input_text();
        let mut previous_end = 0;
        for (top_index, top) in self.notes.top_records.iter().enumerate() {
            copied.bytes.extend_from_slice(&text[previous_end..top.start as usize]);
            previous_end = top.end as usize;
            if self.kept[top.record as usize] {
                self.write_top_record(top_index, &mut copied.bytes)?;
            } else {
                copied.end_fragment(fragment_kind::TEXT_BEFORE_OMISSION, None);
            }
        }
        if !text.is_empty() {
            copied.bytes.extend_from_slice(&text[previous_end..]);
            copied.end_fragment(fragment_kind::TEXT, None);
        }
        Ok(())
    }

    /// Makes a fragment of each top record that is kept.
    fn copy_rejects(&self, copied: &mut CopiedText) -> Result<(), Unwritable> {
        let text = self.input_text();
        let has_crlf = memchr::memchr(b'\n', text).is_some_and(|at| text[..at].ends_with(b"\r"));
        let kind = if has_crlf { fragment_kind::CRLF_REJECT } else { fragment_kind::LF_REJECT };
        let mut previous_end = 0;
        for (top_index, top) in self.notes.top_records.iter().enumerate() {
            if self.kept[top.record as usize] {
                if top.enclosure.is_some() {
                    copied.bytes.extend_from_slice(indent(&text[previous_end..top.start as usize]));
                }
                self.write_top_record(top_index, &mut copied.bytes)?;
                copied.end_fragment(kind, top.enclosure.clone());
            }
            previous_end = top.end as usize;
        }
        Ok(())
    }

    /// Writes a top record with its repairs, and without the children that are not kept.
    fn write_top_record(&self, top_index: usize, out: &mut Vec<u8>) -> Result<(), Unwritable> {
        let block = self.block;
        let records = self.notes.records_in(top_index, block.records.len());
        let top = &block.records[records.start];
        let mut pruner = Pruner::default();
        let mut copied_to = top.start as usize;
        let mut is_left_out = false;
        for BlockEdit { bytes, json } in self.sorted_edits(records)? {
            match block.bytes.get(copied_to..bytes.start) {
                Some(before) => pruner.write(before, out),
                // This edit starts inside the last one. That is harmless only if the last one left a record out.
                None if is_left_out => continue,
                None => return Err(Unwritable { line: top.line, why: CONFLICT.into() }),
            }
            copied_to = bytes.end;
            is_left_out = json.is_none();
            match json {
                Some(json) => {
                    pruner.write(&block.origin.encoding.encode(&json).expect("what it lacks is escaped"), out)
                }
                None => pruner.leave_out(out),
            }
        }
        pruner.write(&block.bytes[copied_to..top.end as usize], out);
        Ok(())
    }

    /// The edits to the records with these indexes, from front to back.
    fn sorted_edits(&self, records: Range<usize>) -> Result<Vec<BlockEdit>, Unwritable> {
        let mut edits = Vec::new();
        for index in records {
            let record = &self.block.records[index];
            if self.kept[index] {
                self.add_repairs(index as u32, &mut edits)?;
            } else if self.kept[record.parent as usize] {
                edits.push(BlockEdit { bytes: record.content(), json: None });
            }
        }
        // Of the edits that start at one byte, insertions come first, then omissions, then replacements.
        edits.sort_by_key(|edit| (edit.bytes.start, !edit.bytes.is_empty(), edit.json.is_some()));
        // Two fields that read one value may repair it in the same way.
        edits.dedup_by(|later, first| later == first && !first.bytes.is_empty());
        Ok(edits)
    }

    fn add_repairs(&self, index: u32, edits: &mut Vec<BlockEdit>) -> Result<(), Unwritable> {
        let repairs = (self.selection.repairs)(index);
        if repairs.is_empty() {
            return Ok(());
        }
        let record = self.block.record(index);
        let origin = &self.block.origin;
        let repairer = Repairer {
            record: &self.block.bytes[record.content()],
            record_encoding: origin.encoding,
            output_encoding: origin.recoded_from.unwrap_or(origin.encoding),
        };
        let fields = &self.settings.fields[usize::from(record.record_type)];
        let record_edits = repairer.edits(fields, self.notes.cells_of(index), &repairs);
        let start = record.start as usize;
        for edit in record_edits.map_err(|why| Unwritable { line: record.line, why })? {
            edits.push(BlockEdit { bytes: start + edit.bytes.start..start + edit.bytes.end, json: Some(edit.json) });
        }
        Ok(())
    }
}

/// The line end and indentation with which the text before a record ends, or nothing if the record starts no line.
fn indent(gap: &[u8]) -> &[u8] {
    let space_count = gap.iter().rev().take_while(|byte| is_space(byte)).count();
    let spaces = &gap[gap.len() - space_count..];
    match memchr::memrchr(b'\n', spaces) {
        Some(at) if spaces[..at].ends_with(b"\r") => &spaces[at - 1..],
        Some(at) => &spaces[at..],
        None => b"",
    }
}
