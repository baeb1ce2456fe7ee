//! The keys of one block's records, encoded and hashed.

use std::ops::Range;

use ahash::RandomState;
use arrow_array::Array;
use arrow_buffer::NullBuffer;

use super::entry::{self, Place};
use super::key_columns::{Digest, KeyColumns};
use crate::value::KeyBytes;

/// The keys that have no null, in the order of their records.
#[derive(Default)]
pub struct BlockKeys {
    pub uniques: Vec<KeyColumns>,
    entries: Vec<u8>,
    pub all: Vec<BlockKey>,
}

pub struct BlockKey {
    pub record: u32,
    /// An index among the [`KeyColumns`], and a row of those.
    unique: u32,
    row: usize,
    pub(super) hash: u64,
    entry: Range<usize>,
}

impl BlockKeys {
    pub(super) fn new(uniques: Vec<KeyColumns>, place_of: impl Fn(u32) -> Place, hasher: &RandomState) -> BlockKeys {
        let count = uniques.iter().map(|unique| unique.records.len()).sum();
        let (mut entries, mut all) = (Vec::with_capacity(32 * count), Vec::with_capacity(count));
        for (unique, KeyColumns { id, columns, records, .. }) in (0..).zip(&uniques) {
            let nulls = columns.iter().fold(None, |nulls, column| NullBuffer::union(nulls.as_ref(), column.nulls()));
            let values: Vec<_> = columns.iter().map(|column| KeyBytes::of(column)).collect();
            for (row, &record) in records.iter().enumerate() {
                let Some(record) = record.filter(|_| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))) else {
                    continue;
                };
                let start = entries.len();
                entry::push(&mut entries, place_of(record), |bytes| write_key(bytes, *id, &values, row));
                all.push(BlockKey { record, unique, row, hash: 0, entry: start..entries.len() });
            }
        }
        // A hash is quicker to take once its bytes have been stored, so this has a loop of its own.
        for key in &mut all {
            key.hash = hasher.hash_one(entry::identity(&entries[key.entry.clone()]));
        }
        all.sort_by_key(|key| key.record);
        BlockKeys { uniques, entries, all }
    }

    /// What a key is a value of.
    pub fn unique(&self, key: &BlockKey) -> &KeyColumns {
        &self.uniques[key.unique as usize]
    }

    #[inline(always)]
    pub(super) fn entry(&self, key: &BlockKey) -> &[u8] {
        &self.entries[key.entry.clone()]
    }

    pub(super) fn digest(&self, key: &BlockKey) -> Digest {
        self.unique(key).digest(key.row)
    }

    /// The keys of some records, as [`Claims::claimed_among`](super::Claims::claimed_among) takes them: for each, an
    /// entry of its digest and then its own.
    pub fn of_records(&self, is_chosen: impl Fn(u32) -> bool) -> Vec<u8> {
        let mut bytes = Vec::new();
        for key in self.all.iter().filter(|key| is_chosen(key.record)) {
            entry::push(&mut bytes, entry::place(self.entry(key)), |bytes| bytes.extend(self.digest(key)));
            bytes.extend(self.entry(key));
        }
        bytes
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
