//! The rules that change the length of a line.

use super::chars::{Tail, count, plain_run, spell};
use super::split::{LineRule, check_held, copy};
use super::transform::RuleResult;
use crate::encoding::{Encoding, Finder};

/// Counts the characters of a line, up to a length.
pub(super) struct LengthCounter {
    encoding: Encoding,
    length: usize,
    /// How many more characters fit on the current line.
    left: usize,
}

impl LengthCounter {
    pub(super) fn new(encoding: Encoding, length: usize) -> LengthCounter {
        LengthCounter { encoding, length, left: length }
    }

    /// Counts as much of `text` as still fits, and returns how many bytes that is.
    #[inline]
    fn fit(&mut self, text: &[u8]) -> usize {
        let (chars, bytes) = self.encoding.advance(text, self.left, true);
        self.left -= chars;
        bytes
    }

    /// Starts the next line, and returns what this one lacked.
    fn restart(&mut self) -> usize {
        std::mem::replace(&mut self.left, self.length)
    }
}

fn repeat(char: &[u8], times: usize, out: &mut Vec<u8>) {
    match char {
        &[byte] => out.resize(out.len() + times, byte),
        _ => (0..times).for_each(|_| out.extend_from_slice(char)),
    }
}

/// Cuts each line into rows of one length.
pub(super) struct Slice {
    pub counter: LengthCounter,
    pub crlf: Vec<u8>,
    /// The BOM to drop from the start of a row, where files were joined.
    pub bom: Option<Vec<u8>>,
    pub shows_cut_row: bool,
    pub cutting: Cutting,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cutting {
    Always,
    /// It becomes one of the others with the first line.
    IfFirstLineIsLong,
    Never,
}

impl Slice {
    #[inline]
    fn end_row(&mut self, out: &mut Vec<u8>) {
        self.crlf.iter().for_each(|&byte| out.push(byte));
        self.counter.restart();
    }

    /// The text after its BOM, if it starts with one and no row is half written.
    #[inline]
    fn after_bom<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        let is_between_rows = self.counter.left == 0 || self.counter.left == self.counter.length;
        text.strip_prefix(self.bom.as_deref().filter(|_| is_between_rows)?)
    }

    /// Writes whole rows of `plain`, in which each byte is a character, and returns how many bytes they took.
    /// At least one byte is left, since a row is ended only once more text follows it.
    #[inline]
    fn write_whole_rows(&self, plain: &[u8], out: &mut Vec<u8>) -> usize {
        let length = self.counter.length;
        let &[cr, lf] = &self.crlf[..] else { return 0 };
        if self.counter.left != length || plain.len() <= length {
            return 0;
        }
        let rows = &plain[..(plain.len() - 1) / length * length];
        for row in rows.chunks_exact(length) {
            out.extend_from_slice(row);
            out.extend_from_slice(&[cr, lf]);
        }
        rows.len()
    }

    /// Writes `text`, and ends a row wherever one is full and more text follows.
    #[inline]
    fn write_rows(&mut self, mut text: &[u8], out: &mut Vec<u8>) {
        // How many bytes at the start of `text` are known to be a character each.
        let mut plain = 0;
        while !text.is_empty() {
            if plain == 0
                && let Some(rest) = self.after_bom(text)
            {
                text = rest;
                continue;
            }
            // A full row is ended only now. Had a line end followed it, ending it earlier would have made an empty row.
            if self.counter.left == 0 {
                self.end_row(out);
            }
            if plain == 0 {
                plain = plain_run(self.counter.encoding, text);
            }
            let written = self.write_whole_rows(&text[..plain], out);
            text = &text[written..];
            plain -= written;

            let known = plain.min(self.counter.left);
            self.counter.left -= known;
            plain -= known;
            let bytes = if self.counter.left == 0 { known } else { known + self.counter.fit(&text[known..]) };
            out.extend_from_slice(&text[..bytes]);
            text = &text[bytes..];
        }
    }
}

impl LineRule for Slice {
    fn feed_fragment(&mut self, text: &[u8], end: Option<&[u8]>, out: &mut Vec<u8>) -> RuleResult {
        // No character is less than a byte, so the rest of a line fits if it has no more bytes than there is room for.
        if self.cutting == Cutting::Never || (end.is_some_and(|end| !end.is_empty()) && text.len() <= self.counter.left)
        {
            out.extend_from_slice(text);
        } else {
            let uncut_length = out.len() + text.len();
            self.write_rows(text, out);
            if out.len() > uncut_length {
                self.cutting = Cutting::Always;
            }
        }
        if self.cutting == Cutting::IfFirstLineIsLong && end.is_some() {
            self.cutting = Cutting::Never;
        }
        let stays_unended = self.shows_cut_row && self.counter.left > 0 && end.is_some_and(<[u8]>::is_empty);
        if end.is_some() && !stays_unended {
            self.end_row(out);
        }
        Ok(())
    }
}

pub(super) struct PadStart {
    pub counter: LengthCounter,
    pub with: Vec<u8>,
    /// The line so far, while it is short.
    pub held: Vec<u8>,
}

impl LineRule for PadStart {
    fn feed_fragment(&mut self, text: &[u8], end: Option<&[u8]>, out: &mut Vec<u8>) -> RuleResult {
        self.counter.fit(text);
        match end {
            Some(_) => repeat(&self.with, self.counter.restart(), out),
            None if self.counter.left > 0 => {
                self.held.extend_from_slice(text);
                return Ok(());
            }
            None => {}
        }
        out.append(&mut self.held);
        copy(text, end, out);
        Ok(())
    }
}

pub(super) struct PadEnd {
    pub counter: LengthCounter,
    pub with: Vec<u8>,
}

impl LineRule for PadEnd {
    fn feed_fragment(&mut self, text: &[u8], end: Option<&[u8]>, out: &mut Vec<u8>) -> RuleResult {
        self.counter.fit(text);
        out.extend_from_slice(text);
        if let Some(end) = end {
            repeat(&self.with, self.counter.restart(), out);
            out.extend_from_slice(end);
        }
        Ok(())
    }
}

pub(super) struct TruncateStart {
    pub tail: Tail,
    pub limit: usize,
}

impl LineRule for TruncateStart {
    fn feed_fragment(&mut self, text: &[u8], end: Option<&[u8]>, out: &mut Vec<u8>) -> RuleResult {
        self.tail.push(text, end.is_some(), |_| {});
        check_held(self.tail.held(), self.limit)?;
        if let Some(end) = end {
            self.tail.move_to(out);
            out.extend_from_slice(end);
        }
        Ok(())
    }
}

pub(super) struct TruncateEnd(pub LengthCounter);

impl LineRule for TruncateEnd {
    fn feed_fragment(&mut self, text: &[u8], end: Option<&[u8]>, out: &mut Vec<u8>) -> RuleResult {
        copy(&text[..self.0.fit(text)], end, out);
        if end.is_some() {
            self.0.restart();
        }
        Ok(())
    }
}

pub(super) struct ExpandTabs {
    encoding: Encoding,
    width: usize,
    tab: Finder,
    space: Vec<u8>,
    /// Characters since the last stop.
    column: usize,
}

impl ExpandTabs {
    pub(super) fn new(encoding: Encoding, width: usize) -> ExpandTabs {
        let tab = Finder::new(encoding, spell(encoding, '\t'));
        ExpandTabs { encoding, width, tab, space: spell(encoding, ' '), column: 0 }
    }
}

impl LineRule for ExpandTabs {
    fn feed_fragment(&mut self, mut text: &[u8], end: Option<&[u8]>, out: &mut Vec<u8>) -> RuleResult {
        while let Some(at) = self.tab.find(text) {
            let column = std::mem::take(&mut self.column) + count(self.encoding, &text[..at]);
            out.extend_from_slice(&text[..at]);
            repeat(&self.space, self.width - column % self.width, out);
            text = &text[at + self.tab.needle().len()..];
        }
        copy(text, end, out);
        self.column = if end.is_some() { 0 } else { (self.column + count(self.encoding, text)) % self.width };
        Ok(())
    }
}
