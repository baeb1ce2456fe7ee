//! Fixed-width input.

mod bytewise;
mod cut;
mod framer;
mod habit;
mod placing;
mod regular;
mod respell;
mod row;
mod when;

use std::ops::Range;
use std::sync::Arc;

pub use framer::FixedFormat;
use habit::{Habit, Line};
pub use habit::{OddLines, Recalled};
use placing::Placing;
pub use placing::{Counter, Optional};
pub use when::{Test, Wanted};

use super::lines::{Ends, Lines};
use super::{Block, Cutter, Fault, Grid, Measure, Record, Slot, Tester};
use crate::job::Action;
use crate::problem::Cause;

#[derive(Clone)]
pub struct Fixed {
    pub lines: Lines,
    /// One for each record type.
    pub layouts: Arc<[Layout]>,
    /// One for each record type, in the copy that reads one input. Without them, no line is odd.
    habits: Vec<Habit>,
    /// `None` reads a short line as if its trailing spaces had been stripped, where that is safe.
    pub on_short: Option<Action>,
}

pub struct Layout {
    pub slots: Arc<[Slot]>,
    /// How each slot's value lies in it.
    pub fits: Vec<Fit>,
    pub right_aligned: Vec<bool>,
    /// Whether each slot holds a stored number.
    pub stored: Arc<[bool]>,
    /// In the order of their starts, each before those inside it.
    pub optional: Vec<Optional>,
    pub when: Vec<Test>,
    /// Where the layout ends, or its open-ended field starts.
    pub length: u32,
    /// Whether the job gives that length, so that a record may reach it whatever it lacks.
    pub is_stated: bool,
    pub open_ended: bool,
}

/// What it means for a field when its line ends inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// Only padding is lost.
    Left,
    /// Digits may be lost.
    Digits,
    /// What is left is no value.
    Whole,
    /// Spaces that count are lost, and must be put back.
    Spaces,
}

impl Fixed {
    pub fn new(lines: Lines, layouts: Vec<Layout>, on_short: Option<Action>) -> Fixed {
        Fixed { lines, layouts: layouts.into(), habits: Vec::new(), on_short }
    }

    fn measure(&self, block: &Block) -> Measure {
        Measure { encoding: block.origin.encoding, ..self.lines.measure }
    }

    fn placing(&self, block: &Block, record: &Record) -> Placing {
        Placing::of(&self.layouts[usize::from(record.table)], self.measure(block), &block.bytes[record.content()])
    }

    fn line<'a>(&'a self, block: &'a Block, record: &Record, placing: &'a Placing) -> Line<'a> {
        let (layout, measure) = (&self.layouts[usize::from(record.table)], self.measure(block));
        let raw = &block.bytes[record.content()];
        let (length, layout_end) = (measure.length(raw) as u32, placing.lengths(layout).0);
        Line { raw, measure, layout, placing, length, layout_end, unended: record.unended }
    }
}

impl Cutter for Fixed {
    fn tester<'a>(&'a self, block: &'a Block) -> Tester<'a> {
        when::tester(self, block)
    }

    fn respell(&self, block: &Block, record: &Record, values: &[(usize, &str)]) -> Result<Vec<u8>, String> {
        respell::respell(self, block, record, values)
    }

    /// A binary number at the end may look like padding.
    fn essence(&self, text: &str) -> String {
        text.trim_end_matches(|c: char| !self.lines.binary && (c.is_whitespace() || c == '\0')).into()
    }

    fn offset(&self, block: &Block, record: &Record) -> Option<u64> {
        match self.lines.ends {
            Ends::Length(length) if self.lines.binary => {
                Some(self.lines.first_offset + (record.line - 1) * u64::from(length))
            }
            _ => block.offset(record),
        }
    }

    fn moved(&self, block: &Block, record: &Record, field: usize) -> Option<Slot> {
        let layout = self.layouts.get(usize::from(record.table)).filter(|layout| !layout.optional.is_empty())?;
        let slot = layout.slots[field];
        self.placing(block, record).slot(slot).filter(|moved| moved.offset != slot.offset)
    }

    fn padded_length(&self, block: &Block, record: &Record) -> Option<u32> {
        let habit = self.habits.get(usize::from(record.table))?;
        let placing = self.placing(block, record);
        habit.padded_length(&self.line(block, record, &placing))
    }

    fn descriptor(&self, length: usize) -> Option<[u8; 4]> {
        if let Ends::Described(kind) = self.lines.ends { kind.write(length) } else { None }
    }

    fn cut(&self, block: &mut Block, table: usize, rows: &[u32], faults: &mut Vec<Fault>) -> Grid {
        cut::cut(self, table, block, rows, faults)
    }

    fn mark(&self, block: &Block, fault: &Fault) -> Range<usize> {
        let record = &block.records[fault.record as usize];
        let (raw, measure) = (&block.bytes[record.content()], self.measure(block));
        let (from, to) = match (fault.field, &fault.cause) {
            (Some(field), _) => {
                let slot = self.layouts[usize::from(record.table)].slots[field as usize];
                let slot = self.moved(block, record, field as usize).unwrap_or(slot);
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
