//! Framing for the formats whose records are lines.

mod copy;
mod counted;
mod descriptor;
mod framer;
mod join;
mod measure;
mod mismatch;
mod notes;
mod part;
mod plan;
mod recalled;
mod separator;
mod splitter;
mod uncut;

pub use copy::LineCopier;
pub use descriptor::Descriptor;
pub use framer::LineFramer;
pub use join::LineJoiner;
pub use measure::Measure;
pub use notes::{LineNotes, LineOffset};
pub use part::Part;
pub use plan::{FOOTER_LIMIT, bounded, plan_lines};
pub use recalled::{OddLines, RejectedLengths};
pub use separator::{SNIFF_BYTES, Separator};
pub use uncut::Uncut;

use crate::encoding::Finder;
use crate::job::{Action, Whole};

/// So much of a file's start is looked at to know the habit of its lines.
pub const HEAD_BYTES: usize = 1 << 20;

/// How an input falls into lines, and which of them are records.
#[derive(Clone, Debug)]
pub struct Lines {
    pub measure: Measure,
    pub ends: Ends,
    /// Whether it has stored numbers or descriptors, so that any bytes may be data.
    pub binary: bool,
    /// Whether a BOM at the start of any line is not data. Joining files leaves one there.
    pub drops_later_boms: bool,
    /// How many bytes of the file were dropped before the first one here.
    pub first_offset: u64,
    pub header_lines: u64,
    pub footer_lines: usize,
    pub keep_blank: bool,
    /// What else than spaces a blank line below the footer may hold.
    pub fillers: String,
    /// Whether blank lines that are no records are handed on as skipped ones.
    pub keep_skipped: bool,
    pub max_length: u32,
    pub on_long: Action,
    /// Whether a long line may be rejected, so that all of it must be kept.
    pub keep_long: bool,
    /// Where the input is a part of a file.
    pub whole: Option<Whole>,
}

impl Lines {
    /// Takes on the encoding of a file that starts with `head`. Gives the length of its BOM, and its separator.
    fn adopt(&mut self, head: &[u8]) -> (usize, Separator) {
        let (encoding, bom) = self.measure.encoding.with_bom(if self.binary { &[] } else { head });
        self.measure.encoding = encoding;
        let separator = match &self.ends {
            Ends::Usual => Separator::usual(self.measure, &head[bom..]),
            Ends::Length(_) | Ends::Described(_) => Separator::newline(self.measure),
            Ends::Exactly(text) => {
                let needle = encoding.encode(text).expect("the plan encoded the separator");
                Separator::Exactly(Finder::new(encoding, needle))
            }
        };
        (bom, separator)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ends {
    Usual,
    Exactly(String),
    Length(u32),
    Described(Descriptor),
}

impl Ends {
    /// Whether records have no separators.
    pub fn is_counted(&self) -> bool {
        matches!(self, Ends::Length(_) | Ends::Described(_))
    }
}
