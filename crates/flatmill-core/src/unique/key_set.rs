//! An exact set of keys in bounded memory.
//!
//! The keys themselves are in the log. The index in memory only tells which entries are worth comparing, so a new key
//! seldom needs the disk. It can be made again from the log, which is how it grows without being held twice. Once it
//! has its greatest size and is full it goes to disk too, and a new one is begun.

use std::io;

use ahash::RandomState;

use super::entry::{self, ALIGNMENT, Place};
use super::index::{Index, StoredIndex, probes};
use super::log::KeyLog;

/// An index of this many buckets takes 352 MiB, and holds 51.9 million keys.
const MOST_BUCKETS: usize = 11 << 19;
const FEWEST_BUCKETS: usize = 11 << 3;
const GROWTH: usize = 4;
/// Each stored index makes every later key cost one more read, so their number is limited.
const MOST_STORED: usize = 19;
/// The buckets of so many keys are fetched together.
pub(super) const FETCHED_TOGETHER: usize = 128;

/// The state of a set, to which it can go back.
#[derive(Clone, Copy)]
pub struct Mark(u64);

pub(super) struct KeySet {
    hasher: RandomState,
    log: KeyLog,
    /// Each comes with the offset in the log at which its entries start.
    stored: Vec<(u64, StoredIndex)>,
    /// The index of the entries from `start` on, of which there are `count`.
    pub index: Index,
    start: u64,
    count: usize,
    most_buckets: usize,
}

impl KeySet {
    pub(super) fn new(hasher: RandomState) -> KeySet {
        let (log, index) = (KeyLog::default(), Index::default());
        KeySet { hasher, log, stored: Vec::new(), index, start: 0, count: 0, most_buckets: MOST_BUCKETS }
    }

    /// The place in the entry that has the same key as `sought`, if there is one.
    #[inline(always)]
    pub(super) fn find(&mut self, sought: &[u8], hash: u64) -> io::Result<Option<Place>> {
        for at in probes(hash, self.index.buckets.len()) {
            let bucket = &self.index.buckets[at];
            if bucket.may_have(hash)
                && let Some(place) = find_among(&mut self.log, self.start, bucket.candidates(hash), sought)?
            {
                return Ok(Some(place));
            }
            if !bucket.is_full() {
                break;
            }
        }
        for (start, index) in &mut self.stored {
            if let Some(place) = find_among(&mut self.log, *start, index.candidates(hash)?.into_iter(), sought)? {
                return Ok(Some(place));
            }
        }
        Ok(None)
    }

    /// Adds an entry, unless there is one with its key. The place in that one is given.
    #[inline(always)]
    pub(super) fn claim(&mut self, entry: &[u8], hash: u64) -> io::Result<Option<Place>> {
        if let Some(first) = self.find(entry, hash)? {
            return Ok(Some(first));
        }
        if self.count >= self.index.capacity() || position(self.log.len(), self.start).is_none() {
            self.make_room()?;
        }
        self.index.insert(hash, position(self.log.len(), self.start).expect("there is room"));
        self.count += 1;
        self.log.append(entry).map(|()| None)
    }

    #[cold]
    fn make_room(&mut self) -> io::Result<()> {
        let buckets = self.index.buckets.len();
        if buckets < self.most_buckets && position(self.log.len(), self.start).is_some() {
            return self.rebuild((buckets * GROWTH).max(FEWEST_BUCKETS).min(self.most_buckets));
        }
        if self.stored.len() == MOST_STORED {
            return Err(io::Error::other("a run can have about 1,000,000,000 of them, which is the limit"));
        }
        self.stored.push((self.start, self.index.store()?));
        self.start = self.log.len();
        self.rebuild(FEWEST_BUCKETS.min(self.most_buckets))
    }

    /// Makes a new index of the entries from `start` on.
    fn rebuild(&mut self, buckets: usize) -> io::Result<()> {
        self.index = Index::default();
        self.index = Index::new(buckets);
        let KeySet { hasher, log, index, start, count, .. } = self;
        let mut insert_all = |waiting: &mut Vec<(u64, u32)>| {
            index.fetch(waiting.iter().map(|&(hash, _)| hash));
            waiting.drain(..).for_each(|(hash, position)| index.insert(hash, position));
        };
        let mut waiting = Vec::new();
        *count = 0;
        log.read_from(*start, |offset, entry| {
            let position = position(offset, *start).expect("the entry had a position before");
            waiting.push((hasher.hash_one(entry::identity(entry)), position));
            *count += 1;
            if waiting.len() == FETCHED_TOGETHER {
                insert_all(&mut waiting);
            }
        })?;
        insert_all(&mut waiting);
        Ok(())
    }

    pub(super) fn mark(&self) -> Mark {
        Mark(self.log.len())
    }

    /// Removes all keys that have been added since the mark.
    pub(super) fn withdraw(&mut self, Mark(length): Mark) -> io::Result<()> {
        if length < self.start {
            while let Some((start, _)) = self.stored.pop_if(|_| self.start > length) {
                self.start = start;
            }
            self.log.truncate(length);
            return self.rebuild(self.most_buckets);
        }
        let KeySet { hasher, log, index, start, count, .. } = self;
        log.read_from(length, |_, entry| {
            let first = position(length, *start).expect("an entry is there");
            index.remove_from(hasher.hash_one(entry::identity(entry)), first);
            *count -= 1;
        })?;
        log.truncate(length);
        Ok(())
    }
}

/// What stands for an offset of the log in an index whose entries begin at `start`, unless it is too far for that.
#[inline(always)]
fn position(offset: u64, start: u64) -> Option<u32> {
    ((offset - start) / ALIGNMENT as u64).try_into().ok()
}

#[cold]
fn find_among(
    log: &mut KeyLog,
    start: u64,
    positions: impl Iterator<Item = u32>,
    sought: &[u8],
) -> io::Result<Option<Place>> {
    for position in positions {
        if let Some(twin) = log.twin_at(start + u64::from(position) * ALIGNMENT as u64, sought)? {
            return Ok(Some(entry::place(twin)));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    /// The keys fill several indexes and pass the log's tail, and many withdrawals reach back into a stored index.
    #[test]
    fn it_agrees_with_a_map_through_growth_storing_and_withdrawals() {
        let random = RandomState::with_seeds(1, 2, 3, 4);
        let mut set = KeySet { most_buckets: 400, ..KeySet::new(random.clone()) };
        let mut model = HashMap::new();
        let mut marks = Vec::new();
        for line in 0..60_000u64 {
            let number = random.hash_one(line) % 40_000;
            let key = format!("{number:0width$}", width = number as usize % 150);
            let mut bytes = Vec::new();
            entry::push(&mut bytes, Place { file: 0, line }, |bytes| bytes.extend(key.bytes()));
            let first = set.claim(&bytes, random.hash_one(entry::identity(&bytes))).unwrap();
            assert_eq!(first.map(|place| place.line), model.get(&key).copied(), "line {line}");
            model.entry(key).or_insert(line);
            if line % 100 == 0 {
                marks.push((line, set.mark()));
            }
            if line % 1_999 == 1_998 {
                marks.truncate(marks.len() - random.hash_one(!line) as usize % 12);
                let &(last_kept, mark) = marks.last().unwrap();
                set.withdraw(mark).unwrap();
                model.retain(|_, line| *line <= last_kept);
            }
        }
        assert!(set.stored.len() > 3 && set.log.len() > 2 << 20);
    }

    #[test]
    fn keys_with_one_hash_are_still_told_apart() {
        let mut set = KeySet::new(RandomState::with_seeds(1, 2, 3, 4));
        let mut claim = |key: u64, line| {
            let mut bytes = Vec::new();
            entry::push(&mut bytes, Place { file: 0, line }, |bytes| bytes.extend(key.to_le_bytes()));
            set.claim(&bytes, 7).unwrap().map(|place| place.line)
        };
        assert!((0..30).all(|key| claim(key, key).is_none()));
        assert!((0..30).all(|key| claim(key, 99) == Some(key)));
    }
}
