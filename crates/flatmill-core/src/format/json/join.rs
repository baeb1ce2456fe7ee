//! Puts commas, brackets and line ends around the records that a file takes.

use std::io::{self, Write};
use std::mem::take;
use std::sync::Arc;

use super::enclosure::EnclosureKind;
use super::prune::{Pruner, is_space};
use crate::blocks::{CopiedRecord, Extract, Joiner};
use crate::format::nested::{CopiedText, Enclosure};

/// The kinds of fragment in a [`CopiedText`].
pub(super) mod fragment_kind {
    /// Text for a `source` output.
    pub(crate) const TEXT: u8 = 0;
    /// Text for a `source` output, after which a top record is left out.
    pub(crate) const TEXT_BEFORE_OMISSION: u8 = 1;
    /// A reject from an input whose lines end in LF.
    pub(crate) const LF_REJECT: u8 = 2;
    /// A reject from an input whose lines end in CRLF.
    pub(crate) const CRLF_REJECT: u8 = 3;
}

#[derive(Default)]
pub(super) struct SourceJoiner {
    pruner: Pruner,
    /// Whether the last line that was written has no end yet.
    is_in_line: bool,
    /// Whether another input has begun since the last write.
    is_new_input: bool,
}

impl Joiner for SourceJoiner {
    fn next_input(&mut self) {
        self.pruner = Pruner::default();
        self.is_new_input = true;
    }

    fn write(&mut self, extract: &Extract, out: &mut dyn Write) -> io::Result<Vec<CopiedRecord>> {
        let copied = CopiedText::of(extract);
        let mut bytes = Vec::with_capacity(copied.bytes.len() + 8);
        if take(&mut self.is_new_input) && self.is_in_line {
            bytes.push(b'\n');
        }
        for (fragment, text) in copied.fragments() {
            self.pruner.write(text, &mut bytes);
            if fragment.kind == fragment_kind::TEXT_BEFORE_OMISSION {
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
    /// Whether another input has begun since the last write.
    is_new_input: bool,
}

impl RejectJoiner {
    /// How many of the open enclosures hold the next reject too.
    ///
    /// The rejects of a new input go on in an open array if that input has an array at the same path.
    fn shared_depth(&mut self, chain: &[Arc<Enclosure>]) -> usize {
        let pairs = self.open.iter().zip(chain);
        if !take(&mut self.is_new_input) {
            return pairs.take_while(|(open, next)| Arc::ptr_eq(open, next)).count();
        }
        let alike = pairs.take_while(|(open, next)| open.opening == next.opening).count();
        let innermost_array = chain[..alike].iter().rposition(|enclosure| EnclosureKind::Array.is_kind_of(enclosure));
        innermost_array.map_or(0, |array| array + 1)
    }

    /// Closes all but the first `shared` enclosures. Then comes a comma or, if none is left open, a line end.
    fn close_to(&mut self, shared: usize, out: &mut Vec<u8>) {
        if self.is_indented && shared < self.open.len() {
            out.extend_from_slice(self.line_end);
        }
        self.open.drain(shared..).rev().for_each(|enclosure| out.extend_from_slice(&enclosure.closing));
        out.extend_from_slice(if shared == 0 { self.line_end } else { b"," });
    }
}

impl Joiner for RejectJoiner {
    fn next_input(&mut self) {
        self.is_new_input = true;
    }

    fn write(&mut self, extract: &Extract, out: &mut dyn Write) -> io::Result<Vec<CopiedRecord>> {
        let copied = CopiedText::of(extract);
        let mut bytes = Vec::new();
        for (fragment, text) in copied.fragments() {
            let chain = Enclosure::chain(&fragment.enclosure);
            let shared = self.shared_depth(&chain);
            self.close_to(shared, &mut bytes);
            chain[shared..].iter().for_each(|enclosure| bytes.extend_from_slice(&enclosure.opening));
            bytes.extend_from_slice(text);
            self.open = chain;
            self.is_indented = is_space(&text[0]);
            self.line_end = if fragment.kind == fragment_kind::LF_REJECT { b"\n" } else { b"\r\n" };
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
