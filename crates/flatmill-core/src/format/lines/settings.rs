//! How an input falls into lines.

use std::ops::Range;

use super::descriptor::Descriptor;
use super::measure::Measure;
use super::separator::Separator;
use crate::blocks::Record;
use crate::encoding::{Encoding, Finder};
use crate::job::{Action, Whole};

/// How many bytes of a file's start are looked at to learn the usual lengths of its lines.
pub const HEAD_BYTES: usize = 1 << 20;

/// The most bytes that a closing line end and Ctrl-Z can take after the last record of a file with no separators.
pub(super) const CLOSING_BYTES: usize = 8;

/// How an input falls into lines, and which of them are records.
#[derive(Clone, Debug)]
pub struct Lines {
    pub measure: Measure,
    pub ends: LineEnds,
    /// Whether the input has stored numbers or descriptors, so that any bytes may be data.
    pub binary: bool,
    /// Whether a BOM at the start of any line is dropped. Joining files with `cat` leaves one there.
    pub drops_later_boms: bool,
    /// How many bytes `header_bytes` has taken off the file's start. Byte offsets in messages include them.
    pub first_offset: u64,
    pub header_lines: u64,
    pub footer_lines: usize,
    /// Whether blank lines are records.
    pub keep_blank: bool,
    /// The characters, besides spaces, that a line below the footer may hold and still count as blank.
    pub fillers: String,
    /// Whether blank lines that are not records are kept in [`Block::skipped`](crate::blocks::Block::skipped).
    pub keep_skipped: bool,
    /// `max_line_length`. A line that passes it is called long.
    pub max_length: u32,
    pub on_long: Action,
    /// Whether a long line may be rejected, so that all of it must be kept.
    pub keep_long: bool,
    /// The name and the start of the whole file, if the input is only a part of it.
    pub whole: Option<Whole>,
}

/// What a file's first bytes show.
pub(super) struct Sniffed {
    pub bom_len: usize,
    pub separator: Separator,
}

impl Lines {
    /// The part of a line that is read: all of it or, if it is long, as much as `max_line_length` allows.
    ///
    /// `encoding` and `bytes` are those of the line's block.
    #[inline]
    pub fn readable(&self, encoding: Encoding, bytes: &[u8], record: &Record) -> Range<usize> {
        let raw = record.content();
        if !record.long {
            return raw;
        }
        let measure = Measure { encoding, ..self.measure };
        raw.start..raw.start + measure.offset_or_end(&bytes[raw], self.max_length as usize)
    }

    /// Why a file that had `content` for one of its lines would not give that record, if it would not.
    pub fn check_line(&self, measure: Measure, content: &[u8], is_blank: bool) -> Result<(), String> {
        let length = measure.length(content);
        match &self.ends {
            _ if is_blank && !self.keep_blank => Err("a blank line is no record".into()),
            &LineEnds::Length(wanted) if length != wanted as usize => {
                Err(format!("its length is {length}, and `record_length` is {wanted}"))
            }
            LineEnds::Exactly(separator) if measure.encoding.decode_lossy(content).contains(separator) => {
                Err("the line would hold the `line_separator`".into())
            }
            LineEnds::Length(_) => Ok(()),
            _ if length > self.max_length as usize => Err("the line would be longer than `max_line_length`".into()),
            _ => Ok(()),
        }
    }

    /// Finds the BOM and the separator of a file that starts with `head`, and switches to the encoding that the BOM
    /// names.
    pub(super) fn adapt_to(&mut self, head: &[u8]) -> Sniffed {
        let (encoding, bom_len) = self.measure.encoding.with_bom(if self.binary { &[] } else { head });
        self.measure.encoding = encoding;
        let separator = match &self.ends {
            LineEnds::Usual => Separator::usual(self.measure, &head[bom_len..]),
            LineEnds::Length(_) | LineEnds::Described(_) => Separator::newline(self.measure),
            LineEnds::Exactly(text) => {
                let needle = encoding.encode(text).expect("the plan encoded the separator");
                Separator::Exactly(Finder::new(encoding, needle))
            }
        };
        Sniffed { bom_len, separator }
    }
}

/// What ends each line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LineEnds {
    /// LF or CRLF, and NL too in EBCDIC. In a file whose start has none of those, CR.
    Usual,
    /// The text that `line_separator` states.
    Exactly(String),
    /// Nothing: every record has this length.
    Length(u32),
    /// Nothing: a descriptor before each record gives its length.
    Described(Descriptor),
}

impl LineEnds {
    /// Whether records have no separators, and are counted off by their length.
    pub fn is_counted(&self) -> bool {
        matches!(self, LineEnds::Length(_) | LineEnds::Described(_))
    }
}
