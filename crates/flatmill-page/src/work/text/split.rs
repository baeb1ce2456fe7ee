//! Divides a text into lines as the engine would.

use std::io::{self, Read};

use flatmill_core::encoding::Finder;
use flatmill_core::format::lines::{Descriptor, LineEnds, Lines, Measure, Separator};
use flatmill_core::preprocess::Rules;

use super::line::{LINE_CHARS, RawLine};

/// No more is kept of a line. It holds [`LINE_CHARS`] characters of any encoding.
const KEPT_BYTES: usize = 4 * LINE_CHARS + 4;
const CHUNK_BYTES: u64 = 64 << 10;

/// How the lines of one text end.
pub(crate) struct LineStyle {
    pub measure: Measure,
    pub(super) ends: LineEnds,
    separator: Separator,
}

/// Where a line's content starts and ends, and where the next line starts.
struct LineBounds {
    start: usize,
    end: usize,
    next: usize,
}

impl LineStyle {
    /// The style of a text that `rules` have left starting with `head`, and the length of its BOM.
    pub(super) fn new(lines: &Lines, rules: &Rules, head: &[u8]) -> (LineStyle, usize) {
        let (encoding, bom) = lines.measure.encoding.with_bom(if lines.binary { &[] } else { head });
        let measure = Measure { encoding, ..lines.measure };
        let ends = rules.ends_after(lines.ends.clone());
        let stated = if let LineEnds::Exactly(text) = &ends { encoding.encode(text).ok() } else { None };
        let separator = match stated {
            Some(needle) => Separator::Exactly(Finder::new(encoding, needle)),
            None => Separator::usual(measure, &head[bom..]),
        };
        (LineStyle { measure, ends, separator }, bom)
    }

    /// `None` if the line does not end in `bytes`. After a descriptor that cannot be right, no line does.
    fn first_line(&self, bytes: &[u8], is_end: bool) -> Option<LineBounds> {
        match self.ends {
            LineEnds::Length(length) => {
                self.measure.prefix(bytes, length as usize, is_end).map(|end| LineBounds { start: 0, end, next: end })
            }
            LineEnds::Described(kind) => {
                let end = Descriptor::LEN + kind.read(*bytes.first_chunk()?).ok()?;
                (end <= bytes.len()).then_some(LineBounds { start: Descriptor::LEN, end, next: end })
            }
            LineEnds::Usual | LineEnds::Exactly(_) => {
                self.separator.find(bytes).map(|(end, next)| LineBounds { start: 0, end, next })
            }
        }
    }

    /// The lines in `bytes`. With `is_cut`, the text goes on behind them.
    pub(super) fn split<'b>(&self, mut bytes: &'b [u8], is_cut: bool) -> impl Iterator<Item = RawLine<'b>> {
        std::iter::from_fn(move || {
            let found = self.first_line(bytes, !is_cut);
            let is_whole = found.is_some() || !is_cut;
            let LineBounds { start, end, next } =
                found.unwrap_or(LineBounds { start: 0, end: bytes.len(), next: bytes.len() });
            let line = bytes.split_off(..next).filter(|line| !line.is_empty())?;
            Some(RawLine { content: &line[start..end], end: &line[end..], is_whole })
        })
    }
}

/// Reads a text of any size line by line, in a bounded memory.
pub(super) struct LineReader<'s, R> {
    style: &'s LineStyle,
    input: R,
    buffer: Vec<u8>,
    /// Where the next line starts in `buffer`, and in the text.
    at: usize,
    pub offset: u64,
    is_end: bool,
    /// The start of the last line, if that was too long to hold.
    long_line: Vec<u8>,
}

impl<'s, R: Read> LineReader<'s, R> {
    /// `input` is at the start of a line, which is at `offset` in its text.
    pub(super) fn new(style: &'s LineStyle, input: R, offset: u64) -> Self {
        LineReader { style, input, buffer: Vec::new(), at: 0, offset, is_end: false, long_line: Vec::new() }
    }

    pub(super) fn next(&mut self) -> io::Result<Option<RawLine<'_>>> {
        self.long_line.clear();
        let LineBounds { start, end, next } = loop {
            let rest = &self.buffer[self.at..];
            // Once its start has been let go, a line whose length is counted has no end to find.
            let can_end = self.long_line.is_empty() || !self.style.ends.is_counted();
            match self.style.first_line(rest, self.is_end).filter(|_| can_end) {
                Some(bounds) => break bounds,
                None if self.is_end && rest.is_empty() => return Ok(None),
                None if self.is_end => break LineBounds { start: 0, end: rest.len(), next: rest.len() },
                None => self.read_more()?,
            }
        };
        let line = &self.buffer[self.at..];
        self.at += next;
        self.offset += next as u64;
        let is_whole = self.long_line.is_empty();
        let content = if is_whole { &line[start..end] } else { &self.long_line[..] };
        Ok(Some(RawLine { content, end: &line[end..next], is_whole }))
    }

    fn read_more(&mut self) -> io::Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.at));
        let longest = match self.style.ends {
            LineEnds::Length(length) => 4 * length as usize,
            _ => 0,
        };
        if self.buffer.len() > longest + 4 * KEPT_BYTES {
            if self.long_line.is_empty() {
                self.long_line.extend_from_slice(&self.buffer[..KEPT_BYTES]);
            }
            // What stays may hold the start of a separator. An even count keeps UTF-16 in step.
            let passed = (self.buffer.len() - KEPT_BYTES) & !1;
            self.buffer.drain(..passed);
            self.offset += passed as u64;
        }
        let wanted = CHUNK_BYTES.max(self.buffer.len() as u64);
        self.is_end = self.input.by_ref().take(wanted).read_to_end(&mut self.buffer)? == 0;
        Ok(())
    }
}
