//! What the later stages of a run ask of a block of lines: testing `when`, cutting, copying and pointing at problems.

use std::ops::Range;

use super::settings::Fixed;
use super::{cut, respell, when};
use crate::blocks::{Block, BlockProblem, Cutter, Explainer, Grid, Record, WhenTester};
use crate::format::lines::{LineCopier, LineEnds, LineNotes};
use crate::layout::Slot;
use crate::problem::Cause;

/// A position past the end of any line.
const LINE_END: u32 = u32::MAX;

impl Cutter for Fixed {
    fn cut(&self, block: &mut Block, record_type: usize, rows: &[u32], problems: &mut Vec<BlockProblem>) -> Grid {
        cut::cut(self, record_type, block, rows, problems)
    }

    fn when_tester<'a>(&'a self, block: &'a Block) -> WhenTester<'a> {
        when::tester(self, block)
    }
}

impl LineCopier for Fixed {
    /// Trailing spaces do not count, unless they may be the bytes of a stored number.
    fn line_essence(&self, block: &Block, record: &Record) -> String {
        block.text(record).trim_end_matches(|c: char| !self.lines.binary && (c.is_whitespace() || c == '\0')).into()
    }

    fn respell(&self, block: &Block, record: &Record, values: &[(usize, &str)]) -> Result<Vec<u8>, String> {
        respell::respell(self, block, record, values)
    }

    fn check_corrected(&self, block: &Block, content: &[u8], is_typed_whole: bool) -> Result<(), String> {
        if is_typed_whole && self.lines.binary {
            return Err("the record may hold stored numbers, so it cannot be typed as text".into());
        }
        let is_blank = !self.lines.binary && block.origin.encoding.decode_lossy(content).trim().is_empty();
        self.lines.check_line(self.measure(block), content, is_blank)
    }

    fn descriptor(&self, length: usize) -> Option<[u8; 4]> {
        if let LineEnds::Described(kind) = self.lines.ends { kind.write(length) } else { None }
    }
}

impl Explainer for Fixed {
    fn byte_offset(&self, block: &Block, record: &Record) -> Option<u64> {
        match self.lines.ends {
            LineEnds::Length(length) if self.lines.binary => {
                Some(self.lines.first_offset + (record.line - 1) * u64::from(length))
            }
            _ => LineNotes::offset(block, record),
        }
    }

    fn moved_slot(&self, block: &Block, record: &Record, field: usize) -> Option<Slot> {
        let layout = &self.types.get(usize::from(record.record_type))?.layout;
        if layout.optional.is_empty() {
            return None;
        }
        let slot = layout.slots[field];
        self.positions(block, record).slot(slot).filter(|moved| moved.offset != slot.offset)
    }

    fn padded_length(&self, block: &Block, record: &Record) -> Option<u32> {
        let expected_length = self.expected_lengths.get(usize::from(record.record_type))?;
        let positions = self.positions(block, record);
        expected_length.padded_length(&self.measured_line(block, record, &positions))
    }

    fn mark(&self, block: &Block, problem: &BlockProblem) -> Range<usize> {
        let record = &block.records[problem.record as usize];
        let positions = match (problem.field, &problem.cause) {
            (Some(field), _) => {
                let slot = self.layout(record).slots[field as usize];
                let slot = self.moved_slot(block, record, field as usize).unwrap_or(slot);
                slot.offset..slot.width.map_or(LINE_END, |width| slot.offset + width)
            }
            (None, &Cause::ExtraData { expected, .. }) => expected..LINE_END,
            (None, &Cause::LongLine { limit, .. }) => limit..LINE_END,
            (None, Cause::OddLine(odd)) => odd.usual..LINE_END,
            (None, Cause::ShortLine { .. }) => LINE_END..LINE_END,
            (None, _) => 0..LINE_END,
        };
        let raw = &block.bytes[record.content()];
        let measure = self.measure(block);
        let decoded_offset =
            |position: u32| measure.encoding.decode_lossy(&raw[..measure.offset_or_end(raw, position as usize)]).len();
        decoded_offset(positions.start)..decoded_offset(positions.end)
    }
}
