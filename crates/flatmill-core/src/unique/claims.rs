//! The claimed keys of one run, which its inputs share, and which each block changes in its turn.

use std::collections::HashMap;
use std::io::{self, BufReader, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ahash::RandomState;

use super::block_keys::{BlockKey, BlockKeys, KeyColumns};
use super::entry::{self, Digest, Place};
use super::key_set::{FETCHED_TOGETHER, KeySet, Mark};
use crate::error::{Error, Result};
use crate::value::key_hasher;

pub struct Claims {
    hasher: RandomState,
    /// A reasons file has only the digests of the keys that its run claimed. So a resubmission compares digests.
    holds_digests: bool,
    state: Mutex<State>,
}

struct State {
    keys: KeySet,
    /// The name of each pass's input, and those of the files that earlier runs read. The last is that of the present pass.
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

impl Claims {
    pub fn new(is_resubmission: bool) -> Arc<Claims> {
        let hasher = key_hasher();
        let state = State { keys: KeySet::new(hasher.clone()), files: Vec::new(), rehearsal: None };
        Arc::new(Claims { hasher, holds_digests: is_resubmission, state: Mutex::new(state) })
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Begins a pass over an input. `earlier` is what its reasons say, if it is a reject file. What a rehearsal claims
    /// lasts only until the next pass begins.
    pub(crate) fn begin(self: &Arc<Self>, name: &str, earlier: &[ClaimedKey], is_rehearsal: bool) -> Result<Claimant> {
        assert!(self.holds_digests || earlier.is_empty(), "only a resubmission has earlier claims");
        let mut state = self.lock();
        state.end_rehearsal().and_then(|()| state.recall(earlier)).map_err(failure)?;
        state.rehearsal = is_rehearsal.then(|| state.keys.mark());
        Ok(Claimant { claims: self.clone(), file: state.add_file(name) })
    }

    /// Calls `each` with those of some keys that are claimed. [`BlockKeys::append_chosen`] has written them.
    pub fn claimed_among(&self, keys: impl Read, mut each: impl FnMut(ClaimedKey) -> io::Result<()>) -> io::Result<()> {
        let mut state = self.lock();
        state.end_rehearsal()?;
        entry::read_all(BufReader::new(keys), |sought| {
            let Some(place) = state.keys.find(sought, self.hasher.hash_one(entry::identity(sought)))? else {
                return Ok(());
            };
            let key = entry::key(sought);
            let digest = key.try_into().ok().filter(|_| self.holds_digests).unwrap_or_else(|| entry::digest(key));
            each(ClaimedKey { digest, first: state.first_place(place) })
        })
    }
}

impl State {
    fn add_file(&mut self, name: &str) -> u32 {
        self.files.push(name.into());
        self.files.len() as u32 - 1
    }

    fn first_place(&self, Place { file, line }: Place) -> FirstPlace {
        FirstPlace { file: self.files[file as usize].clone(), line }
    }

    fn end_rehearsal(&mut self) -> io::Result<()> {
        self.rehearsal.take().map_or(Ok(()), |mark| self.keys.withdraw(mark))
    }

    fn recall(&mut self, earlier: &[ClaimedKey]) -> io::Result<()> {
        let mut files = HashMap::new();
        for ClaimedKey { digest, first } in earlier {
            let file = *files.entry(&first.file).or_insert_with(|| self.add_file(&first.file));
            let mut bytes = Vec::new();
            entry::push(&mut bytes, Place { file, line: first.line }, |bytes| bytes.extend(digest));
            self.keys.claim(&bytes, self.keys.hash(&bytes))?;
        }
        Ok(())
    }
}

impl Claimant {
    /// `line_of` gives the line of a record.
    pub(crate) fn encode(&self, uniques: &[KeyColumns], line_of: impl Fn(u32) -> u64) -> BlockKeys {
        let place_of = |record| Place { file: self.file, line: line_of(record) };
        BlockKeys::new(uniques, place_of, &self.claims.hasher, self.claims.holds_digests)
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
        let found = self.0.keys.find(keys.entry(key), key.hash).map_err(failure)?;
        Ok(found.map(|place| self.0.first_place(place)))
    }

    /// The same, and if none has, the key's own record claims it.
    #[inline(always)]
    pub(crate) fn claim(&mut self, keys: &BlockKeys, key: &BlockKey) -> Result<Option<FirstPlace>> {
        let found = self.0.keys.claim(keys.entry(key), key.hash).map_err(failure)?;
        Ok(found.map(|place| self.0.first_place(place)))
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
