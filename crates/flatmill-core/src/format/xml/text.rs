//! The text in well-formed XML: its parts, its value and its lines.

use std::ops::Range;

use super::token::{self, Attribute, Name, find, is_space, past};
use super::{ATTRIBUTE, OWN_TEXT};

pub(super) enum Part {
    Text,
    Cdata,
    /// A start tag, and whether it is its own end tag.
    Start(Name, Vec<Attribute>, bool),
    End,
    Other,
}

/// The parts of some content that the scanner has passed.
pub(super) fn parts(bytes: &[u8], content: Range<usize>) -> impl Iterator<Item = (Part, Range<usize>)> {
    let (bytes, mut at) = (&bytes[..content.end], content.start);
    std::iter::from_fn(move || {
        let (start, mut attributes) = (at, Vec::new());
        let lexed = match &bytes[at..] {
            [] => return None,
            [b'<', b'/', ..] => past(bytes, at, b">").map(|end| (Part::End, end)),
            [b'<', b'?', ..] => past(bytes, at + 2, b"?>").map(|end| (Part::Other, end)),
            [b'<', b'!', b'-', ..] => past(bytes, at + 4, b"-->").map(|end| (Part::Other, end)),
            [b'<', b'!', ..] => past(bytes, at + 9, b"]]>").map(|end| (Part::Cdata, end)),
            [b'<', ..] => token::name(bytes, at + 1).and_then(|name| {
                let (end, is_empty) = token::attributes(bytes, name.end, &mut attributes)?;
                Ok((Part::Start(name, attributes, is_empty), end))
            }),
            _ => Ok((Part::Text, find(bytes, at, *b"<"))),
        };
        let (part, end) = lexed.expect("the content is well-formed");
        at = end;
        Some((part, start..end))
    })
}

/// The stretches that make up a cell of this kind, and whether each is a CDATA section.
pub(super) fn runs(bytes: &[u8], content: Range<usize>, kind: u8) -> impl Iterator<Item = (Range<usize>, bool)> {
    let mut depth = 0;
    parts(bytes, content).filter_map(move |(part, range)| {
        match part {
            Part::Start(_, _, false) => depth += 1,
            Part::End => depth -= 1,
            Part::Text | Part::Cdata if depth == 0 || kind & OWN_TEXT == 0 => {
                return Some((range, matches!(part, Part::Cdata)));
            }
            _ => {}
        }
        None
    })
}

/// Whether a tag stands inside the text of a cell of this kind.
pub(super) fn is_parted(bytes: &[u8], content: Range<usize>, kind: u8) -> bool {
    let filled = runs(bytes, content, kind).map(|(run, _)| run).filter(|run| !trimmed(bytes, run.clone()).is_empty());
    let text = filled.reduce(|first, last| first.start..last.end);
    text.is_some_and(|text| parts(bytes, text).any(|(part, _)| matches!(part, Part::Start(..) | Part::End)))
}

/// Tells `plain` of each stretch of a cell that stands for itself, and `char` of each other character.
pub(super) fn resolve<T>(
    bytes: &[u8],
    content: Range<usize>,
    kind: u8,
    out: &mut T,
    plain: fn(&mut T, &[u8]),
    char: fn(&mut T, char),
) {
    let is_attribute = kind & ATTRIBUTE != 0;
    for (run, is_cdata) in runs(bytes, content, kind) {
        let (mut at, bytes) =
            if is_cdata { (run.start + 9, &bytes[..run.end - 3]) } else { (run.start, &bytes[..run.end]) };
        while at < bytes.len() {
            let next = match (is_cdata, is_attribute) {
                (true, _) => find(bytes, at, *b"\r"),
                (_, true) => find(bytes, at, *b"&\r\n\t"),
                _ => find(bytes, at, *b"&\r"),
            };
            plain(out, &bytes[at..next]);
            let space = if is_attribute { ' ' } else { '\n' };
            let (c, end) = match bytes[next..] {
                [] => break,
                [b'&', ..] => token::reference(bytes, next).expect("the scanner has passed it"),
                [b'\r', b'\n', ..] => (space, next + 2),
                _ => (space, next + 1),
            };
            char(out, c);
            at = end;
        }
    }
}

/// Some bytes without the white space at their ends.
#[inline(always)]
pub(super) fn trimmed(bytes: &[u8], Range { mut start, mut end }: Range<usize>) -> Range<usize> {
    while start < end && is_space(bytes[start]) {
        start += 1;
    }
    while start < end && is_space(bytes[end - 1]) {
        end -= 1;
    }
    start..end
}

/// Counts the lines of a buffer from front to back. LF, CRLF and CR each end one.
#[derive(Default)]
pub(super) struct LineCount {
    at: usize,
    ends: u64,
    after_cr: bool,
}

impl LineCount {
    /// The line, from 1, of a place that is not before the last one asked for.
    pub(super) fn reach(&mut self, bytes: &[u8], at: usize) -> u64 {
        if let Some(passed @ [first, ..]) = bytes.get(self.at..at) {
            let ends = |before: bool, byte: u8| u8::from(byte == b'\r') | (u8::from(byte == b'\n') & u8::from(!before));
            self.ends += u64::from(ends(self.after_cr, *first));
            // Sums of single bytes become vector instructions.
            for (before, own) in passed.chunks(224).zip(passed[1..].chunks(224)) {
                let each = before.iter().zip(own).map(|(&before, &byte)| ends(before == b'\r', byte));
                self.ends += u64::from(each.fold(0, u8::wrapping_add));
            }
            (self.at, self.after_cr) = (at, bytes[at - 1] == b'\r');
        }
        self.ends + 1
    }

    /// The bytes before `at` leave the buffer.
    pub(super) fn restart(&mut self, bytes: &[u8], at: usize) {
        self.reach(bytes, at);
        self.at -= at;
    }
}
