//! Drops the BOMs that joining files leaves at the starts of lines, before any rule can count them.

use super::split::{LineRule, copy};
use super::transform::RuleResult;

pub(super) struct DropBoms {
    bom: Vec<u8>,
    at_line_start: bool,
}

impl DropBoms {
    pub(super) fn new(bom: Vec<u8>) -> DropBoms {
        DropBoms { bom, at_line_start: true }
    }
}

impl LineRule for DropBoms {
    fn feed_fragment(&mut self, mut text: &[u8], end: Option<&[u8]>, out: &mut Vec<u8>) -> RuleResult {
        while self.at_line_start
            && let Some(rest) = text.strip_prefix(&self.bom[..])
        {
            text = rest;
        }
        self.at_line_start = end.is_some() || (self.at_line_start && text.is_empty());
        copy(text, end, out);
        Ok(())
    }
}
