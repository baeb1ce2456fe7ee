//! The rules that drop lines.

use super::chars::count;
use super::split::{LineRule, check_held, copy};
use super::transform::RuleResult;
use crate::encoding::Encoding;

/// Drops the lines with a prefix, holding no more of a line than that.
pub(super) struct RemoveByPrefix {
    prefix: Vec<u8>,
    /// How much of the prefix the line has matched, or `None` once it differs.
    matched: Option<usize>,
}

impl RemoveByPrefix {
    pub(super) fn new(prefix: Vec<u8>) -> RemoveByPrefix {
        RemoveByPrefix { prefix, matched: Some(0) }
    }
}

impl LineRule for RemoveByPrefix {
    fn feed_fragment(&mut self, text: &[u8], end: Option<&[u8]>, out: &mut Vec<u8>) -> RuleResult {
        if let Some(matched) = self.matched {
            let (seen, rest) = self.prefix.split_at(matched);
            let may_match = text.starts_with(rest) || end.is_none() && rest.starts_with(text);
            self.matched = may_match.then_some(matched + rest.len().min(text.len()));
            if !may_match {
                out.extend_from_slice(seen);
            }
        }
        if self.matched.is_none() {
            copy(text, end, out);
        }
        if end.is_some() {
            self.matched = Some(0);
        }
        Ok(())
    }
}

/// Drops the lines that pass a test of the whole line.
pub(super) struct RemoveByTest<F> {
    encoding: Encoding,
    limit: usize,
    test: F,
    held: Vec<u8>,
    chars: usize,
}

impl<F> RemoveByTest<F> {
    pub(super) fn new(encoding: Encoding, limit: usize, test: F) -> RemoveByTest<F> {
        RemoveByTest { encoding, limit, test, held: Vec::new(), chars: 0 }
    }
}

impl<F: FnMut(&[u8]) -> bool + Send> LineRule for RemoveByTest<F> {
    fn feed_fragment(&mut self, text: &[u8], end: Option<&[u8]>, out: &mut Vec<u8>) -> RuleResult {
        let mut line = text;
        if end.is_none() || !self.held.is_empty() || text.len() > self.limit {
            self.chars += count(self.encoding, text);
            check_held(self.chars, self.limit)?;
            self.held.extend_from_slice(text);
            line = &self.held;
        }
        if end.is_some() {
            if !(self.test)(line) {
                copy(line, end, out);
            }
            self.held.clear();
            self.chars = 0;
        }
        Ok(())
    }
}
