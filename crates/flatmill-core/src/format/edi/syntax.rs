//! An interchange's separators and encoding, and the search for segments under them.

use std::ops::Range;

use crate::encoding::Encoding;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Separators {
    pub element: char,
    pub component: char,
    pub repetition: Option<char>,
    pub release: Option<char>,
    pub terminator: char,
}

impl Separators {
    pub fn all(&self) -> impl Iterator<Item = char> + use<> {
        [self.element, self.component, self.terminator].into_iter().chain(self.repetition).chain(self.release)
    }
}

pub struct Syntax {
    pub separators: Separators,
    pub encoding: Encoding,
    /// Whether the encoding is ASCII below 0x80.
    pub ascii: bool,
    /// The bytes that may start a terminator, a release character or a line end.
    stops: [bool; 256],
    /// Those, and the bytes that may start any other separator.
    pub marks: [bool; 256],
}

/// Where a segment lies.
#[derive(Clone, Copy)]
pub struct Segment {
    /// The start of its indentation, and of its tag.
    pub start: usize,
    pub tag: usize,
    /// Where its terminator starts, if it has one.
    pub end: usize,
    /// Past the line ends that follow it.
    pub next: usize,
    pub terminated: bool,
    /// The line ends before its tag, and in all.
    pub lines: (u64, u64),
}

impl Segment {
    pub fn content(&self) -> Range<usize> {
        self.tag..self.end
    }
}

pub(super) fn is_line_end(c: char, encoding: Encoding) -> bool {
    matches!(c, '\n' | '\r') || (c == '\u{85}' && encoding.is_ebcdic())
}

/// What may stand between segments. NUL and SUB pad the ends of files, and joined files keep their BOMs.
pub(super) fn is_blank(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '\r' | '\u{85}' | '\0' | '\u{1A}' | '\u{FEFF}')
}

impl Syntax {
    pub fn new(separators: Separators, encoding: Encoding) -> Syntax {
        let table = |chars: &mut dyn Iterator<Item = char>| {
            // In the other encodings, a byte's meaning depends on those before it.
            let mut table = [!(encoding.is_utf8() || encoding.is_single_byte()); 256];
            for c in chars.chain("\n\r\u{85}".chars().filter(|&c| is_line_end(c, encoding))) {
                if let Ok(bytes) = encoding.encode(c.encode_utf8(&mut [0; 4])) {
                    table[usize::from(bytes[0])] = true;
                }
            }
            table
        };
        let stops = table(&mut separators.release.into_iter().chain([separators.terminator]));
        Syntax {
            separators,
            encoding,
            ascii: encoding.is_ascii_compatible(),
            stops,
            marks: table(&mut separators.all()),
        }
    }

    /// The character at a place, and the place after it.
    #[inline(always)]
    pub fn char_at(&self, bytes: &[u8], at: usize) -> Option<(char, usize)> {
        match *bytes.get(at)? {
            byte if byte.is_ascii() && self.ascii => Some((byte.into(), at + 1)),
            _ => self.encoding.first_char(&bytes[at..]).map(|(c, len)| (c, at + len)),
        }
    }

    #[inline(always)]
    pub fn is_dropped(&self, c: char) -> bool {
        c != self.separators.terminator && is_line_end(c, self.encoding)
    }

    /// The segment at `start`, or `None` if there is none or more input is needed to see where it ends.
    #[inline]
    pub fn segment(&self, bytes: &[u8], start: usize, at_end: bool) -> Option<Segment> {
        let mut lines = 0;
        let tag = self.blanks(bytes, start, &mut lines).1?;
        let (above, mut at, mut released) = (lines, tag, false);
        loop {
            if !released {
                at += bytes[at..].iter().position(|&byte| self.stops[usize::from(byte)]).unwrap_or(bytes.len() - at);
            }
            let Some((c, after)) = self.char_at(bytes, at) else {
                let end = bytes.len();
                return at_end.then_some(Segment {
                    start,
                    tag,
                    end,
                    next: end,
                    terminated: false,
                    lines: (above, lines),
                });
            };
            lines += self.ends_line(c, bytes, after);
            if c == self.separators.terminator && !released {
                let next = self.gap(bytes, after, at_end, &mut lines)?;
                return Some(Segment { start, tag, end: at, next, terminated: true, lines: (above, lines) });
            }
            released = if released { self.is_dropped(c) } else { Some(c) == self.separators.release };
            at = after;
        }
    }

    /// Where a segment's content passes `limit` characters, if it does.
    #[inline(always)]
    pub fn excess(&self, content: &[u8], limit: usize) -> Option<usize> {
        let allowed = || self.encoding.advance(content, limit, true).1;
        (content.len() > limit).then(allowed).filter(|&allowed| allowed < content.len())
    }

    /// Passes the white space that belongs to the segment before it: all but the next one's indentation.
    #[inline]
    pub fn gap(&self, bytes: &[u8], at: usize, at_end: bool, lines: &mut u64) -> Option<usize> {
        match self.blanks(bytes, at, lines) {
            (line_start, Some(_)) => Some(line_start),
            (line_start, None) if at_end => Some(if self.is_blank(&bytes[at..]) { bytes.len() } else { line_start }),
            _ => None,
        }
    }

    pub fn is_blank(&self, bytes: &[u8]) -> bool {
        self.encoding.decode_lossy(bytes).chars().all(is_blank)
    }

    /// Passes white space, and gives the start of its last line and of what follows, if anything does.
    #[inline(always)]
    pub fn blanks(&self, bytes: &[u8], mut at: usize, lines: &mut u64) -> (usize, Option<usize>) {
        let mut line_start = at;
        while let Some((c, after)) = self.char_at(bytes, at) {
            if !is_blank(c) {
                return (line_start, Some(at));
            }
            if is_line_end(c, self.encoding) {
                (line_start, *lines) = (after, *lines + self.ends_line(c, bytes, after));
            }
            at = after;
        }
        (line_start, None)
    }

    /// 1 for a line end, but 0 for the CR of a CR LF.
    #[inline(always)]
    fn ends_line(&self, c: char, bytes: &[u8], after: usize) -> u64 {
        let is_half = c == '\r' && matches!(self.char_at(bytes, after), Some(('\n', _)));
        u64::from(is_line_end(c, self.encoding) && !is_half)
    }

    /// The tag that a segment's content starts with, if it has one.
    #[inline(always)]
    pub fn tag(&self, content: &[u8]) -> Option<Tag> {
        let is_element = |byte: u8| self.ascii && byte.is_ascii() && char::from(byte) == self.separators.element;
        match *content {
            [a, b, c, d, ..] if is_element(d) & is_in_tag(a) & is_in_tag(b) & is_in_tag(c) => Some(Tag([a, b, c, 0])),
            _ => self.any_tag(content),
        }
    }

    fn any_tag(&self, content: &[u8]) -> Option<Tag> {
        let (mut tag, mut len, mut at) = ([0; 4], 0, 0);
        while let Some((c, after)) = self.char_at(content, at) {
            if len < 3 && (c.is_ascii_uppercase() || c.is_ascii_digit()) {
                (tag[len], len) = (c as u8, len + 1);
            } else if c == self.separators.element || c == self.separators.component {
                break;
            } else if !self.is_dropped(c) {
                return None;
            }
            at = after;
        }
        (len >= 2).then_some(Tag(tag))
    }
}

#[inline(always)]
fn is_in_tag(byte: u8) -> bool {
    byte.is_ascii_uppercase() | byte.is_ascii_digit()
}

/// Two or three capital letters or digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tag([u8; 4]);

impl Tag {
    pub const fn of(text: &str) -> Tag {
        let text = text.as_bytes();
        Tag([text[0], text[1], if text.len() > 2 { text[2] } else { 0 }, 0])
    }

    pub fn parse(text: &str) -> Option<Tag> {
        ((2..=3).contains(&text.len()) && text.bytes().all(is_in_tag)).then(|| Tag::of(text))
    }
}

impl std::fmt::Display for Tag {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(String::from_utf8_lossy(&self.0).trim_end_matches('\0'))
    }
}
