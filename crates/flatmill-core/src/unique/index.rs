//! A hash table that leads from a key's hash to the few entries of the log that may have that key.

use std::hint::black_box;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};

use crate::file::Spool;

const SLOTS: usize = 10;
const BUCKET_BYTES: usize = 64;

/// One line of the processor's cache. Its slots fill up in order, and what does not fit goes to the next bucket.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Bucket {
    /// 16 bits of each key's hash. A free slot has 0.
    tags: [u16; SLOTS],
    /// Where each key's entry is. These rise within a bucket.
    positions: [u32; SLOTS],
    used: u32,
}

impl Bucket {
    /// The positions of the keys that may have this hash.
    pub(super) fn candidates(self, hash: u64) -> impl Iterator<Item = u32> {
        (0..SLOTS).filter(move |&slot| self.tags[slot] == tag(hash)).map(move |slot| self.positions[slot])
    }

    #[inline(always)]
    pub(super) fn may_have(&self, hash: u64) -> bool {
        self.tags.iter().fold(false, |found, &own| found | (own == tag(hash)))
    }

    #[inline(always)]
    pub(super) fn is_full(&self) -> bool {
        self.used as usize == SLOTS
    }

    fn to_bytes(self) -> [u8; BUCKET_BYTES] {
        let tags = self.tags.into_iter().flat_map(u16::to_le_bytes);
        let mut bytes = tags.chain(self.positions.into_iter().chain([self.used]).flat_map(u32::to_le_bytes));
        std::array::from_fn(|_| bytes.next().expect("a bucket has so many bytes"))
    }

    fn from_bytes(bytes: &[u8; BUCKET_BYTES]) -> Bucket {
        let (tags, words) = bytes.split_at(2 * SLOTS);
        let word = |at: usize| u32::from_le_bytes(words.as_chunks().0[at]);
        let tags = std::array::from_fn(|slot| u16::from_le_bytes(tags.as_chunks().0[slot]));
        Bucket { tags, positions: std::array::from_fn(word), used: word(SLOTS) }
    }
}

#[inline(always)]
fn tag(hash: u64) -> u16 {
    (hash as u16).max(1)
}

/// The indexes of the buckets in which a key is sought, in order.
#[inline(always)]
pub(super) fn probes(hash: u64, buckets: usize) -> impl Iterator<Item = usize> {
    let home = ((u128::from(hash) * buckets as u128) >> 64) as usize;
    (home..buckets).chain(0..home)
}

#[derive(Default)]
pub(super) struct Index {
    pub buckets: Vec<Bucket>,
}

impl Index {
    pub(super) fn new(buckets: usize) -> Index {
        Index { buckets: vec![Bucket::default(); buckets] }
    }

    /// How many keys it takes before searches get long.
    pub(super) fn capacity(&self) -> usize {
        self.buckets.len() * SLOTS * 9 / 10
    }

    /// Brings the buckets of these hashes into the cache side by side, which is far quicker than one after the other.
    #[inline(always)]
    pub(super) fn fetch(&self, hashes: impl Iterator<Item = u64>) {
        let first_two = |hash| probes(hash, self.buckets.len()).take(2).fold(0, |sum, at| sum + self.buckets[at].used);
        black_box(hashes.map(first_two).sum::<u32>());
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, hash: u64, position: u32) {
        let at = probes(hash, self.buckets.len()).find(|&at| !self.buckets[at].is_full());
        let bucket = &mut self.buckets[at.expect("an index is never full")];
        bucket.tags[bucket.used as usize] = tag(hash);
        bucket.positions[bucket.used as usize] = position;
        bucket.used += 1;
    }

    /// Empties the slots from `position` on, in all buckets where this hash is sought. It must be called for every key
    /// from that position on, since a bucket that is no longer full ends a search.
    pub(super) fn remove_from(&mut self, hash: u64, position: u32) {
        for at in probes(hash, self.buckets.len()) {
            let bucket = &mut self.buckets[at];
            let was_full = bucket.is_full();
            let kept = bucket.positions[..bucket.used as usize].partition_point(|&own| own < position);
            bucket.tags[kept..].fill(0);
            bucket.used = kept as u32;
            if !was_full {
                break;
            }
        }
    }

    pub(super) fn store(&self) -> io::Result<StoredIndex> {
        let mut out = BufWriter::with_capacity(1 << 20, Spool::default());
        self.buckets.iter().try_for_each(|bucket| out.write_all(&bucket.to_bytes()))?;
        Ok(StoredIndex { file: out.into_inner()?, buckets: self.buckets.len() })
    }
}

/// An index that takes no more keys, in a temporary file.
pub(super) struct StoredIndex {
    file: Spool,
    buckets: usize,
}

impl StoredIndex {
    /// The positions of the keys that may have this hash.
    pub(super) fn candidates(&mut self, hash: u64) -> io::Result<Vec<u32>> {
        // A full index has long runs of full buckets, and to read a few more costs next to nothing.
        const READ_TOGETHER: usize = 8;
        let mut positions = Vec::new();
        let mut at = probes(hash, self.buckets).next().unwrap_or(0);
        loop {
            let mut room = [[0; BUCKET_BYTES]; READ_TOGETHER];
            let read = &mut room[..READ_TOGETHER.min(self.buckets - at)];
            self.file.seek(SeekFrom::Start((at * BUCKET_BYTES) as u64))?;
            self.file.read_exact(read.as_flattened_mut())?;
            for bucket in read.iter().map(Bucket::from_bytes) {
                positions.extend(bucket.candidates(hash));
                if !bucket.is_full() {
                    return Ok(positions);
                }
            }
            at = (at + read.len()) % self.buckets;
        }
    }
}
