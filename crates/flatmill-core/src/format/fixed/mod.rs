//! Fixed-width input.

mod cut;
mod regular;
mod respell;
mod row;
mod when;

use std::ops::Range;
use std::sync::Arc;

pub use when::{Test, Wanted};

use super::lines::{LineFramer, Lines};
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
    pub when: Vec<Test>,
    /// Where the layout ends, or its open-ended field starts.
    pub length: u32,
    pub open_ended: bool,
}

/// What it means for a field when its line ends inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// Only padding is lost.
    Left,
    /// Digits may be lost.
    Digits,
    /// Spaces that count are lost, and must be put back.
    Spaces,
}

impl Format for Arc<Fixed> {
    fn framer(&self, name: Arc<str>, size: BlockSize) -> Box<dyn Framer> {
        Box::new(LineFramer::new(name, self.lines.clone(), size, self.clone()))
    }
}

impl Fixed {
    fn measure(&self, block: &Block) -> Measure {
        Measure { encoding: block.origin.encoding, ..self.lines.measure }
    }
}

impl Cutter for Fixed {
    fn tester<'a>(&'a self, block: &'a Block) -> Tester<'a> {
        when::tester(self, block)
    }

    fn respell(&self, block: &Block, record: &Record, values: &[(usize, &str)]) -> Result<Vec<u8>, String> {
        respell::respell(self, block, record, values)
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
