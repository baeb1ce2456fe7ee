//! An interchange's separators and encoding, and the search for segments under them.

use std::ops::Range;

use super::tag::{Tag, is_tag_byte};
use crate::encoding::Encoding;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Separators {
    pub element: char,
    pub component: char,
    pub repetition: Option<char>,
    /// EDIFACT's escape character: the character behind it is plain text, even if it is a separator.
    pub release: Option<char>,
    pub terminator: char,
}

impl Separators {
    pub(super) fn all(&self) -> impl Iterator<Item = char> + use<> {
        [self.element, self.component, self.terminator].into_iter().chain(self.repetition).chain(self.release)
    }
}

pub(super) struct Syntax {
    pub separators: Separators,
    pub encoding: Encoding,
    /// Whether the encoding is ASCII below 0x80.
    pub is_ascii_compatible: bool,
    /// The bytes at which the search for a segment's end must look closer.
    /// They may start a terminator, a release character or a line end.
    segment_stops: [bool; 256],
    /// The same for a value's end: those bytes, and the ones that may start any other separator.
    pub value_stops: [bool; 256],
}

/// Where a segment lies.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    /// Where its indentation starts.
    pub start: usize,
    pub tag_start: usize,
    /// Where its terminator starts, if it has one.
    pub end: usize,
    /// Where the next segment's indentation starts, past the line ends that follow this one.
    pub next: usize,
    pub is_terminated: bool,
    /// How many line ends lie between `start` and `tag_start`.
    pub lines_before_tag: u64,
    /// How many line ends lie between `start` and `next`.
    pub lines: u64,
}

impl Segment {
    /// The tag and the elements, without the terminator.
    pub(super) fn content(&self) -> Range<usize> {
        self.tag_start..self.end
    }
}

/// A run of white space.
pub(super) struct Blanks {
    /// Where its last line starts.
    pub last_line_start: usize,
    /// Where the first character behind it starts, or `None` if the bytes end first.
    pub following: Option<usize>,
}

/// The line end of EBCDIC, NEL.
const NEXT_LINE: char = '\u{85}';
/// SUB, with which DOS marks the end of a file.
const END_OF_FILE: char = '\u{1A}';
const BYTE_ORDER_MARK: char = '\u{FEFF}';

pub(super) fn is_line_end(c: char, encoding: Encoding) -> bool {
    matches!(c, '\n' | '\r') || (c == NEXT_LINE && encoding.is_ebcdic())
}

/// Whether a character may stand between segments. NUL and SUB pad the ends of files, and files that were joined into
/// one keep their BOMs.
pub(super) fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '\r' | NEXT_LINE | '\0' | END_OF_FILE | BYTE_ORDER_MARK)
}

/// A flag for each byte that may start a line end or one of `chars`.
fn stop_table(chars: impl Iterator<Item = char>, encoding: Encoding) -> [bool; 256] {
    // In other encodings a byte's meaning depends on those before it, so no byte can be skipped.
    let can_skip_bytes = encoding.is_utf8() || encoding.is_single_byte();
    let mut table = [!can_skip_bytes; 256];
    let line_ends = ['\n', '\r', NEXT_LINE].into_iter().filter(|&c| is_line_end(c, encoding));
    for c in chars.chain(line_ends) {
        if let Ok(bytes) = encoding.encode(c.encode_utf8(&mut [0; 4])) {
            table[usize::from(bytes[0])] = true;
        }
    }
    table
}

impl Syntax {
    pub(super) fn new(separators: Separators, encoding: Encoding) -> Syntax {
        Syntax {
            separators,
            encoding,
            is_ascii_compatible: encoding.is_ascii_compatible(),
            segment_stops: stop_table(separators.release.into_iter().chain([separators.terminator]), encoding),
            value_stops: stop_table(separators.all(), encoding),
        }
    }

    /// The character at an offset, and the offset behind it.
    #[inline(always)]
    pub(super) fn char_at(&self, bytes: &[u8], at: usize) -> Option<(char, usize)> {
        match *bytes.get(at)? {
            byte if byte.is_ascii() && self.is_ascii_compatible => Some((byte.into(), at + 1)),
            _ => self.encoding.first_char(&bytes[at..]).map(|(c, len)| (c, at + len)),
        }
    }

    /// Whether a character is a line end that only wraps the file. It may stand anywhere, and is part of no value.
    #[inline(always)]
    pub(super) fn is_wrapping(&self, c: char) -> bool {
        c != self.separators.terminator && is_line_end(c, self.encoding)
    }

    /// The segment at `start`, or `None` if there is none or more input is needed to see where it ends.
    /// `at_end` says that no input follows `bytes`.
    #[inline]
    pub(super) fn segment(&self, bytes: &[u8], start: usize, at_end: bool) -> Option<Segment> {
        let mut lines = 0;
        let tag_start = self.skip_blanks(bytes, start, &mut lines).following?;
        let lines_before_tag = lines;
        let mut at = tag_start;
        let mut is_released = false;
        loop {
            if !is_released {
                let stop = bytes[at..].iter().position(|&byte| self.segment_stops[usize::from(byte)]);
                at += stop.unwrap_or(bytes.len() - at);
            }
            let Some((c, after)) = self.char_at(bytes, at) else {
                let end = bytes.len();
                let rest = Segment { start, tag_start, end, next: end, is_terminated: false, lines_before_tag, lines };
                return at_end.then_some(rest);
            };
            lines += self.lines_ended_by(c, bytes, after);
            if c == self.separators.terminator && !is_released {
                let next = self.next_segment_start(bytes, after, at_end, &mut lines)?;
                return Some(Segment { start, tag_start, end: at, next, is_terminated: true, lines_before_tag, lines });
            }
            // A release character still holds behind a line end that wraps the file.
            is_released = if is_released { self.is_wrapping(c) } else { Some(c) == self.separators.release };
            at = after;
        }
    }

    /// The segment at `start`, in bytes that no input follows.
    #[inline]
    pub(super) fn segment_in_whole(&self, bytes: &[u8], start: usize) -> Option<Segment> {
        let at_end = true;
        self.segment(bytes, start, at_end)
    }

    /// If a segment's content has more than `limit` characters: the offset of the first that is too many.
    #[inline(always)]
    pub(super) fn excess_start(&self, content: &[u8], limit: usize) -> Option<usize> {
        if content.len() <= limit {
            return None;
        }
        let at_end = true;
        let (_, allowed_bytes) = self.encoding.advance(content, limit, at_end);
        (allowed_bytes < content.len()).then_some(allowed_bytes)
    }

    /// Skips the white space behind a terminator, up to the next segment's indentation, and adds its line ends to
    /// `lines`.
    #[inline]
    fn next_segment_start(&self, bytes: &[u8], at: usize, at_end: bool, lines: &mut u64) -> Option<usize> {
        let Blanks { last_line_start, following } = self.skip_blanks(bytes, at, lines);
        match following {
            Some(_) => Some(last_line_start),
            // The input may also end inside a character, which is not blank.
            None if at_end => Some(if self.is_blank(&bytes[at..]) { bytes.len() } else { last_line_start }),
            None => None,
        }
    }

    pub(super) fn is_blank(&self, bytes: &[u8]) -> bool {
        self.encoding.decode_lossy(bytes).chars().all(is_blank)
    }

    /// Skips white space, and adds its line ends to `lines`.
    #[inline(always)]
    pub(super) fn skip_blanks(&self, bytes: &[u8], mut at: usize, lines: &mut u64) -> Blanks {
        let mut last_line_start = at;
        while let Some((c, after)) = self.char_at(bytes, at) {
            if !is_blank(c) {
                return Blanks { last_line_start, following: Some(at) };
            }
            if is_line_end(c, self.encoding) {
                last_line_start = after;
                *lines += self.lines_ended_by(c, bytes, after);
            }
            at = after;
        }
        Blanks { last_line_start, following: None }
    }

    /// 1 for a line end, but 0 for the CR of a CR LF and for any other character.
    #[inline(always)]
    fn lines_ended_by(&self, c: char, bytes: &[u8], after: usize) -> u64 {
        let starts_cr_lf = c == '\r' && matches!(self.char_at(bytes, after), Some(('\n', _)));
        u64::from(is_line_end(c, self.encoding) && !starts_cr_lf)
    }

    /// The tag that a segment's content starts with, if it has one.
    #[inline(always)]
    pub(super) fn tag(&self, content: &[u8]) -> Option<Tag> {
        let ends_tag =
            |byte: u8| self.is_ascii_compatible && byte.is_ascii() && char::from(byte) == self.separators.element;
        match *content {
            // Nearly all segments start with three ASCII characters and an element separator.
            [a, b, c, d, ..] if ends_tag(d) & is_tag_byte(a) & is_tag_byte(b) & is_tag_byte(c) => {
                Some(Tag([a, b, c, 0]))
            }
            _ => self.decode_tag(content),
        }
    }

    /// Finds a tag of either length, in any encoding, even if a line is wrapped inside it.
    fn decode_tag(&self, content: &[u8]) -> Option<Tag> {
        let mut tag = [0; 4];
        let mut len = 0;
        let mut at = 0;
        while let Some((c, after)) = self.char_at(content, at) {
            if len < Tag::MAX_LENGTH && (c.is_ascii_uppercase() || c.is_ascii_digit()) {
                tag[len] = c as u8;
                len += 1;
            } else if c == self.separators.element || c == self.separators.component {
                break;
            } else if !self.is_wrapping(c) {
                return None;
            }
            at = after;
        }
        (len >= Tag::MIN_LENGTH).then_some(Tag(tag))
    }
}
