//! Gives segments their record types and parents.

use std::sync::Arc;

use super::Edi;
use super::envelope::BODY;
use super::loops::Loops;
use super::section::{EdiNotes, EdiSection};
use crate::blocks::{Block, ChosenType, Outline, Outliner, Record, choose_type};

/// It works as the outliner of lines does, but for three things. The end of a section closes the records in it, only its
/// own end closes an envelope, and a segment that no type takes is passed over.
pub(super) struct SegmentOutliner(pub Arc<Edi>);

impl Outliner for SegmentOutliner {
    fn outline(&mut self, block: &mut Block, held: &[Record], Outline { tree, open, taken, .. }: &mut Outline) {
        let segments = std::mem::take(&mut block.records);
        let mut records: Vec<Record> = Vec::with_capacity(segments.len());
        let mut problems = Vec::new();
        let mut passes_when = block.when_tester();
        let mut sections = EdiNotes::sections(block).iter().peekable();
        let mut loops = Loops::new(held.len() as u32);
        // The last turn has no segment. It closes the sections that end behind the last one.
        for segment in segments.into_iter().map(Some).chain([None]) {
            let type_at =
                |at: u32| held.get(at as usize).unwrap_or_else(|| &records[at as usize - held.len()]).record_type;
            let level_at = |at: u32| self.0.layouts[usize::from(type_at(at))].level;
            let has_ended = |section: &&EdiSection| segment.is_none_or(|next| section.bytes.end <= next.start as usize);
            while let Some(section) = sections.next_if(has_ended) {
                open.retain(|&at| level_at(at) < section.closes_from());
            }
            let Some(mut record) = segment else { break };
            // Until a segment has a type, this is the index of its tag.
            let tag = record.record_type;
            let depth_of = |own: usize| tree.types[own].depth_among(open.iter().map(|&at| type_at(at)));
            let Ok(ChosenType { record_type, depth }) = choose_type(tree, depth_of, |own| passes_when(&record, own))
            else {
                loops.pass(tag, &record);
                continue;
            };
            let own = &tree.types[record_type];
            taken[record_type] = true;
            if own.ignore {
                continue;
            }
            let open_envelopes = open.partition_point(|&at| level_at(at) < BODY);
            open.truncate(depth.max(open_envelopes));
            record.record_type = record_type as u16;
            record.parent = open.last().copied().unwrap_or(Record::NO_PARENT);
            let index = (held.len() + records.len()) as u32;
            if !own.opens_envelope {
                problems.extend(loops.problem(block, &record, tag));
                if own.has_children {
                    loops.open(index, tag, open);
                }
            }
            if own.trailer {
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
