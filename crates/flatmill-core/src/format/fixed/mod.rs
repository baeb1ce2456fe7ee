//! Fixed-width input.

mod bytewise;
mod cut;
mod placing;
mod regular;
mod respell;
mod row;
mod when;

use std::ops::Range;
use std::sync::Arc;

use placing::Placing;
pub use placing::{Counter, Optional};
pub use when::{Test, Wanted};

use super::lines::{Ends, LineFramer, Lines};
use super::{Block, BlockSize, Cutter, Fault, Format, Framer, Grid, Measure, Record, Slot, Tester};
use crate::job::Action;
use crate::problem::Cause;

pub struct Fixed {
    pub lines: Lines,
    /// One for each record type.
    pub layouts: Vec<Layout>,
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

impl Format for Arc<Fixed> {
    fn framer(&self, name: Arc<str>, size: BlockSize) -> Box<dyn Framer> {
        let longest = self.layouts.iter().map(|layout| layout.length as usize).max().unwrap_or(0);
        Box::new(LineFramer::new(name, self.lines.clone(), size, self.clone()).with_record_length(longest))
    }
}

impl Fixed {
    fn measure(&self, block: &Block) -> Measure {
        Measure { encoding: block.origin.encoding, ..self.lines.measure }
    }

    fn placing(&self, block: &Block, record: &Record) -> Placing {
        Placing::of(&self.layouts[usize::from(record.table)], self.measure(block), &block.bytes[record.content()])
    }
}

impl Cutter for Fixed {
    fn tester<'a>(&'a self, block: &'a Block) -> Tester<'a> {
        when::tester(self, block)
    }

    fn respell(&self, block: &Block, record: &Record, values: &[(usize, &str)]) -> Result<Vec<u8>, String> {
        respell::respell(self, block, record, values)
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

    fn descriptor(&self, length: usize) -> Option<[u8; 4]> {
        if let Ends::Described(kind) = self.lines.ends { kind.write(length) } else { None }
    }

    fn cut(&self, block: &mut Block, table: usize, rows: &[u32], faults: &mut Vec<Fault>) -> Grid {
        cut::cut(self, &self.layouts[table], block, rows, faults)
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
            (None, Cause::ShortLine { .. }) => (u32::MAX, u32::MAX),
            (None, _) => (0, u32::MAX),
        };
        let decoded = |units: u32| {
            measure.encoding.decode_lossy(&raw[..measure.prefix(raw, units as usize, true).unwrap_or(raw.len())]).len()
        };
        decoded(from)..decoded(to)
    }
}
