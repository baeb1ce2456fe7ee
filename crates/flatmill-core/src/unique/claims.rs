//! The claimed keys of one run, which its inputs share, and which each block changes in its turn.

use std::collections::HashMap;
use std::io::{self, BufReader, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ahash::RandomState;

use super::block_keys::{BlockKey, BlockKeys};
use super::entry::{self, Place};
use super::key_columns::{Digest, KeyColumns};
use super::key_set::{FETCHED_TOGETHER, KeySet, Mark};
use crate::error::{Error, Result};
use crate::url::without_login;
use crate::value::key_hasher;

pub struct Claims {
    hasher: RandomState,
    state: Mutex<State>,
}

struct State {
    keys: KeySet,
    /// In a resubmission: the keys that its reject files' reasons say were delivered before.
    recalled: HashMap<Digest, FirstPlace>,
    /// The name of each pass's input. The last is that of the present pass.
    files: Vec<Arc<str>>,
    /// Where the present pass began, if it only rehearses its input.
    rehearsal: Option<Mark>,
}

/// The record that has claimed a key.
#[derive(Clone)]
pub struct FirstPlace {
    pub file: Arc<str>,
    pub line: u64,
}

/// The key of a rejected record, which a clean record has.
#[derive(Clone)]
pub struct ClaimedKey {
    pub digest: Digest,
    pub first: FirstPlace,
}

/// What one pass over one input claims keys through.
#[derive(Clone)]
pub struct Claimant {
    claims: Arc<Claims>,
    file: u32,
}

/// One block's hold on the claims.
pub struct Turn<'c>(MutexGuard<'c, State>);

impl Default for Claims {
    fn default() -> Claims {
        let hasher = key_hasher();
        let keys = KeySet::new(hasher.clone());
        Claims {
            hasher,
            state: Mutex::new(State { keys, recalled: HashMap::new(), files: Vec::new(), rehearsal: None }),
        }
    }
}

impl Claims {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Begins a pass over an input. `earlier` is what its reasons say, if it is a reject file. What a rehearsal claims
    /// lasts only until the next pass begins.
    pub(crate) fn begin(self: &Arc<Self>, name: &str, earlier: &[ClaimedKey], is_rehearsal: bool) -> Result<Claimant> {
        let mut state = self.lock();
        state.end_rehearsal().map_err(failure)?;
        state.recalled.extend(earlier.iter().map(|key| (key.digest, key.first.clone())));
        state.rehearsal = is_rehearsal.then(|| state.keys.mark());
        state.files.push(name.into());
        Ok(Claimant { claims: self.clone(), file: state.files.len() as u32 - 1 })
    }

    /// Calls `each` with those of some keys that are claimed. [`BlockKeys::of_records`] has written them.
    pub fn claimed_among(&self, keys: impl Read, mut each: impl FnMut(ClaimedKey) -> io::Result<()>) -> io::Result<()> {
        let mut state = self.lock();
        state.end_rehearsal()?;
        let mut last_digest = None;
        entry::read_all(BufReader::new(keys), |entry| {
            let Some(digest) = last_digest.take() else {
                last_digest = Digest::try_from(entry::key(entry)).ok();
                return Ok(());
            };
            let place = state.keys.find(entry, self.hasher.hash_one(entry::identity(entry)))?;
            let first = state.recalled.get(&digest).cloned().or(place.map(|place| state.first_place(place)));
            first.map_or(Ok(()), |first| each(ClaimedKey { digest, first }))
        })
    }
}

impl State {
    fn first_place(&self, Place { file, line }: Place) -> FirstPlace {
        FirstPlace { file: self.files[file as usize].clone(), line }
    }

    fn end_rehearsal(&mut self) -> io::Result<()> {
        self.rehearsal.take().map_or(Ok(()), |mark| self.keys.withdraw(mark))
    }
}

impl Claimant {
    /// `line_of` gives the line of a record.
    pub(crate) fn encode(&self, uniques: Vec<KeyColumns>, line_of: impl Fn(u32) -> u64) -> BlockKeys {
        let place_of = |record| Place { file: self.file, line: line_of(record) };
        BlockKeys::new(uniques, place_of, &self.claims.hasher)
    }

    /// `None` once a later pass has begun. A block of this one may still be at work then, but is never delivered.
    pub(crate) fn turn(&self) -> Option<Turn<'_>> {
        Some(Turn(self.claims.lock())).filter(|turn| turn.0.files.len() == self.file as usize + 1)
    }
}

impl Turn<'_> {
    /// Calls `each` with the keys in order, having made it quick to find or claim them.
    #[inline(always)]
    pub(crate) fn go_through(
        &mut self,
        keys: &BlockKeys,
        mut each: impl FnMut(&mut Self, &BlockKey) -> Result<()>,
    ) -> Result<()> {
        for chunk in keys.all.chunks(FETCHED_TOGETHER) {
            self.0.keys.index.fetch(chunk.iter().map(|key| key.hash));
            chunk.iter().try_for_each(|key| each(self, key))?;
        }
        Ok(())
    }

    /// The record that has claimed a key, if one has.
    pub(crate) fn find(&mut self, keys: &BlockKeys, key: &BlockKey) -> Result<Option<FirstPlace>> {
        if let Some(first) = self.recall(keys, key) {
            return Ok(Some(first));
        }
        let found = self.0.keys.find(keys.entry(key), key.hash).map_err(failure)?;
        Ok(found.map(|place| self.0.first_place(place)))
    }

    /// The same, and if none has, the key's own record claims it.
    #[inline(always)]
    pub(crate) fn claim(&mut self, keys: &BlockKeys, key: &BlockKey) -> Result<Option<FirstPlace>> {
        if let Some(first) = self.recall(keys, key) {
            return Ok(Some(first));
        }
        let found = self.0.keys.claim(keys.entry(key), key.hash).map_err(failure)?;
        Ok(found.map(|place| self.0.first_place(place)))
    }

    #[inline(always)]
    fn recall(&self, keys: &BlockKeys, key: &BlockKey) -> Option<FirstPlace> {
        if self.0.recalled.is_empty() { None } else { self.0.recalled.get(&keys.digest(key)).cloned() }
    }

    pub(crate) fn mark(&self) -> Mark {
        self.0.keys.mark()
    }

    /// Takes back every claim since the mark.
    pub(crate) fn withdraw(&mut self, mark: Mark) -> Result<()> {
        self.0.keys.withdraw(mark).map_err(failure)
    }
}

fn failure(cause: io::Error) -> Error {
    Error::stopped(format!("cannot keep the keys of `unique` in {}", std::env::temp_dir().display())).because(cause)
}

/// What is said of a duplicate. `key` names the fields of its key, and the first record with it is on `line` of `file`.
pub fn duplicate_words(key: &str, file: &str, line: u64) -> String {
    format!("it has the same {key} as {}, line {line}", without_login(file))
}
