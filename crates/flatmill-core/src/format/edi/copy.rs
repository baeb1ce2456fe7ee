//! Chooses a block's messages, or parts of them, for a reject file or a `source` output.
//!
//! A `source` has right trailers throughout, while a message that is rejected whole stays as it stood.

use std::sync::Arc;

use super::envelope::{ExpectedTrailer, MESSAGE, Standard};
use super::handler::SegmentHandler;
use super::section::{EdiNotes, EdiSection, SectionKind};
use super::syntax::{Segment, Syntax};
use super::values::Split;
use crate::blocks::{Block, CopiedRecord, Copier, CopyKind, Extract, Record, Selection, Unwritable};

/// A section on its way to a file.
#[derive(Clone)]
pub(super) struct CopiedSection {
    pub kind: SectionKind,
    pub bytes: Vec<u8>,
    /// Where its first segment starts in `bytes`, past any UNA.
    pub first_segment: usize,
    pub syntax: Arc<Syntax>,
    /// Whether it must be written. A header or trailer without this is written only if it encloses a section with it.
    pub is_wanted: bool,
    /// What is to be reported of the records in `bytes`.
    pub listed_records: Vec<CopiedRecord>,
}

impl CopiedSection {
    pub(super) fn find_first_segment(&self) -> Segment {
        self.syntax.segment_in_whole(&self.bytes, self.first_segment).expect("a section has a segment")
    }
}

impl Copier for SegmentHandler {
    /// Copies the chosen messages, and the headers and trailers of all interchanges and groups.
    fn copy(&self, block: &Block, selection: &Selection<'_>) -> Result<Extract, Unwritable> {
        let kept = block.with_ancestors(selection.chosen.to_vec());
        let keeps_any = kept.contains(&true);
        let copier = SectionCopier { handler: self, block, selection, kept };
        let mut copies = Vec::new();
        for section in EdiNotes::sections_of(block) {
            if section.is_message() && !keeps_any && !copier.is_chosen_if_empty(section) {
                continue;
            }
            let is_wanted = copier.is_wanted(section);
            if is_wanted || !section.is_message() {
                copies.push(copier.copy(section, is_wanted)?);
            }
        }
        let has_output = copies.iter().any(|copy| copy.is_wanted);
        Ok(Extract::new(copies, has_output))
    }

    /// The joiner must see every header and trailer to know which envelopes are open.
    fn needs_every_block(&self) -> bool {
        true
    }

    /// Line ends are left out, since a file may be wrapped anywhere.
    fn essence(&self, block: &Block, record: u32) -> String {
        block.text(block.record(record)).trim().replace(['\r', '\n'], "")
    }
}

/// Copies the sections of one block.
struct SectionCopier<'a, 'selection> {
    handler: &'a SegmentHandler,
    block: &'a Block,
    selection: &'a Selection<'selection>,
    /// A flag for each record that is chosen, or is an ancestor of one that is.
    kept: Vec<bool>,
}

/// What becomes of one record's segment in a copy.
struct SegmentEdit {
    /// Where its tag starts in the block.
    tag_start: usize,
    is_kept: bool,
    /// Its new content, if it has repairs.
    repaired: Option<Vec<u8>>,
}

impl SectionCopier<'_, '_> {
    fn is_source(&self) -> bool {
        self.selection.kind == CopyKind::Source
    }

    fn is_chosen_if_empty(&self, section: &EdiSection) -> bool {
        (self.selection.takes_empty_section)(&section.for_cleansing(&self.block.records))
    }

    /// See [`CopiedSection::is_wanted`].
    fn is_wanted(&self, section: &EdiSection) -> bool {
        let records = section.records(&self.block.records);
        let has_kept_record = self.kept[records.clone()].contains(&true);
        match section.kind {
            SectionKind::Message if records.is_empty() => self.is_chosen_if_empty(section),
            SectionKind::Message => has_kept_record,
            SectionKind::SkippedMessage => !self.is_source() && self.is_chosen_if_empty(section),
            SectionKind::Trailer { is_empty: true, .. } if self.is_source() => self.is_chosen_if_empty(section),
            SectionKind::Header { .. } | SectionKind::Trailer { .. } => has_kept_record && !self.is_source(),
        }
    }

    fn copy(&self, section: &EdiSection, is_wanted: bool) -> Result<CopiedSection, Unwritable> {
        let mut edits = Vec::new();
        let mut listed_records = Vec::new();
        for index in section.records(&self.block.records) {
            let edit = self.edit(section, index)?;
            listed_records.extend(self.listing(section, index, &edit));
            edits.push(edit);
        }
        let has_edits = edits.iter().any(|edit| !edit.is_kept || edit.repaired.is_some());
        let needs_right_trailer = self.is_source() && section.problem.is_some();
        let bytes = if has_edits || needs_right_trailer {
            rebuild(self.handler.edi.standard, &self.block.bytes[..section.bytes.end], section, edits)
        } else {
            self.block.bytes[section.bytes.clone()].to_vec()
        };
        Ok(CopiedSection {
            kind: section.kind,
            bytes,
            first_segment: section.first_segment - section.bytes.start,
            syntax: section.syntax.clone(),
            is_wanted,
            listed_records,
        })
    }

    fn edit(&self, section: &EdiSection, index: usize) -> Result<SegmentEdit, Unwritable> {
        let record = &self.block.records[index];
        let is_kept = self.kept[index] || !section.is_message();
        let repairs = (self.selection.repairs)(index as u32);
        let repaired = if is_kept && !repairs.is_empty() {
            Some(self.respell(record, &repairs).map_err(|why| Unwritable { line: record.line, why })?)
        } else {
            None
        };
        Ok(SegmentEdit { tag_start: record.start as usize, is_kept, repaired })
    }

    /// What is to be reported of a record, if the record is in the copy.
    fn listing(&self, section: &EdiSection, index: usize, edit: &SegmentEdit) -> Option<CopiedRecord> {
        // A section always keeps its first and its last segment.
        let record = &self.block.records[index];
        let is_first = record.start as usize <= section.first_segment;
        let is_last = record.next as usize >= section.bytes.end;
        if !(edit.is_kept || is_first || is_last) {
            return None;
        }
        let mut copied = (self.selection.listing)(index as u32)?;
        // A trailer has no fingerprint, since its count may be corrected as it is written.
        let is_trailer = is_last && !matches!(section.kind, SectionKind::Header { .. });
        if let Some(listed) = copied.listed.as_mut().filter(|_| is_trailer) {
            listed.fingerprint = None;
        }
        Some(copied)
    }

    /// A segment's content with new texts in some fields, or the reason why they cannot be written there.
    fn respell(&self, record: &Record, repairs: &[(usize, &str)]) -> Result<Vec<u8>, String> {
        let (syntax, segment_type) =
            self.handler.syntax_and_type(self.block, record).expect("a repaired record is in a section");
        let split = self.handler.edi.split_of(segment_type);
        // The one segment that is never split is ISA, and its elements must keep their widths.
        let has_fixed_widths = matches!(split, Split::Never);
        let mut content = self.block.bytes[record.content()].to_vec();
        for &(field, text) in repairs {
            let Some(address) = segment_type.address_of(field) else { continue };
            let old = syntax.values(&content, split).find(|value| has_fixed_widths && value.address == address);
            let width = old.map_or(0, |old| syntax.decode(&content[old.bytes]).text.chars().count());
            content = syntax.write(&content, split, address, &format!("{text:width$}"))?;
        }
        Ok(content)
    }
}

/// Writes a section anew, with its edits and, if it is a message, with a right trailer. `bytes` end with the section.
///
/// A segment that is no record is kept if the record before it is.
fn rebuild(standard: Standard, bytes: &[u8], section: &EdiSection, edits: Vec<SegmentEdit>) -> Vec<u8> {
    let syntax = &section.syntax;
    let segment_at = |at: usize| syntax.segment_in_whole(bytes, at);
    let mut edits = edits.into_iter().peekable();
    let mut out = bytes[section.bytes.start..section.first_segment].to_vec();
    let mut is_kept = true;
    let mut expected: Option<ExpectedTrailer> = None;
    for segment in std::iter::successors(segment_at(section.first_segment), |before| segment_at(before.next)) {
        let edit = edits.next_if(|edit| edit.tag_start == segment.tag_start);
        if let Some(edit) = &edit {
            is_kept = edit.is_kept;
        }
        let is_first = segment.start == section.first_segment;
        let is_last = segment.next == bytes.len();
        if !(is_kept || is_first || is_last) {
            continue;
        }
        let mut content = edit.and_then(|edit| edit.repaired).unwrap_or_else(|| bytes[segment.content()].to_vec());
        if section.kind == SectionKind::Message {
            let expected = expected.get_or_insert_with(|| standard.expected_trailer(MESSAGE, syntax, &content));
            expected.count += 1;
            if is_last {
                content = standard.corrected_trailer(syntax, &content, expected).unwrap_or(content);
            }
        }
        out.extend_from_slice(&bytes[segment.start..segment.tag_start]);
        out.extend_from_slice(&content);
        out.extend_from_slice(&bytes[segment.end..segment.next]);
    }
    out
}
