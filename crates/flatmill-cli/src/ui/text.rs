//! The first lines of a text, as the page shows them.

use std::io::Read;
use std::ops::Range;

use flatmill_core::encoding::{Encoding, Finder};
use flatmill_core::format::Measure;
use flatmill_core::format::lines::{Descriptor, Ends, Lines, Separator};
use flatmill_core::preprocess::Rules;
use flatmill_core::problem::show::hex;
use serde::Serialize;

use super::files::{Cut, Start};

pub const LINES: usize = 200;
/// The most characters of a line, and the most bytes of all.
pub const LINE_CHARS: usize = 8192;
const BYTES: usize = 256 << 10;

#[derive(Serialize)]
pub struct Text {
    pub lines: Vec<Line>,
    more: bool,
}

#[derive(Serialize)]
pub struct Line {
    number: usize,
    text: String,
    end: String,
    hex: Option<String>,
    bad: Vec<Bad>,
    cut: bool,
    pub role: Option<&'static str>,
    pub record: Option<u16>,
}

#[derive(Serialize)]
struct Bad {
    at: usize,
    hex: String,
}

/// The first bytes of a file after some rules, without the BOM.
pub struct Window {
    pub bytes: Vec<u8>,
    pub measure: Measure,
    ends: Ends,
    more: bool,
    /// Why a rule cannot apply.
    pub failure: Option<String>,
}

impl Window {
    pub fn new(start: &Start, lines: &Lines, rules: &Rules) -> Window {
        let mut bytes = Vec::new();
        let read = rules.apply(start.reader()).take(BYTES as u64).read_to_end(&mut bytes);
        let more = read.is_err() || bytes.len() == BYTES;
        let failure = read.err().filter(|error| !Cut::caused(error)).map(|error| error.to_string());
        let (encoding, bom) = lines.measure.encoding.with_bom(if lines.binary { &[] } else { &bytes });
        bytes.drain(..bom);
        let measure = Measure { encoding, ..lines.measure };
        Window { bytes, measure, ends: rules.ends_after(lines.ends.clone()), more, failure }
    }

    /// Each line's content and ending, and whether it is all in the window.
    pub fn split(&self) -> impl Iterator<Item = (&[u8], &[u8], bool)> {
        let (measure, mut rest) = (self.measure, &self.bytes[..]);
        let stated = if let Ends::Exactly(text) = &self.ends { measure.encoding.encode(text).ok() } else { None };
        let separator = match stated {
            Some(needle) => Separator::Exactly(Finder::new(measure.encoding, needle)),
            None => Separator::usual(measure, rest),
        };
        std::iter::from_fn(move || {
            let found = match self.ends {
                _ if rest.is_empty() => return None,
                Ends::Length(length) => measure.prefix(rest, length as usize, !self.more).map(|end| (end, end)),
                // From a descriptor that cannot be right, all that is left is one line.
                Ends::Described(kind) => rest.first_chunk().and_then(|&bytes| kind.read(bytes).ok()).and_then(|end| {
                    rest = &rest[Descriptor::LEN..];
                    (end <= rest.len()).then_some((end, end))
                }),
                Ends::Usual | Ends::Exactly(_) => separator.find(rest),
            };
            let (end, next) = found.unwrap_or((rest.len(), rest.len()));
            let line = (&rest[..end], &rest[end..next], found.is_some() || !self.more);
            rest = &rest[next..];
            Some(line)
        })
    }

    /// In the columns that fields count. Where those are bytes that the characters may not tell, it gives them too.
    pub fn text(&self) -> Text {
        let is_plain = self.measure.encoding.is_single_byte() && !self.ends.is_counted();
        self.lines(self.measure.counts_bytes() && !is_plain)
    }

    /// In the columns that rules count.
    pub fn characters(&self) -> Text {
        self.lines(false)
    }

    fn lines(&self, in_bytes: bool) -> Text {
        let (encoding, mut all) = (self.measure.encoding, self.split());
        let lines = all.by_ref().take(LINES).zip(1..).filter_map(|((content, end, is_whole), number)| {
            let (chars, len) = encoding.advance(content, LINE_CHARS, is_whole);
            // The start of a line would pass for a short one.
            (is_whole || chars == LINE_CHARS).then(|| {
                let (shown, cut) = (&content[..len], len < content.len() || !is_whole);
                let (text, end) = (encoding.decode_lossy(shown), encoding.decode_lossy(end));
                let hex = in_bytes.then(|| Vec::from_iter(each_char(encoding, shown).map(hex)).join(" "));
                let bad = if text.contains('\u{FFFD}') { forbidden(encoding, shown, in_bytes) } else { Vec::new() };
                Line { number, text, end, hex, bad, cut, role: None, record: None }
            })
        });
        Text { lines: lines.collect(), more: self.more || all.next().is_some() }
    }
}

fn each_char(encoding: Encoding, mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || bytes.split_off(..encoding.advance(bytes, 1, true).1).filter(|char| !char.is_empty()))
}

fn forbidden(encoding: Encoding, bytes: &[u8], in_bytes: bool) -> Vec<Bad> {
    let (mut found, mut text, mut bad, mut at) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for char in each_char(encoding, bytes) {
        encoding.decode(char, &mut text, &mut bad);
        if bad.pop().is_some() {
            found.push(Bad { at, hex: hex(char) });
        }
        at += if in_bytes { char.len() } else { 1 };
    }
    found
}

/// Some bytes of a text, counted in characters.
pub fn span(text: &str, bytes: Range<usize>) -> [usize; 2] {
    [bytes.start, bytes.end].map(|at| text[..text.floor_char_boundary(at)].chars().count())
}
