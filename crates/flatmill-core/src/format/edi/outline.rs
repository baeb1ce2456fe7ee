//! Gives segments their record types and parents.

use std::sync::Arc;

use super::envelope::BODY;
use super::loops::LoopWatcher;
use super::section::{EdiNotes, EdiSection};
use super::settings::Edi;
use crate::blocks::{Block, ChosenType, Outline, Outliner, Record, choose_type};

/// Works as the outliner of lines does, with three differences:
///
/// - The end of a section closes the records in it.
/// - A record that opens an envelope is closed only by the end of that envelope, not by another record.
/// - A segment that no type takes is passed over.
pub(super) struct SegmentOutliner {
    pub edi: Arc<Edi>,
}

impl Outliner for SegmentOutliner {
    fn outline(&mut self, block: &mut Block, held: &[Record], Outline { tree, open, taken, .. }: &mut Outline) {
        let segments = std::mem::take(&mut block.records);
        let mut records: Vec<Record> = Vec::with_capacity(segments.len());
        let mut problems = Vec::new();
        let mut passes_when = block.when_tester();
        let mut sections = EdiNotes::sections_of(block).iter().peekable();
        let mut loops = LoopWatcher::new(held.len() as u32);
        // The loop runs once more with `None`, to close the sections that end behind the last segment.
        for segment in segments.into_iter().map(Some).chain([None]) {
            // An index counts the held records first, and then those of this block.
            let type_at = |index: u32| {
                held.get(index as usize).unwrap_or_else(|| &records[index as usize - held.len()]).record_type
            };
            let level_at = |index: u32| self.edi.segment_types[usize::from(type_at(index))].level;

            // Close the records of the sections that end before this segment.
            let has_ended = |section: &&EdiSection| segment.is_none_or(|next| section.bytes.end <= next.start as usize);
            while let Some(section) = sections.next_if(has_ended) {
                open.retain(|&index| level_at(index) < section.first_closed_level());
            }
            let Some(mut record) = segment else { break };

            // Choose its type. Until it has one, its `record_type` is the index of its tag.
            let tag_index = record.record_type;
            let depth_of =
                |candidate: usize| tree.types[candidate].depth_among(open.iter().map(|&index| type_at(index)));
            let chosen = choose_type(tree, depth_of, |candidate| passes_when(&record, candidate));
            let Ok(ChosenType { record_type, depth }) = chosen else {
                loops.note_untaken(tag_index, &record);
                continue;
            };
            let own_type = &tree.types[record_type];
            taken[record_type] = true;
            if own_type.ignore {
                continue;
            }

            // Put it under its parent.
            let open_envelopes = open.partition_point(|&index| level_at(index) < BODY);
            open.truncate(depth.max(open_envelopes));
            record.record_type = record_type as u16;
            record.parent = open.last().copied().unwrap_or(Record::NO_PARENT);
            let index = (held.len() + records.len()) as u32;
            if !own_type.opens_envelope {
                problems.extend(loops.check_parent(block, &record, tag_index));
                if own_type.has_children {
                    loops.note_parent(index, tag_index, open);
                }
            }
            if own_type.trailer {
                open.pop();
            } else {
                open.push(index);
            }
            records.push(record);
        }
        drop(passes_when);
        block.records = records;
        block.problems = problems;
    }
}
