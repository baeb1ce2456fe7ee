//! The first lines of a text, as the page shows them.

use std::io::Read;
use std::ops::Range;

use flatmill_core::encoding::{Encoding, Finder};
use flatmill_core::format::lines::Measure;
use flatmill_core::format::lines::{Descriptor, LineEnds, Lines, Separator};
use flatmill_core::preprocess::Rules;
use flatmill_core::problem::show::hex;
use serde::Serialize;

use super::file_start::{CutOff, FileStart};

pub(super) const LINES: usize = 200;
/// The most characters that are shown of a line.
pub(super) const LINE_CHARS: usize = 8192;
/// The most bytes in a [`Window`].
const BYTES: usize = 256 << 10;

#[derive(Serialize)]
pub(super) struct Text {
    pub lines: Vec<Line>,
    more: bool,
}

#[derive(Serialize)]
pub(super) struct Line {
    number: usize,
    text: String,
    end: String,
    hex: Option<String>,
    bad: Vec<ForbiddenBytes>,
    cut: bool,
    pub role: Option<&'static str>,
    pub record: Option<u16>,
}

#[derive(Serialize)]
struct ForbiddenBytes {
    at: usize,
    hex: String,
}

/// A line of a [`Window`], not yet decoded.
pub(super) struct RawLine<'w> {
    pub content: &'w [u8],
    end: &'w [u8],
    /// Whether all of it is in the window.
    is_whole: bool,
}

/// What the columns of a shown line count.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ColumnUnit {
    Characters,
    Bytes,
}

/// The first bytes of a file after some rules, without the BOM.
pub(super) struct Window {
    pub bytes: Vec<u8>,
    pub measure: Measure,
    ends: LineEnds,
    more: bool,
    /// Why a rule cannot apply.
    pub failure: Option<String>,
}

impl Window {
    pub(super) fn new(start: &FileStart, lines: &Lines, rules: &Rules) -> Window {
        let mut bytes = Vec::new();
        let read = rules.apply(start.reader()).take(BYTES as u64).read_to_end(&mut bytes);
        let more = read.is_err() || bytes.len() == BYTES;
        let failure = read.err().filter(|error| !CutOff::caused(error)).map(|error| error.to_string());
        let (encoding, bom) = lines.measure.encoding.with_bom(if lines.binary { &[] } else { &bytes });
        bytes.drain(..bom);
        let measure = Measure { encoding, ..lines.measure };
        Window { bytes, measure, ends: rules.ends_after(lines.ends.clone()), more, failure }
    }

    pub(super) fn split(&self) -> impl Iterator<Item = RawLine<'_>> {
        let measure = self.measure;
        let mut rest = &self.bytes[..];
        let stated = if let LineEnds::Exactly(text) = &self.ends { measure.encoding.encode(text).ok() } else { None };
        let separator = match stated {
            Some(needle) => Separator::Exactly(Finder::new(measure.encoding, needle)),
            None => Separator::usual(measure, rest),
        };
        std::iter::from_fn(move || {
            let found = match self.ends {
                _ if rest.is_empty() => return None,
                LineEnds::Length(length) => measure.prefix(rest, length as usize, !self.more).map(|end| (end, end)),
                // From a descriptor that cannot be right, all that is left is one line.
                LineEnds::Described(kind) => {
                    rest.first_chunk().and_then(|&bytes| kind.read(bytes).ok()).and_then(|end| {
                        rest = &rest[Descriptor::LEN..];
                        (end <= rest.len()).then_some((end, end))
                    })
                }
                LineEnds::Usual | LineEnds::Exactly(_) => separator.find(rest),
            };
            let (end, next) = found.unwrap_or((rest.len(), rest.len()));
            let line =
                RawLine { content: &rest[..end], end: &rest[end..next], is_whole: found.is_some() || !self.more };
            rest = &rest[next..];
            Some(line)
        })
    }

    /// The lines in the columns that fields count. If those are bytes, and the characters alone would not show where
    /// each byte is, the bytes are given too, in hex.
    pub(super) fn text(&self) -> Text {
        let is_plain = self.measure.encoding.is_single_byte() && !self.ends.is_counted();
        self.lines(if self.measure.counts_bytes() && !is_plain { ColumnUnit::Bytes } else { ColumnUnit::Characters })
    }

    /// The lines in the columns that pre-processing rules count.
    pub(super) fn characters(&self) -> Text {
        self.lines(ColumnUnit::Characters)
    }

    fn lines(&self, unit: ColumnUnit) -> Text {
        let mut all = self.split();
        let first = all.by_ref().take(LINES).zip(1..);
        let lines = first.filter_map(|(line, number)| line.decode(number, self.measure.encoding, unit)).collect();
        Text { lines, more: self.more || all.next().is_some() }
    }
}

impl RawLine<'_> {
    /// `None` for a line that the window cuts short, since its start would pass for a short line.
    fn decode(&self, number: usize, encoding: Encoding, unit: ColumnUnit) -> Option<Line> {
        let (chars, len) = encoding.advance(self.content, LINE_CHARS, self.is_whole);
        if !self.is_whole && chars != LINE_CHARS {
            return None;
        }
        let shown = &self.content[..len];
        let text = encoding.decode_lossy(shown);
        Some(Line {
            number,
            end: encoding.decode_lossy(self.end),
            hex: (unit == ColumnUnit::Bytes).then(|| Vec::from_iter(each_char(encoding, shown).map(hex)).join(" ")),
            bad: if text.contains('\u{FFFD}') { forbidden(encoding, shown, unit) } else { Vec::new() },
            cut: len < self.content.len() || !self.is_whole,
            text,
            role: None,
            record: None,
        })
    }
}

fn each_char(encoding: Encoding, mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || bytes.split_off(..encoding.advance(bytes, 1, true).1).filter(|char| !char.is_empty()))
}

fn forbidden(encoding: Encoding, bytes: &[u8], unit: ColumnUnit) -> Vec<ForbiddenBytes> {
    let mut found = Vec::new();
    let mut text = Vec::new();
    let mut bad = Vec::new();
    let mut at = 0;
    for char in each_char(encoding, bytes) {
        encoding.decode(char, &mut text, &mut bad);
        if bad.pop().is_some() {
            found.push(ForbiddenBytes { at, hex: hex(char) });
        }
        at += if unit == ColumnUnit::Bytes { char.len() } else { 1 };
    }
    found
}

/// Some bytes of a text, counted in characters.
pub(super) fn span(text: &str, bytes: Range<usize>) -> [usize; 2] {
    [bytes.start, bytes.end].map(|at| text[..text.floor_char_boundary(at)].chars().count())
}
