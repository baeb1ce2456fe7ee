//! Where the fields of one record lie, when the repetitions that it lacks take no room.

use std::ops::Range;

use super::line::{LineLayout, OptionalRoom};
use super::slot::Slot;

#[derive(Default)]
pub struct FieldPositions {
    /// In order.
    gaps: Vec<Gap>,
    /// No field can be found from this position on, since the count of a repetition there is wrong.
    pub lost_from: Option<u32>,
}

/// Some positions of a layout that a record lacks.
struct Gap {
    positions: Range<u32>,
    /// How many positions the record lacks up to the end of this gap.
    lacking: u32,
}

impl FieldPositions {
    /// Works out the positions for one record.
    ///
    /// `count` is given the index of a field that counts repetitions, and its slot in this record. It gives that field's
    /// value, or `None` if the record has a problem there.
    pub fn find(&mut self, layout: &LineLayout, mut count: impl FnMut(usize, Slot) -> Option<u32>) {
        self.gaps.clear();
        self.lost_from = None;
        let mut last_counted = None;
        for OptionalRoom { presence, room } in &layout.optional {
            let gap_end = self.gaps.last().map_or(0, |gap| gap.positions.end);
            // A repetition inside an absent one is absent too.
            if room.start < gap_end {
                continue;
            }
            let field = presence.count_field;
            let found = match last_counted {
                Some((last_field, found)) if last_field == field => Some(found),
                _ => self.slot(layout.slots[field]).map_or(Some(0), |slot| count(field, slot)),
            };
            let Some(found) = found else {
                self.lost_from = Some(room.start);
                return;
            };
            last_counted = Some((field, found));
            if found < presence.number {
                let lacking = self.lacking() + room.len() as u32;
                let start = self.gaps.pop_if(|_| gap_end == room.start).map_or(room.start, |gap| gap.positions.start);
                self.gaps.push(Gap { positions: start..room.end, lacking });
            }
        }
    }

    /// How many positions the record lacks in all.
    fn lacking(&self) -> u32 {
        self.gaps.last().map_or(0, |gap| gap.lacking)
    }

    /// Whether every field is where its layout has it.
    pub fn is_full(&self) -> bool {
        self.gaps.is_empty() && self.lost_from.is_none()
    }

    pub fn is_lost(&self, slot: Slot) -> bool {
        self.lost_from.is_some_and(|from| slot.offset >= from)
    }

    /// Where a slot of the layout has moved to, if the record has it.
    #[inline]
    pub fn slot(&self, slot: Slot) -> Option<Slot> {
        let gaps_before = &self.gaps[..self.gaps.partition_point(|gap| gap.positions.start <= slot.offset)];
        match gaps_before.last() {
            _ if self.is_lost(slot) => None,
            Some(gap) if slot.offset < gap.positions.end => None,
            Some(gap) => Some(Slot { offset: slot.offset - gap.lacking, ..slot }),
            None => Some(slot),
        }
    }

    /// The least and the most that the record's length should be.
    pub fn lengths(&self, layout: &LineLayout) -> (u32, u32) {
        let least = self.lost_from.unwrap_or(layout.length) - self.lacking();
        match layout.open_ended || self.lost_from.is_some() {
            true => (least, u32::MAX),
            false if layout.is_stated && layout.is_exact => (layout.length, layout.length),
            false if layout.is_stated => (least, layout.length),
            false => (least, least),
        }
    }
}
