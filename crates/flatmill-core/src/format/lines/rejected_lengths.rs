//! What the reasons of a reject file say about the lengths of its lines.
//!
//! The lines of a reject file cannot be judged by each other: if each has lost one character, they all have one length.
//! So they are compared with their neighbours in the original file, whose length the reasons give.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use crate::blocks::KEPT_VALUE_CHARS;
use crate::problem::show::first_chars;

/// What the reasons of a reject file say of each record type's lines, by the type's name.
pub type OddLines = HashMap<String, Arc<RejectedLengths>>;

#[derive(Clone, Default)]
pub struct RejectedLengths {
    /// The length of the lines' neighbours. There may be several, as a reject file may hold lines of several inputs.
    usual: BTreeSet<u32>,
    /// The lines that were rejected for their length, in the form of [`comparable`].
    texts: HashSet<String>,
}

/// The part of a line that a reason keeps, without the trailing spaces that an editor may strip.
fn comparable(text: &str) -> &str {
    first_chars(text, KEPT_VALUE_CHARS).trim_end_matches([' ', '\0'])
}

impl RejectedLengths {
    /// Takes the `usual_length` of a reason and, if the line was rejected for its length, the line's text.
    pub fn add(&mut self, usual: u32, odd_text: Option<&str>) {
        self.usual.insert(usual);
        self.texts.extend(odd_text.map(|text| comparable(text).into()));
    }

    /// The length that a line of this length should have.
    pub fn nearest_usual(&self, length: u32) -> Option<u32> {
        self.usual.iter().copied().min_by_key(|usual| usual.abs_diff(length))
    }

    /// Whether a line with this text was rejected for its length.
    pub fn was_rejected(&self, text: &str) -> bool {
        self.texts.contains(comparable(text))
    }
}
