//! What the reasons of a reject file say about the lengths of its lines.
//!
//! The lines of a reject file cannot be judged by each other: if each has lost one character, they all have one length.
//! So they are compared with their neighbours in the original file, whose length the reasons give.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use crate::blocks::line_hash;

/// What the reasons of a reject file say of each record type's lines, by the type's name.
pub type OddLines = HashMap<String, Arc<RejectedLengths>>;

#[derive(Clone, Default)]
pub struct RejectedLengths {
    /// The length of the lines' neighbours. There may be several, as a reject file may hold lines of several inputs.
    usual: BTreeSet<u32>,
    /// The [`line_hash`] of each line that was rejected for its length.
    hashes: HashSet<u64>,
}

impl RejectedLengths {
    /// Takes the `usual_length` of a reason and, if the line was rejected for its length, the line's hash.
    pub fn add(&mut self, usual: u32, odd_hash: Option<u64>) {
        self.usual.insert(usual);
        self.hashes.extend(odd_hash);
    }

    /// The length that a line of this length should have.
    pub fn nearest_usual(&self, length: u32) -> Option<u32> {
        self.usual.iter().copied().min_by_key(|usual| usual.abs_diff(length))
    }

    /// Whether a line with this text was rejected for its length.
    pub fn was_rejected(&self, text: &str) -> bool {
        self.hashes.contains(&line_hash(text))
    }
}
