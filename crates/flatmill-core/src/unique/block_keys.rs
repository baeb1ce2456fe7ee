//! The keys of one block's records, encoded and hashed.

use std::ops::Range;
use std::sync::Arc;

use ahash::RandomState;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::NullBuffer;

use super::entry::{self, Place};
use crate::value::KeyBytes;

/// The values of one `unique` in some records.
#[derive(Clone)]
pub struct KeyColumns {
    /// It tells this `unique` from the run's others.
    pub id: u16,
    /// How a message names its fields, such as "account and amount".
    pub words: Arc<str>,
    pub columns: Vec<ArrayRef>,
    /// For each row, the index of its record, or `None` if it is to have no key.
    pub records: Vec<Option<u32>>,
}

/// The keys that have no null, in the order of their records.
#[derive(Default)]
pub struct BlockKeys {
    entries: Vec<u8>,
    pub all: Vec<BlockKey>,
}

pub struct BlockKey {
    pub record: u32,
    /// An index among the [`KeyColumns`] that the keys were made from.
    pub unique: u32,
    pub(super) hash: u64,
    entry: Range<usize>,
}

impl BlockKeys {
    /// With `as_digests`, a digest stands for each key.
    pub(super) fn new(
        uniques: &[KeyColumns],
        place_of: impl Fn(u32) -> Place,
        hasher: &RandomState,
        as_digests: bool,
    ) -> BlockKeys {
        let count = uniques.iter().map(|unique| unique.records.len()).sum();
        let mut keys = BlockKeys { entries: Vec::with_capacity(32 * count), all: Vec::with_capacity(count) };
        for (unique, KeyColumns { id, columns, records, .. }) in (0..).zip(uniques) {
            let nulls = columns.iter().fold(None, |nulls, column| NullBuffer::union(nulls.as_ref(), column.nulls()));
            let values: Vec<_> = columns.iter().map(|column| KeyBytes::of(column)).collect();
            for (row, &record) in records.iter().enumerate() {
                let Some(record) = record.filter(|_| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))) else {
                    continue;
                };
                let start = keys.entries.len();
                entry::push(&mut keys.entries, place_of(record), |bytes| {
                    let key_start = bytes.len();
                    write_key(bytes, *id, &values, row);
                    if as_digests {
                        let digest = entry::digest(&bytes[key_start..]);
                        bytes.splice(key_start.., digest);
                    }
                });
                keys.all.push(BlockKey { record, unique, hash: 0, entry: start..keys.entries.len() });
            }
        }
        // A hash is quicker to take once its bytes have been stored, so this has a loop of its own.
        for key in &mut keys.all {
            key.hash = hasher.hash_one(entry::identity(&keys.entries[key.entry.clone()]));
        }
        keys.all.sort_by_key(|key| key.record);
        keys
    }

    #[inline(always)]
    pub(super) fn entry(&self, key: &BlockKey) -> &[u8] {
        &self.entries[key.entry.clone()]
    }

    /// Appends the keys of some records, as [`Claims::claimed_among`](super::Claims::claimed_among) takes them.
    pub fn append_chosen(&self, out: &mut Vec<u8>, is_chosen: impl Fn(u32) -> bool) {
        self.all.iter().filter(|key| is_chosen(key.record)).for_each(|key| out.extend(self.entry(key)));
    }
}

/// Each text but the last ends in a byte that UTF-8 never has, so that "ab", "c" is not "a", "bc".
#[inline(always)]
fn write_key(bytes: &mut Vec<u8>, id: u16, values: &[KeyBytes<'_>], row: usize) {
    bytes.extend(id.to_le_bytes());
    for (index, column) in values.iter().enumerate() {
        bytes.extend_from_slice(column.at(row));
        if index + 1 < values.len() && matches!(column, KeyBytes::Texts { .. }) {
            bytes.push(0xFF);
        }
    }
}
