//! Finds the row of a list that has a key.
//!
//! A large list does not fit the processor's cache, so a search is as slow as its fetches from memory. A short key
//! therefore lies in its bucket, and the buckets of many keys are fetched side by side before any is compared.

use std::hint::black_box;
use std::ops::Range;

use ahash::RandomState;
use arrow_array::{Array, ArrayRef, new_empty_array};
use wide::u32x4;

use crate::value::{KeyBytes, Type, Value, key_hasher};

/// The longest key that a bucket holds itself. Of a longer one it holds a hash.
const SHORT_KEY: usize = 12;
/// The buckets of so many keys are fetched together.
const FETCHED_TOGETHER: usize = 128;
const ROW_BITS: u32 = 28;
const SLOTS: usize = 4;

pub struct ListIndex {
    /// A key is in the first bucket from its home on that had room.
    buckets: Vec<Bucket>,
    keys: ArrayRef,
    hasher: RandomState,
}

/// One line of the processor's cache, with a few keys side by side. Its slots fill up in order.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Bucket {
    words: [[u32; SLOTS]; 3],
    /// A key's row in the low bits and its [`Sought::size`] above them, or 0 in a free slot.
    rows: [u32; SLOTS],
}

/// A key as a bucket would hold it.
#[derive(Clone, Copy)]
struct Sought {
    words: [u32; 3],
    /// One more than its length, where all long keys count as equally long.
    size: u32,
    home: usize,
}

impl Bucket {
    /// A bit for each slot that looks like the key. All are compared at once, since a branch could not be predicted.
    #[inline(always)]
    fn matches(&self, key: &Sought) -> u32 {
        let equals = |at: usize| u32x4::from_array(self.words[at]).simd_eq(u32x4::splat(key.words[at]));
        let has_size = (u32x4::from_array(self.rows) >> ROW_BITS).simd_eq(u32x4::splat(key.size));
        (equals(0) & equals(1) & equals(2) & has_size).to_bitmask()
    }

    #[inline(always)]
    fn insert(&mut self, key: &Sought, row: usize) {
        let free = self.rows.iter().filter(|&&row| row != 0).count();
        self.words.iter_mut().zip(key.words).for_each(|(words, word)| words[free] = word);
        self.rows[free] = key.size << ROW_BITS | row as u32;
    }
}

impl ListIndex {
    /// Null keys are left out. It fails with the first two rows that have equal keys.
    pub(super) fn new(keys: ArrayRef) -> Result<ListIndex, (usize, usize)> {
        // With buckets that are half full, few keys are not in their home.
        let buckets = vec![Bucket::default(); 2 * keys.len() / SLOTS + 1];
        let mut index = ListIndex { buckets, keys: keys.clone(), hasher: key_hasher() };
        let (bytes, nulls) = (KeyBytes::of(&keys), keys.nulls());
        let mut sought = Vec::new();
        for start in (0..keys.len()).step_by(FETCHED_TOGETHER) {
            index.fetch(&bytes, start..keys.len().min(start + FETCHED_TOGETHER), &mut sought);
            for (row, key) in (start..).zip(&sought).filter(|&(row, _)| nulls.is_none_or(|nulls| nulls.is_valid(row))) {
                match index.search(key, |other| bytes.at(other) == bytes.at(row)) {
                    Ok(earlier) => return Err((earlier, row)),
                    Err(with_room) => index.buckets[with_room].insert(key, row),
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
        // Only keys that are longer than a float are compared outside their buckets, and those are not copied here.
        let listed = std::cell::LazyCell::new(|| KeyBytes::of(&self.keys));
        let mut rows = Vec::with_capacity(count);
        let mut sought = Vec::new();
        for start in (0..count).step_by(FETCHED_TOGETHER) {
            self.fetch(keys, start..count.min(start + FETCHED_TOGETHER), &mut sought);
            for (row, key) in (start..).zip(&sought) {
                rows.push(self.search(key, |other| listed.at(other) == keys.at(row)).ok().map(|row| row as u32));
            }
        }
        rows
    }

    pub(crate) fn has(&self, value: &Value<'_>) -> bool {
        self.rows_of(&KeyBytes::of_value(value), 1)[0].is_some()
    }

    /// Fills `sought` with the keys of some rows, and brings their home buckets into the cache.
    #[inline(always)]
    fn fetch(&self, keys: &KeyBytes<'_>, rows: Range<usize>, sought: &mut Vec<Sought>) {
        sought.clear();
        sought.extend(rows.map(|row| self.sought(keys.at(row))));
        black_box(sought.iter().fold(0, |all, key| all ^ self.buckets[key.home].rows[0]));
    }

    /// The first and the last bytes of a short key may overlap. With its length they still tell it from any other.
    #[inline(always)]
    fn sought(&self, key: &[u8]) -> Sought {
        let last = || key.last_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes));
        let (head, tail) = match (key.first_chunk(), key.first_chunk()) {
            _ if key.len() > SHORT_KEY => (self.hasher.hash_one(key), 0),
            (Some(eight), _) => (u64::from_le_bytes(*eight), last()),
            (_, Some(four)) => (u32::from_le_bytes(*four).into(), last()),
            _ => (key.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0),
        };
        let hash = self.hasher.hash_one(u128::from(head) << 64 | u128::from(tail));
        Sought {
            words: [head as u32, (head >> 32) as u32, tail],
            size: key.len().min(SHORT_KEY + 1) as u32 + 1,
            home: ((u128::from(hash) * self.buckets.len() as u128) >> 64) as usize,
        }
    }

    /// The row that has a key, or else the index of the bucket that has room for it. `is_in` tests a row for a long key.
    #[inline(always)]
    fn search(&self, key: &Sought, is_in: impl Fn(usize) -> bool) -> Result<usize, usize> {
        let is_short = key.size as usize <= SHORT_KEY + 1;
        let mut at = key.home;
        loop {
            let bucket = &self.buckets[at];
            let mut slots = bucket.matches(key);
            while slots != 0 {
                let row = (bucket.rows[slots.trailing_zeros() as usize] & ((1 << ROW_BITS) - 1)) as usize;
                if is_short || is_in(row) {
                    return Ok(row);
                }
                slots &= slots - 1;
            }
            if bucket.rows[SLOTS - 1] == 0 {
                return Err(at);
            }
            at = if at + 1 == self.buckets.len() { 0 } else { at + 1 };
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
