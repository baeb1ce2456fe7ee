//! What a job says of its fixed-width inputs.

use std::sync::Arc;

use super::neighbours::{ExpectedLength, MeasuredLine};
use crate::blocks::{Block, Record};
use crate::format::lines::{Lines, Measure};
use crate::job::Action;
use crate::layout::{FieldPositions, LineLayout, WhenTest};

/// Reads a cell as a number of repetitions. It gives `None` if the record has a problem there.
pub(super) type CountReader = Arc<dyn Fn(&[u8]) -> Option<u32> + Send + Sync>;

/// The handler of fixed-width blocks. `handler.rs` implements the traits.
#[derive(Clone)]
pub struct Fixed {
    pub lines: Lines,
    /// One for each record type.
    pub(super) types: Arc<[LineType]>,
    /// One for each record type, in the copy that the framer makes for an input.
    /// While this is empty, no line is compared with its neighbours.
    pub(super) expected_lengths: Vec<ExpectedLength>,
    /// The action that the job states for `short_line`.
    /// `None` reads a short line as if its trailing spaces had been stripped, where that is safe.
    pub(super) on_short: Option<Action>,
}

/// A record type's layout, and what it takes to read by it.
pub(super) struct LineType {
    pub layout: LineLayout,
    pub when: Vec<WhenTest>,
    /// By field index.
    /// A field has one if it counts repetitions that take no room when absent, and so moves later fields.
    pub counters: Vec<Option<CountReader>>,
}

impl LineType {
    pub(super) fn count(&self, field: usize, cell: &[u8]) -> Option<u32> {
        self.counters[field].as_ref().expect("each count that moves fields has its counter")(cell)
    }
}

impl Fixed {
    pub(super) fn new(lines: Lines, types: Vec<LineType>, on_short: Option<Action>) -> Fixed {
        Fixed { lines, types: types.into(), expected_lengths: Vec::new(), on_short }
    }

    /// A handler for header lines, with one layout for each. A short line is read as far as it goes.
    pub fn of_header_lines(lines: Lines, layouts: Vec<LineLayout>) -> Fixed {
        let types = layouts.into_iter().map(|layout| LineType { layout, when: Vec::new(), counters: Vec::new() });
        Fixed::new(lines, types.collect(), Some(Action::ReadPossible))
    }

    pub(super) fn layout(&self, record: &Record) -> &LineLayout {
        &self.types[usize::from(record.record_type)].layout
    }

    pub(super) fn measure(&self, block: &Block) -> Measure {
        Measure { encoding: block.origin.encoding, ..self.lines.measure }
    }

    /// Where the fields lie in a record, given the counts of repetitions that it holds.
    pub(super) fn positions(&self, block: &Block, record: &Record) -> FieldPositions {
        let line_type = &self.types[usize::from(record.record_type)];
        let raw = &block.bytes[record.content()];
        let measure = self.measure(block);
        let mut positions = FieldPositions::default();
        positions.find(&line_type.layout, |field, slot| {
            let offset = |position: usize| measure.offset_or_end(raw, position);
            let cell = &raw[offset(slot.offset as usize)..offset(slot.end())];
            match line_type.layout.stored[field] {
                true => line_type.count(field, cell),
                false => line_type.count(field, measure.encoding.decode_lossy(cell).as_bytes()),
            }
        });
        positions
    }

    pub(super) fn measured_line<'a>(
        &'a self,
        block: &'a Block,
        record: &Record,
        positions: &'a FieldPositions,
    ) -> MeasuredLine<'a> {
        let layout = self.layout(record);
        let measure = self.measure(block);
        let raw = &block.bytes[record.content()];
        let length = measure.length(raw) as u32;
        let (layout_end, _) = positions.lengths(layout);
        MeasuredLine { raw, measure, layout, positions, length, layout_end, unended: record.unended }
    }
}
