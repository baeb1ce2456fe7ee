//! What a reasons file says of a record in its reject file, so that a resubmission can find it by its place.

use std::sync::Arc;

/// The records of a reject file that are not plain rejects, in order, each with its `_index` in that file.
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

/// One record of a reject file, as its reasons file lists it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ListedRecord {
    pub record_type: u16,
    pub standing: Standing,
    /// `None` for a record that is changed as it is copied, as the count in an EDI trailer is.
    pub fingerprint: Option<u64>,
}

/// What stands between the values in a record's [`essence`](super::Copier::essence).
pub const VALUE_SEPARATOR: &str = "\u{1f}";

/// The hash of a record's essence: 64-bit FNV-1a over its code points. Reasons files store it, so it must never change.
pub fn fingerprint(text: &str) -> u64 {
    text.chars().fold(0xcbf2_9ce4_8422_2325, |hash, c| (hash ^ u64::from(c)).wrapping_mul(0x0100_0000_01b3))
}

/// A hash of the text by which reasons of format 1 know a parent.
///
/// Those reasons do not say which format the text is in. So spaces, quotes, commas and `null` are all dropped, and only
/// leave a separator where they stood between two words.
pub fn identity_fingerprint(text: &str) -> u64 {
    let is_gap = |c: char| c.is_whitespace() || matches!(c, '\0' | '\u{FEFF}' | '"' | ',' | ';');
    let mut essence = String::new();
    for word in text.split("null").flat_map(|part| part.split(is_gap)) {
        if essence.ends_with(char::is_alphanumeric) && word.starts_with(char::is_alphanumeric) {
            essence.push_str(VALUE_SEPARATOR);
        }
        essence.push_str(word);
    }
    fingerprint(&essence)
}
