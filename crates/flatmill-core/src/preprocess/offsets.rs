//! The rules that count characters from an end of the file.

use std::ops::Range;

use super::chars::Tail;
use super::transform::{RuleResult, Transform};
use crate::encoding::Encoding;
use crate::problem::show::counted;

/// The most characters that `remove_last` holds back.
const TAIL_LIMIT: usize = 10_000_000;

/// Removes a range of characters, or inserts a text at an empty one.
pub(super) struct Splice {
    pub encoding: Encoding,
    pub range: Range<u64>,
    /// The text to insert, until it has been written.
    pub insert: Option<Vec<u8>>,
    /// How many characters of the input have been counted.
    pub passed: u64,
}

impl Splice {
    /// The bytes of `text` that lie before `offset`.
    fn pass(&mut self, text: &[u8], offset: u64) -> usize {
        let wanted = offset.saturating_sub(self.passed).try_into().unwrap_or(usize::MAX);
        let (chars, bytes) = self.encoding.advance(text, wanted, true);
        self.passed += chars as u64;
        bytes
    }
}

impl Transform for Splice {
    fn feed(&mut self, text: &[u8], last: bool, out: &mut Vec<u8>) -> RuleResult<usize> {
        let (before, rest) = text.split_at(self.pass(text, self.range.start));
        out.extend_from_slice(before);
        if self.passed >= self.range.start {
            out.extend(self.insert.take().unwrap_or_default());
        }
        out.extend_from_slice(&rest[self.pass(rest, self.range.end)..]);
        if last && self.insert.is_some() {
            let length = counted(self.passed, "character");
            return Err(format!("`offset` {} is past the end of the text, which has {length}", self.range.start));
        }
        Ok(text.len())
    }
}

pub(super) struct RemoveLast(pub Tail);

impl Transform for RemoveLast {
    fn feed(&mut self, text: &[u8], last: bool, out: &mut Vec<u8>) -> RuleResult<usize> {
        self.0.push(text, last, |kept| out.extend_from_slice(kept));
        if self.0.held() > TAIL_LIMIT {
            return Err(format!("it would hold more than the limit of {TAIL_LIMIT} characters; lower its `count`"));
        }
        Ok(text.len())
    }
}
