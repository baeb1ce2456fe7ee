//! What workers use to handle a block of segments. It explains problems here, cuts in `cut` and copies in `copy`.

use std::ops::Range;
use std::sync::Arc;

use super::section::EdiNotes;
use super::settings::{Edi, SegmentType};
use super::syntax::Syntax;
use crate::blocks::{Block, BlockProblem, Explainer, Record};

pub(super) struct SegmentHandler {
    pub edi: Arc<Edi>,
}

impl SegmentHandler {
    /// The syntax and the type of a record that has been given its type.
    pub(super) fn syntax_and_type<'a>(
        &'a self,
        block: &'a Block,
        record: &Record,
    ) -> Option<(&'a Syntax, &'a SegmentType)> {
        let sections = EdiNotes::sections_of(block);
        let section = sections.get(sections.partition_point(|section| section.bytes.end <= record.start as usize))?;
        Some((&section.syntax, self.edi.segment_types.get(usize::from(record.record_type))?))
    }

    /// Where a field's value lies in a record's content. A value that the segment lacks is an empty range at its end.
    fn bytes_of_field(&self, block: &Block, record: &Record, field: usize) -> Option<Range<usize>> {
        let (syntax, segment_type) = self.syntax_and_type(block, record)?;
        let address = segment_type.address_of(field)?;
        let content = &block.bytes[record.content()];
        let value = syntax.values(content, self.edi.split_of(segment_type)).find(|value| value.address == address);
        Some(value.map_or(content.len()..content.len(), |value| value.bytes))
    }
}

impl Explainer for SegmentHandler {
    fn mark(&self, block: &Block, problem: &BlockProblem) -> Range<usize> {
        let record = &block.records[problem.record as usize];
        let content = &block.bytes[record.content()];
        let of_field = problem.field.and_then(|field| self.bytes_of_field(block, record, field as usize));
        let bytes = of_field.unwrap_or(0..content.len());
        let text = block.text(record);
        let text_offset =
            |at: usize| text.floor_char_boundary(block.origin.encoding.decode_lossy(&content[..at]).len());
        text_offset(bytes.start)..text_offset(bytes.end)
    }
}
