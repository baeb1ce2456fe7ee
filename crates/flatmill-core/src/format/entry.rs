//! What a reasons file says of a record in its reject file, so that a resubmission can find it by its place.

use std::sync::Arc;

use super::{Block, Record};

/// The records of a reject file that are not plain rejects, in order, each by its place among all its records.
pub type Standings = Arc<[(u64, Standing)]>;

/// What became of a record in the run that copied it to a reject file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    /// It was left out with all under it, and is read like a record of any input.
    #[default]
    Rejected,
    /// It is only there for some records under it, and gave no row.
    Context,
    /// It is only there for some records under it, and its row was delivered.
    Delivered,
    /// It was rejected, but its row was delivered too.
    Kept,
}

impl Standing {
    pub const ALL: [Standing; 4] = [Standing::Rejected, Standing::Context, Standing::Delivered, Standing::Kept];

    /// Its name in a reasons file.
    pub fn name(self) -> &'static str {
        match self {
            Standing::Rejected => "rejected",
            Standing::Context => "context",
            Standing::Delivered => "delivered",
            Standing::Kept => "kept",
        }
    }

    pub fn has_row(self) -> bool {
        matches!(self, Standing::Delivered | Standing::Kept)
    }

    /// Whether all the records under it are there, so that its totals can be checked.
    pub fn is_whole(self) -> bool {
        self == Standing::Rejected
    }
}

/// One record of a reject file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its record type.
    pub table: u16,
    pub standing: Standing,
    /// `None` for a record that is changed as it is copied, as the count in an EDI trailer is.
    pub fingerprint: Option<u64>,
}

/// What parts the values in the essence of a record. See [`Cutter::essence`](super::Cutter::essence).
pub(super) const BETWEEN: &str = "\u{1f}";

/// Reasons files store it, so it must never change. It is 64-bit FNV-1a over code points.
fn hash(text: &str) -> u64 {
    text.chars().fold(0xcbf2_9ce4_8422_2325, |hash, c| (hash ^ u64::from(c)).wrapping_mul(0x0100_0000_01b3))
}

/// A hash of the text by which reasons of format 1 know a parent.
///
/// They do not say what kind of text that is, so spaces, quotes and separators count only as a gap inside a value.
pub fn identity_fingerprint(text: &str) -> u64 {
    let is_gap = |c: char| c.is_whitespace() || matches!(c, '\0' | '\u{FEFF}' | '"' | ',' | ';');
    let mut essence = String::new();
    for word in text.split("null").flat_map(|part| part.split(is_gap)) {
        if essence.ends_with(char::is_alphanumeric) && word.starts_with(char::is_alphanumeric) {
            essence.push_str(BETWEEN);
        }
        essence.push_str(word);
    }
    hash(&essence)
}

impl Block {
    /// The fingerprint of a record, which is the same in a reject file, where it may have lost children.
    pub fn fingerprint(&self, index: u32) -> u64 {
        let record = &self.records[index as usize];
        let later = self.records[index as usize + 1..].iter();
        let inside = later.take_while(|other| other.parent != Record::TOP && other.parent >= index);
        let mut children: Vec<_> = match self.nest.tops.is_empty() {
            true => Vec::new(),
            false => inside.filter(|other| other.parent == index).map(Record::content).collect(),
        };
        children.sort_by_key(|child| child.start);
        let (mut own, mut done) = (Vec::new(), record.start as usize);
        for child in children.iter().filter(|child| child.end <= record.end as usize) {
            own.extend_from_slice(&self.bytes[done..child.start.max(done)]);
            done = done.max(child.end);
        }
        own.extend_from_slice(&self.bytes[done..record.end as usize]);
        hash(&self.origin.cutter.essence(&self.origin.encoding.decode_lossy(&own)))
    }
}
