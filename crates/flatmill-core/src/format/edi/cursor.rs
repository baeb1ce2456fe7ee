//! Steps through the bytes that are read so far, one segment at a time.

use super::envelope::{INTERCHANGE, Standard};
use super::failure::ScanFailure;
use super::settings::{TOO_LONG_ADVICE, too_long};
use super::syntax::{Segment, Syntax};
use super::tag::Tag;
use crate::problem::show::{Quoted, first_chars};

/// How many characters of a segment without a tag are shown, and how many bytes are decoded to have them.
const SHOWN_CHARS: usize = 40;
const SHOWN_BYTES: usize = 200;

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    pub bytes: &'a [u8],
    /// Whether no input follows `bytes`.
    pub at_end: bool,
    /// The offset of the next segment.
    pub at: usize,
    /// The line at that offset.
    pub line: u64,
    /// The line of the last segment's tag.
    pub segment_line: u64,
    /// A segment of more characters stops the run.
    pub max_length: usize,
}

/// A segment that the cursor has passed.
pub(super) struct TaggedSegment {
    pub segment: Segment,
    pub tag: Tag,
    /// The line of its tag.
    pub line: u64,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub(super) fn next_segment(&mut self, syntax: &Syntax) -> Result<TaggedSegment, ScanFailure> {
        let Some(segment) = syntax.segment(self.bytes, self.at, self.at_end) else {
            // A segment that is too long already stops the run before more of it is read.
            if let Some(so_far) = syntax.segment_in_whole(self.bytes, self.at) {
                self.check_length(syntax, &so_far)?;
            }
            return Err(ScanFailure::NeedsMoreInput);
        };
        self.check_length(syntax, &segment)?;
        self.at = segment.next;
        self.segment_line = self.line + segment.lines_before_tag;
        self.line += segment.lines;
        let content = self.content(&segment);
        match syntax.tag(content) {
            Some(tag) if segment.is_terminated || may_lack_terminator(syntax, tag) => {
                Ok(TaggedSegment { segment, tag, line: self.segment_line })
            }
            _ if !segment.is_terminated => Err(ScanFailure::NeedsMoreInput),
            _ => Err(missing_tag(syntax, content)),
        }
    }

    #[inline(always)]
    pub(super) fn content(&self, segment: &Segment) -> &'a [u8] {
        &self.bytes[segment.content()]
    }

    #[inline(always)]
    fn check_length(&mut self, syntax: &Syntax, segment: &Segment) -> Result<(), ScanFailure> {
        if syntax.excess_start(self.content(segment), self.max_length).is_none() {
            return Ok(());
        }
        self.segment_line = self.line + segment.lines_before_tag;
        Err(ScanFailure::Malformed(format!("long_line: {}; {TOO_LONG_ADVICE}", too_long(self.max_length))))
    }
}

/// Where line ends are the terminators, the trailer of the last interchange need not have one, like any last line.
fn may_lack_terminator(syntax: &Syntax, tag: Tag) -> bool {
    let closes_interchange = |standard: &Standard| standard.level_closed_by(tag) == Some(INTERCHANGE);
    matches!(syntax.separators.terminator, '\n' | '\r')
        && [Standard::X12, Standard::Edifact].iter().any(closes_interchange)
}

#[cold]
fn missing_tag(syntax: &Syntax, content: &[u8]) -> ScanFailure {
    let text = syntax.encoding.decode_lossy(&content[..content.len().min(SHOWN_BYTES)]);
    let terminator = syntax.separators.terminator;
    ScanFailure::Malformed(format!(
        "the segment {} does not start with a tag of capitals and digits; the value before it may hold the terminator, \
         {terminator:?}",
        Quoted(first_chars(&text, SHOWN_CHARS))
    ))
}
