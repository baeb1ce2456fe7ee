//! The sections that a block of EDI input is made of.

use std::ops::Range;
use std::sync::Arc;

use super::envelope::MESSAGE;
use super::syntax::Syntax;
use crate::blocks::{Block, EnvelopeProblem, Notes, Record, Section, Shift, SplitPoint, same_notes};

/// The sections of a block, in order. They take all its bytes, but for those of the ancestors from earlier blocks.
#[derive(Default)]
pub(super) struct EdiNotes(pub Vec<EdiSection>);

/// A message, or a segment of the envelopes around messages. No block ends inside one.
#[derive(Clone)]
pub(super) struct EdiSection {
    pub kind: SectionKind,
    pub bytes: Range<usize>,
    /// Where its first segment starts, past any UNA.
    pub first: usize,
    pub syntax: Arc<Syntax>,
    /// Set if it ends in a trailer that is wrong.
    pub problem: Option<EnvelopeProblem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SectionKind {
    /// The start of an interchange or group, by its level.
    Header(usize),
    /// The end of one, and whether it held nothing.
    Trailer(usize, bool),
    Message,
    /// A message of a type that the job does not read.
    Other,
}

impl EdiSection {
    pub(super) fn is_message(&self) -> bool {
        matches!(self.kind, SectionKind::Message | SectionKind::Other)
    }

    /// Behind this section, the records of this level and of all deeper ones are closed.
    pub(super) fn closes_from(&self) -> usize {
        match self.kind {
            SectionKind::Header(level) => level + 1,
            SectionKind::Trailer(level, _) => level,
            SectionKind::Message | SectionKind::Other => MESSAGE,
        }
    }

    /// The indexes of its records among those of its block.
    pub(super) fn records(&self, records: &[Record]) -> Range<usize> {
        let first_from = |at: usize| records.partition_point(|record| (record.start as usize) < at);
        first_from(self.bytes.start)..first_from(self.bytes.end)
    }

    /// The section as cleansing sees it.
    pub(super) fn outline(&self, records: &[Record]) -> Section {
        Section { records: self.records(records), is_document: self.is_message(), problem: self.problem.clone() }
    }
}

impl EdiNotes {
    pub(super) fn sections(block: &Block) -> &[EdiSection] {
        block.notes::<EdiNotes>().map_or(&[], |notes| &notes.0)
    }
}

impl Notes for EdiNotes {
    fn shift(&mut self, by: Shift) {
        let shifted = |at: usize| (at as u32).wrapping_add(by.bytes) as usize;
        for section in &mut self.0 {
            section.bytes = shifted(section.bytes.start)..shifted(section.bytes.end);
            section.first = shifted(section.first);
        }
    }

    fn append(&mut self, next: Box<dyn Notes>) {
        self.0.extend(same_notes::<EdiNotes>(next).0);
    }

    fn split_off(&mut self, at: &SplitPoint<'_>) -> (Box<dyn Notes>, u32) {
        let later = self.0.split_off(self.0.partition_point(|section| section.bytes.end <= at.byte as usize));
        let start = later.first().map_or(at.byte, |section| section.bytes.start as u32);
        (Box::new(EdiNotes(later)), start)
    }

    fn size(&self) -> usize {
        size_of_val(&self.0[..])
    }

    fn needs_bytes(&self) -> bool {
        !self.0.is_empty()
    }

    /// An ancestor from an earlier block is in no section.
    fn section_of(&self, records: &[Record], record: usize) -> Option<Section> {
        let start = records[record].start as usize;
        let section = self.0[..self.0.partition_point(|section| section.bytes.start <= start)].last()?;
        Some(section.outline(records))
    }

    fn sections_with_problems(&self, records: &[Record]) -> Vec<Section> {
        self.0.iter().filter(|section| section.problem.is_some()).map(|section| section.outline(records)).collect()
    }
}
