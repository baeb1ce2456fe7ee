//! The sections that a block of EDI input is made of.

use std::ops::Range;
use std::sync::Arc;

use super::envelope::MESSAGE;
use super::syntax::Syntax;
use crate::blocks::{Block, EnvelopeProblem, Notes, Record, Section, Shift, SplitPoint, same_notes};

/// The sections of a block, in order. They cover all its bytes, except those of ancestors from earlier blocks.
#[derive(Default)]
pub(super) struct EdiNotes {
    pub sections: Vec<EdiSection>,
}

/// A message, or the header or trailer of an interchange or group. No block ends inside one.
#[derive(Clone)]
pub(super) struct EdiSection {
    pub kind: SectionKind,
    pub bytes: Range<usize>,
    /// Where its first segment starts, past any UNA.
    pub first_segment: usize,
    pub syntax: Arc<Syntax>,
    /// Set if it ends in a trailer that is wrong.
    pub problem: Option<EnvelopeProblem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SectionKind {
    /// The start of an interchange or group.
    Header {
        level: usize,
    },
    /// The end of an interchange or group. It is empty if it held no group or message.
    Trailer {
        level: usize,
        is_empty: bool,
    },
    Message,
    /// A message of a type that the job does not read.
    SkippedMessage,
}

impl EdiSection {
    pub(super) fn is_message(&self) -> bool {
        matches!(self.kind, SectionKind::Message | SectionKind::SkippedMessage)
    }

    /// Behind this section, the records of this level and of all deeper ones are closed.
    pub(super) fn first_closed_level(&self) -> usize {
        match self.kind {
            SectionKind::Header { level } => level + 1,
            SectionKind::Trailer { level, .. } => level,
            SectionKind::Message | SectionKind::SkippedMessage => MESSAGE,
        }
    }

    /// The indexes of its records among those of its block.
    pub(super) fn records(&self, records: &[Record]) -> Range<usize> {
        let first_record_from = |at: usize| records.partition_point(|record| (record.start as usize) < at);
        first_record_from(self.bytes.start)..first_record_from(self.bytes.end)
    }

    /// The section as cleansing sees it.
    pub(super) fn for_cleansing(&self, records: &[Record]) -> Section {
        Section { records: self.records(records), is_document: self.is_message(), problem: self.problem.clone() }
    }
}

impl EdiNotes {
    pub(super) fn sections_of(block: &Block) -> &[EdiSection] {
        block.notes::<EdiNotes>().map_or(&[], |notes| &notes.sections)
    }
}

impl Notes for EdiNotes {
    fn shift(&mut self, by: Shift) {
        let shifted = |at: usize| (at as u32).wrapping_add(by.bytes) as usize;
        for section in &mut self.sections {
            section.bytes = shifted(section.bytes.start)..shifted(section.bytes.end);
            section.first_segment = shifted(section.first_segment);
        }
    }

    fn append(&mut self, next: Box<dyn Notes>) {
        self.sections.extend(same_notes::<EdiNotes>(next).sections);
    }

    fn split_off(&mut self, at: &SplitPoint<'_>) -> (Box<dyn Notes>, u32) {
        let later =
            self.sections.split_off(self.sections.partition_point(|section| section.bytes.end <= at.byte as usize));
        let start = later.first().map_or(at.byte, |section| section.bytes.start as u32);
        (Box::new(EdiNotes { sections: later }), start)
    }

    fn size(&self) -> usize {
        size_of_val(&self.sections[..])
    }

    fn needs_bytes(&self) -> bool {
        !self.sections.is_empty()
    }

    /// An ancestor from an earlier block is in no section.
    fn section_of(&self, records: &[Record], record: usize) -> Option<Section> {
        let start = records[record].start as usize;
        let section = self.sections[..self.sections.partition_point(|section| section.bytes.start <= start)].last()?;
        Some(section.for_cleansing(records))
    }

    fn sections_with_problems(&self, records: &[Record]) -> Vec<Section> {
        self.sections
            .iter()
            .filter(|section| section.problem.is_some())
            .map(|section| section.for_cleansing(records))
            .collect()
    }
}
