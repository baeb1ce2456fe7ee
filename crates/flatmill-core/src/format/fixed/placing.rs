//! Where the fields of one record lie, when the repetitions that it lacks take no room.

use std::ops::Range;
use std::sync::Arc;

use super::Layout;
use crate::format::{Measure, Slot};

/// Reads a cell as a number of repetitions. `None` if the record has a problem there.
pub type Counter = Arc<dyn Fn(&[u8]) -> Option<u32> + Send + Sync>;

/// A repetition that takes room only if an earlier field counts as far as its `number`.
pub struct Optional {
    pub field: usize,
    pub counter: Counter,
    pub number: u32,
    /// Its positions in a record that lacks nothing, as all positions of a layout are.
    pub room: Range<u32>,
}

#[derive(Default)]
pub struct Placing {
    /// What the record lacks, in order, each with the length of all that it lacks up to there.
    gaps: Vec<(Range<u32>, u32)>,
    /// From here on nothing can be found, since a count is wrong.
    pub lost_from: Option<u32>,
}

impl Placing {
    /// `count` reads the cell of an optional repetition's count, at the slot given.
    pub fn find(&mut self, layout: &Layout, mut count: impl FnMut(&Optional, Slot) -> Option<u32>) {
        self.gaps.clear();
        self.lost_from = None;
        let mut known = None;
        for optional in &layout.optional {
            let (room, (end, lacking)) =
                (&optional.room, self.gaps.last().map_or((0, 0), |(gap, all)| (gap.end, *all)));
            if room.start < end {
                continue;
            }
            let found = match known {
                Some((field, found)) if field == optional.field => Some(found),
                _ => self.slot(layout.slots[optional.field]).map_or(Some(0), |slot| count(optional, slot)),
            };
            let Some(found) = found else {
                self.lost_from = Some(room.start);
                return;
            };
            known = Some((optional.field, found));
            if found < optional.number {
                let start = self.gaps.pop_if(|_| end == room.start).map_or(room.start, |(gap, _)| gap.start);
                self.gaps.push((start..room.end, lacking + room.len() as u32));
            }
        }
    }

    /// That of a record as it stood.
    pub fn of(layout: &Layout, measure: Measure, raw: &[u8]) -> Placing {
        let mut placing = Placing::default();
        placing.find(layout, |optional, slot| {
            let offset = |position: usize| measure.prefix(raw, position, true).unwrap_or(raw.len());
            let cell = &raw[offset(slot.offset as usize)..offset(slot.end())];
            match layout.stored[optional.field] {
                true => (optional.counter)(cell),
                false => (optional.counter)(measure.encoding.decode_lossy(cell).as_bytes()),
            }
        });
        placing
    }

    /// Whether every field is where its layout has it.
    pub fn is_full(&self) -> bool {
        self.gaps.is_empty() && self.lost_from.is_none()
    }

    pub fn is_lost(&self, slot: Slot) -> bool {
        self.lost_from.is_some_and(|from| slot.offset >= from)
    }

    /// Where a slot has moved to, if the record has it.
    #[inline]
    pub fn slot(&self, slot: Slot) -> Option<Slot> {
        match self.gaps[..self.gaps.partition_point(|(gap, _)| gap.start <= slot.offset)].last() {
            _ if self.is_lost(slot) => None,
            Some((gap, _)) if slot.offset < gap.end => None,
            gap => Some(Slot { offset: slot.offset - gap.map_or(0, |(_, lacking)| *lacking), ..slot }),
        }
    }

    /// The least and the most that the record's length should be.
    pub fn lengths(&self, layout: &Layout) -> (u32, u32) {
        let least = self.lost_from.unwrap_or(layout.length) - self.gaps.last().map_or(0, |(_, lacking)| *lacking);
        match layout.open_ended || self.lost_from.is_some() {
            true => (least, u32::MAX),
            false => (least, if layout.is_stated { layout.length } else { least }),
        }
    }
}
