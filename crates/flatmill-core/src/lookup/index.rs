//! Finds the row of a list that has a key.
//!
//! A large list does not fit the processor's cache, so a search is as slow as its fetches from memory. A short key
//! therefore lies in its slot, and the slots of many keys are fetched side by side before any is compared.

use std::hint::black_box;

use ahash::RandomState;
use arrow_array::{Array, ArrayRef, new_empty_array};

use crate::value::{KeyBytes, Type, Value, key_hasher};

/// The longest key that a slot holds itself. Of a longer one it holds a hash.
const SHORT_KEY: usize = 12;
/// The slots of so many keys are fetched together.
const FETCHED_TOGETHER: usize = 128;
const ROW_BITS: u32 = 28;

pub struct ListIndex {
    /// A key is in the first slot from its home on that was free.
    slots: Vec<Slot>,
    keys: ArrayRef,
    hasher: RandomState,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    head: u64,
    tail: u32,
    /// The key's row in the low bits, and above them one more than its length, or 0 in a free slot.
    length_and_row: u32,
}

impl Slot {
    fn is_free(self) -> bool {
        self.length_and_row == 0
    }

    fn row(self) -> usize {
        (self.length_and_row & ((1 << ROW_BITS) - 1)) as usize
    }

    #[inline(always)]
    fn looks_like(self, other: Slot) -> bool {
        (self.head == other.head)
            & (self.tail == other.tail)
            & ((self.length_and_row ^ other.length_and_row) >> ROW_BITS == 0)
    }
}

impl ListIndex {
    /// Null keys are left out. It fails with the first two rows that have equal keys.
    pub(super) fn new(keys: ArrayRef) -> Result<ListIndex, (usize, usize)> {
        let slots = vec![Slot::default(); keys.len() + keys.len() / 2 + 1];
        let mut index = ListIndex { slots, keys: keys.clone(), hasher: key_hasher() };
        let bytes = KeyBytes::of(&keys);
        let mut sought = Vec::new();
        for start in (0..keys.len()).step_by(FETCHED_TOGETHER) {
            index.fetch(&bytes, start..keys.len().min(start + FETCHED_TOGETHER), &mut sought);
            for (row, &(slot, home)) in (start..).zip(&sought).filter(|(row, _)| keys.is_valid(*row)) {
                match index.search(slot, home, |other| bytes.at(other) == bytes.at(row)) {
                    Ok(earlier) => return Err((earlier, row)),
                    Err(free) => index.slots[free] = Slot { length_and_row: slot.length_and_row | row as u32, ..slot },
                }
            }
        }
        Ok(index)
    }

    pub(super) fn empty(kind: Type) -> ListIndex {
        ListIndex::new(new_empty_array(&kind.arrow())).expect("no keys are equal")
    }

    /// For each of the first `count` of `keys`, which have the list's type: the row of the list that has it.
    pub(crate) fn rows_of(&self, keys: &KeyBytes<'_>, count: usize) -> Vec<Option<u32>> {
        // Only keys that are longer than a float are compared outside their slots, and those are not copied here.
        let listed = std::cell::LazyCell::new(|| KeyBytes::of(&self.keys));
        let mut rows = Vec::with_capacity(count);
        let mut sought = Vec::new();
        for start in (0..count).step_by(FETCHED_TOGETHER) {
            self.fetch(keys, start..count.min(start + FETCHED_TOGETHER), &mut sought);
            rows.extend((start..).zip(&sought).map(|(row, &(slot, home))| {
                self.search(slot, home, |other| listed.at(other) == keys.at(row)).ok().map(|row| row as u32)
            }));
        }
        rows
    }

    pub(crate) fn has(&self, value: &Value<'_>) -> bool {
        self.rows_of(&KeyBytes::of_value(value), 1)[0].is_some()
    }

    /// Fills `sought` with the slot that each key would have and the index of its home, and brings that home into the cache.
    #[inline(always)]
    fn fetch(&self, keys: &KeyBytes<'_>, rows: std::ops::Range<usize>, sought: &mut Vec<(Slot, usize)>) {
        sought.clear();
        sought.extend(rows.map(|row| {
            let slot = self.slot_of(keys.at(row));
            let hash = self.hasher.hash_one(u128::from(slot.head) << 32 | u128::from(slot.tail));
            (slot, ((u128::from(hash) * self.slots.len() as u128) >> 64) as usize)
        }));
        black_box(sought.iter().fold(0, |all, &(_, home)| all ^ self.slots[home].tail));
    }

    /// The first and the last bytes of a short key overlap, which with its length tells it from any other.
    #[inline(always)]
    fn slot_of(&self, key: &[u8]) -> Slot {
        let last = || key.last_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes));
        let (head, tail) = match (key.first_chunk(), key.first_chunk()) {
            _ if key.len() > SHORT_KEY => (self.hasher.hash_one(key), 0),
            (Some(eight), _) => (u64::from_le_bytes(*eight), last()),
            (_, Some(four)) => (u32::from_le_bytes(*four).into(), last()),
            _ => (key.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0),
        };
        Slot { head, tail, length_and_row: (key.len().min(SHORT_KEY + 1) as u32 + 1) << ROW_BITS }
    }

    /// The row that has a key, or else the index of the free slot that it would take. `is_in` tests a row for a long key.
    #[inline(always)]
    fn search(&self, sought: Slot, home: usize, is_in: impl Fn(usize) -> bool) -> Result<usize, usize> {
        let is_short = (sought.length_and_row >> ROW_BITS) as usize <= SHORT_KEY + 1;
        let mut at = home;
        loop {
            let slot = self.slots[at];
            if slot.looks_like(sought) && (is_short || is_in(slot.row())) {
                return Ok(slot.row());
            }
            if slot.is_free() {
                return Err(at);
            }
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::StringArray;

    use super::*;

    #[test]
    fn keys_of_any_length_that_differ_in_one_place_are_told_apart() {
        let with_b_at = |length: usize, at: usize| (0..length).map(|it| if it == at { 'b' } else { 'a' }).collect();
        let texts: Vec<String> = (1..20).flat_map(|length| (0..=length).map(move |at| with_b_at(length, at))).collect();
        let index = ListIndex::new(Arc::new(StringArray::from_iter_values(texts.iter().step_by(2)))).unwrap();
        let found = index.rows_of(&KeyBytes::of(&StringArray::from(texts.clone())), texts.len());
        assert_eq!(found, Vec::from_iter((0..texts.len() as u32).map(|row| (row % 2 == 0).then_some(row / 2))));
    }
}
