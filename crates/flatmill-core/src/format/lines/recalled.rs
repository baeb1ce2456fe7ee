//! Remembers how long the neighbours of a reject file's lines were, and which lines were rejected for their length.
//!
//! Among themselves such lines may look regular, since several may have lost one character each.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use crate::problem::show::first_chars;

/// What the reasons of a reject file say of each record type's lines, by the type's name.
pub type OddLines = HashMap<String, Arc<RejectedLengths>>;

#[derive(Clone, Default)]
pub struct RejectedLengths {
    /// The length of their neighbours. A reject file may hold lines of several inputs.
    usual: BTreeSet<u32>,
    texts: HashSet<String>,
}

/// What stays of a line in its reason, and under an editor that strips trailing spaces.
fn essence(text: &str) -> &str {
    first_chars(text, 1000).trim_end_matches([' ', '\0'])
}

impl RejectedLengths {
    /// Takes the `usual_length` of a reason and, if the line was rejected for its length, the line's text.
    pub fn add(&mut self, usual: u32, odd_text: Option<&str>) {
        self.usual.insert(usual);
        self.texts.extend(odd_text.map(|text| essence(text).into()));
    }

    /// The length that a line of this length should have.
    pub fn nearest_usual(&self, length: u32) -> Option<u32> {
        self.usual.iter().copied().min_by_key(|usual| usual.abs_diff(length))
    }

    /// Whether a line with this text was rejected for its length.
    pub fn was_rejected(&self, text: &str) -> bool {
        self.texts.contains(essence(text))
    }
}
