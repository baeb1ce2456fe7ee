//! X12 and EDIFACT input. Framing finds segments and checks envelopes, and workers cut the segments into cells.

mod census;
mod copy;
mod cut;
mod envelope;
mod framer;
mod join;
mod loops;
mod opening;
mod outline;
mod plan;
mod scan;
mod section;
mod survey;
mod syntax;
mod values;

use std::sync::Arc;

use copy::Parcel;
pub use envelope::Standard;
use section::{EdiSection, SectionKind};
pub use survey::survey;
use syntax::Tag;

use crate::blocks::{CopyKind, Joiner, Outliner};
use crate::encoding::Encoding;
use crate::format::{Format, Framer, FramerSettings};
use crate::job::Action;
use crate::layout::{ElementAddress, TextTest};

/// What a job says of its EDI inputs.
pub struct Edi {
    pub standard: Standard,
    pub encoding: Option<Encoding>,
    /// The most characters in a segment.
    pub max_length: usize,
    pub on_long: Action,
    /// The types of message that are read; all, if there are none.
    pub messages: Vec<String>,
    /// The tags that record types name. Until a record is typed, its `record_type` is a place among them.
    pub tags: Vec<Tag>,
    /// The record types that the job is after. If none takes a segment, the input may be of another kind.
    pub needed: Vec<usize>,
    /// The types that give a row for a message, whatever it holds.
    pub of_messages: Vec<usize>,
    /// Whether the input is a reject file, in which a message need not have records.
    pub resubmit: bool,
    /// One for each record type.
    pub layouts: Vec<SegmentType>,
}

pub struct SegmentType {
    /// A place among [`Edi::tags`].
    pub tag: u16,
    /// The level of envelope that its segment opens, or that of a message's body.
    pub level: usize,
    pub when: Vec<Test>,
    /// For a type without `when`: the types that have one, for the same tag.
    pub rivals: Vec<usize>,
    /// The fields that are read, in the order of their places.
    pub reads: Vec<Read>,
    /// The elements that are read whole, with any component separators in them.
    pub whole: Vec<u32>,
    /// The elements that its group with `rows = true` reads.
    pub repeated: Vec<u32>,
    /// How many fields there are, computed ones too.
    pub width: usize,
}

/// One test of a `when`.
pub struct Test {
    pub place: ElementAddress,
    pub wanted: TextTest,
    /// Whether the whole element may pass it, as well as its first component.
    pub or_whole: bool,
}

pub struct Read {
    pub field: usize,
    pub place: ElementAddress,
    /// Whether the job takes no later repetition of its element.
    pub is_last: bool,
    /// For a number that may have either decimal mark: the texts that mean null, and stay as they are.
    pub either_mark: Option<Vec<String>>,
}

fn too_long(limit: usize) -> String {
    format!("the segment is longer than `max_line_length`, {limit}; raise that, or look for a missing terminator")
}

impl Format for Edi {
    fn framer(self: Arc<Self>, FramerSettings { name, size, .. }: FramerSettings<'_>) -> Box<dyn Framer> {
        Box::new(framer::SegmentFramer::new(self, name, size))
    }

    fn outliner(self: Arc<Self>) -> Box<dyn Outliner> {
        Box::new(outline::SegmentOutliner(self))
    }

    fn joiner(&self, _: CopyKind) -> Box<dyn Joiner> {
        Box::new(join::EnvelopeJoiner::new(self.standard))
    }
}
