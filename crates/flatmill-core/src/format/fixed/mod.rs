//! Fixed-width input.

mod bytewise;
mod cut;
mod framer;
mod habit;
mod plan;
mod regular;
mod respell;
mod row;
mod when;

use std::ops::Range;
use std::sync::Arc;

use habit::{Habit, Line};
pub use plan::Definition;

use crate::blocks::{Block, BlockProblem, Cutter, Explainer, Grid, Record, WhenTester};
use crate::format::lines::{Ends, LineCopier, LineNotes, Lines, Measure};
use crate::job::Action;
use crate::layout::{FieldPositions, LineLayout, Slot, WhenTest};
use crate::problem::Cause;

/// Reads a cell as a number of repetitions. It gives `None` if the record has a problem there.
type Counter = Arc<dyn Fn(&[u8]) -> Option<u32> + Send + Sync>;

#[derive(Clone)]
pub struct Fixed {
    pub lines: Lines,
    /// One for each record type.
    types: Arc<[LineType]>,
    /// One for each record type, in the copy that reads one input. Without them, no line is odd.
    habits: Vec<Habit>,
    /// `None` reads a short line as if its trailing spaces had been stripped, where that is safe.
    on_short: Option<Action>,
}

/// A record type's layout, and what it takes to read by it.
struct LineType {
    layout: LineLayout,
    when: Vec<WhenTest>,
    /// At the index of each field that counts repetitions which take no room when absent: what reads that count.
    counters: Vec<Option<Counter>>,
}

impl LineType {
    fn count(&self, field: usize, cell: &[u8]) -> Option<u32> {
        self.counters[field].as_ref().expect("each count that moves fields has its counter")(cell)
    }
}

impl Fixed {
    fn new(lines: Lines, types: Vec<LineType>, on_short: Option<Action>) -> Fixed {
        Fixed { lines, types: types.into(), habits: Vec::new(), on_short }
    }

    /// Reads header lines, each by its own layout, and as far as it goes.
    pub fn of_header_lines(lines: Lines, layouts: Vec<LineLayout>) -> Fixed {
        let types = layouts.into_iter().map(|layout| LineType { layout, when: Vec::new(), counters: Vec::new() });
        Fixed::new(lines, types.collect(), Some(Action::ReadPossible))
    }

    fn layout(&self, record: &Record) -> &LineLayout {
        &self.types[usize::from(record.record_type)].layout
    }

    fn measure(&self, block: &Block) -> Measure {
        Measure { encoding: block.origin.encoding, ..self.lines.measure }
    }

    /// Where the fields lie in a record as it stood.
    fn positions(&self, block: &Block, record: &Record) -> FieldPositions {
        let own = &self.types[usize::from(record.record_type)];
        let (raw, measure) = (&block.bytes[record.content()], self.measure(block));
        let mut positions = FieldPositions::default();
        positions.find(&own.layout, |field, slot| {
            let offset = |position: usize| measure.prefix(raw, position, true).unwrap_or(raw.len());
            let cell = &raw[offset(slot.offset as usize)..offset(slot.end())];
            match own.layout.stored[field] {
                true => own.count(field, cell),
                false => own.count(field, measure.encoding.decode_lossy(cell).as_bytes()),
            }
        });
        positions
    }

    fn line<'a>(&'a self, block: &'a Block, record: &Record, positions: &'a FieldPositions) -> Line<'a> {
        let (layout, measure) = (self.layout(record), self.measure(block));
        let raw = &block.bytes[record.content()];
        let (length, layout_end) = (measure.length(raw) as u32, positions.lengths(layout).0);
        Line { raw, measure, layout, positions, length, layout_end, unended: record.unended }
    }
}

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

    fn descriptor(&self, length: usize) -> Option<[u8; 4]> {
        if let Ends::Described(kind) = self.lines.ends { kind.write(length) } else { None }
    }
}

impl Explainer for Fixed {
    fn byte_offset(&self, block: &Block, record: &Record) -> Option<u64> {
        match self.lines.ends {
            Ends::Length(length) if self.lines.binary => {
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
        let habit = self.habits.get(usize::from(record.record_type))?;
        let positions = self.positions(block, record);
        habit.padded_length(&self.line(block, record, &positions))
    }

    fn mark(&self, block: &Block, problem: &BlockProblem) -> Range<usize> {
        let record = &block.records[problem.record as usize];
        let (raw, measure) = (&block.bytes[record.content()], self.measure(block));
        let (from, to) = match (problem.field, &problem.cause) {
            (Some(field), _) => {
                let slot = self.layout(record).slots[field as usize];
                let slot = self.moved_slot(block, record, field as usize).unwrap_or(slot);
                (slot.offset, slot.width.map_or(u32::MAX, |width| slot.offset + width))
            }
            (None, &(Cause::ExtraData { expected: from, .. } | Cause::LongLine { limit: from, .. })) => {
                (from, u32::MAX)
            }
            (None, Cause::OddLine(odd)) => (odd.usual, u32::MAX),
            (None, Cause::ShortLine { .. }) => (u32::MAX, u32::MAX),
            (None, _) => (0, u32::MAX),
        };
        let decoded = |units: u32| {
            measure.encoding.decode_lossy(&raw[..measure.prefix(raw, units as usize, true).unwrap_or(raw.len())]).len()
        };
        decoded(from)..decoded(to)
    }
}
