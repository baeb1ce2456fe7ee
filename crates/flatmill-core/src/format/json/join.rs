//! Puts commas, brackets and line ends around the records that a file takes.

use std::io::{self, Write};
use std::mem::take;
use std::sync::Arc;

use super::Within;
use crate::blocks::{Extract, Joiner, ListedRecord};
use crate::format::nested::{CopiedText, Enclosure};

/// A fragment of a `source` output is text, or text behind which a record is left out. A reject's kind is whether its
/// input has CRLF.
pub(super) const TEXT: u8 = 0;
pub(super) const GONE: u8 = 1;

pub(super) fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

/// Passes JSON on, and keeps it valid where values are left out.
#[derive(Default)]
pub(super) struct Pruner {
    /// A comma and the space behind it, which go only if the next value does.
    held: Vec<u8>,
    /// The last byte passed on that is not a space.
    last: u8,
    /// Whether what divides the next value from one that is left out is being dropped.
    dropping: bool,
}

impl Pruner {
    pub(super) fn text(&mut self, mut text: &[u8], out: &mut Vec<u8>) {
        if self.dropping {
            text = &text[text.iter().take_while(|&byte| is_space(byte) || *byte == b',').count()..];
            self.dropping = text.is_empty();
        }
        let Some(last) = text.iter().rposition(|byte| !is_space(byte)) else {
            return if self.held.is_empty() { out } else { &mut self.held }.extend_from_slice(text);
        };
        let (passed, held) = text.split_at(if text[last] == b',' { last } else { text.len() });
        out.append(&mut self.held);
        out.extend_from_slice(passed);
        self.held.extend_from_slice(held);
        self.last = passed.iter().copied().rfind(|byte| !is_space(byte)).unwrap_or(self.last);
    }

    pub(super) fn leave_out(&mut self, out: &mut Vec<u8>) {
        match self.last {
            _ if !self.held.is_empty() => self.held.clear(),
            b':' => self.text(b"null", out),
            _ => self.dropping = true,
        }
    }
}

#[derive(Default)]
pub(super) struct SourceJoiner {
    pruner: Pruner,
    /// Whether the last line has no end yet, and whether another input has begun since.
    is_in_line: bool,
    is_new: bool,
}

impl Joiner for SourceJoiner {
    fn next_input(&mut self) {
        (self.pruner, self.is_new) = (Pruner::default(), true);
    }

    fn write(&mut self, extract: &Extract, out: &mut dyn Write) -> io::Result<Vec<ListedRecord>> {
        let copied = CopiedText::of(extract);
        let mut bytes = Vec::with_capacity(copied.bytes.len() + 8);
        bytes.extend((take(&mut self.is_new) && self.is_in_line).then_some(b'\n'));
        for (fragment, text) in copied.fragments() {
            self.pruner.text(text, &mut bytes);
            if fragment.kind == GONE {
                self.pruner.leave_out(&mut bytes);
            }
        }
        self.is_in_line = bytes.last().map_or(self.is_in_line, |&last| last != b'\n');
        out.write_all(&bytes)?;
        Ok(copied.listed.clone())
    }

    fn close(&mut self, _: &mut dyn Write) -> io::Result<()> {
        *self = SourceJoiner::default();
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct RejectJoiner {
    /// What encloses the last reject, outermost first.
    open: Vec<Arc<Enclosure>>,
    /// Empty before the first reject.
    line_end: &'static [u8],
    /// Whether the last reject started a line inside its enclosures.
    is_indented: bool,
    is_new: bool,
}

impl RejectJoiner {
    /// How many of the open enclosures hold the next reject too. Inputs share an array that they have alike.
    fn shared(&mut self, chain: &[Arc<Enclosure>]) -> usize {
        let pairs = self.open.iter().zip(chain);
        if !take(&mut self.is_new) {
            return pairs.take_while(|(open, next)| Arc::ptr_eq(open, next)).count();
        }
        let alike = pairs.take_while(|(open, next)| open.opening == next.opening).count();
        chain[..alike].iter().rposition(|around| around.kind == Within::Array as u8).map_or(0, |array| array + 1)
    }

    /// Closes all but `shared` enclosures, and ends the line of a top value.
    fn close_to(&mut self, shared: usize, out: &mut Vec<u8>) {
        if self.is_indented && shared < self.open.len() {
            out.extend_from_slice(self.line_end);
        }
        self.open.drain(shared..).rev().for_each(|around| out.extend_from_slice(&around.closing));
        out.extend_from_slice(if shared == 0 { self.line_end } else { b"," });
    }
}

impl Joiner for RejectJoiner {
    fn next_input(&mut self) {
        self.is_new = true;
    }

    fn write(&mut self, extract: &Extract, out: &mut dyn Write) -> io::Result<Vec<ListedRecord>> {
        let copied = CopiedText::of(extract);
        let mut bytes = Vec::new();
        for (fragment, text) in copied.fragments() {
            let chain = Enclosure::chain(&fragment.within);
            let shared = self.shared(&chain);
            self.close_to(shared, &mut bytes);
            chain[shared..].iter().for_each(|around| bytes.extend_from_slice(&around.opening));
            bytes.extend_from_slice(text);
            (self.open, self.is_indented) = (chain, is_space(&text[0]));
            self.line_end = if fragment.kind == 0 { b"\n" } else { b"\r\n" };
        }
        out.write_all(&bytes)?;
        Ok(copied.listed.clone())
    }

    fn close(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let mut bytes = Vec::new();
        take(self).close_to(0, &mut bytes);
        out.write_all(&bytes)
    }
}
