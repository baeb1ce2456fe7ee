//! What a person has typed in place of a bad cell or line. The input is read as if it had that text.

use std::sync::OnceLock;

/// Its record is named by what a [`Problem`](crate::problem::Problem) and its [`Place`](crate::problem::Place) said.
pub struct Correction {
    pub file: String,
    pub line: u64,
    pub index: u64,
    pub fingerprint: u64,
    /// `None` if `text` is the whole line.
    pub cell: Option<CorrectedCell>,
    /// As the file would have it. A stored number is given as outputs spell it.
    pub text: String,
    /// Set once a reading has come to the record: whether the correction was made, or why it cannot be.
    pub outcome: OnceLock<Result<(), String>>,
}

impl Correction {
    /// It has no effect on one that has its outcome already.
    pub fn refuse(&self, why: &str) {
        _ = self.outcome.set(Err(why.into()));
    }

    pub fn is_refused(&self) -> bool {
        matches!(self.outcome.get(), Some(Err(_)))
    }
}

pub struct CorrectedCell {
    pub record_type: String,
    pub source: String,
    pub field: String,
}
