//! One line, as the page shows it.

use std::ops::Range;

use flatmill_core::encoding::Encoding;
use flatmill_core::problem::show::hex;
use serde::Serialize;

/// The most characters that are shown of a line.
pub(crate) const LINE_CHARS: usize = 8192;

#[derive(Serialize)]
pub(crate) struct Line {
    pub number: u64,
    pub(super) text: String,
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

/// A line that is not yet decoded.
pub(crate) struct RawLine<'w> {
    pub content: &'w [u8],
    pub(super) end: &'w [u8],
    /// Whether all of it is there.
    pub(super) is_whole: bool,
}

/// What the columns of a shown line count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ColumnUnit {
    Characters,
    Bytes,
}

impl RawLine<'_> {
    /// `None` for a line that is cut short, since its start would pass for a short line.
    pub(super) fn decode(&self, number: u64, encoding: Encoding, unit: ColumnUnit) -> Option<Line> {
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
pub(crate) fn span(text: &str, bytes: Range<usize>) -> [usize; 2] {
    [bytes.start, bytes.end].map(|at| text[..text.floor_char_boundary(at)].chars().count())
}
