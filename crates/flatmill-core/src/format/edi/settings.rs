//! What a job says of its EDI inputs.

use std::collections::HashSet;
use std::sync::Arc;

use super::envelope::Standard;
use super::tag::Tag;
use super::values::Split;
use crate::blocks::RecordTree;
use crate::encoding::Encoding;
use crate::job::Action;
use crate::layout::{ElementAddress, TextTest};

/// The EDI format, set up for one job.
pub(super) struct Edi {
    pub standard: Standard,
    /// The job's `encoding`, if it gives one.
    pub encoding: Option<Encoding>,
    /// The most characters in a segment.
    pub max_length: usize,
    pub on_long: Action,
    /// The types of message that are read. If the list is empty, all are read.
    pub messages: Vec<String>,
    /// The tags that record types name. Until a record is given its type, its `record_type` is an index in this list.
    pub tags: Vec<Tag>,
    /// The record types that the job mainly exists to read. If none takes a segment, the input may be the wrong file.
    pub needed_types: Vec<usize>,
    /// The record types that give one row for each message, whatever the message holds.
    pub message_row_types: Vec<usize>,
    /// In a reject file, a message need not have records.
    pub is_reject_file: bool,
    /// One for each record type.
    pub segment_types: Vec<SegmentType>,
    /// It is set under `extra_columns = "stop"`.
    pub known_elements: Option<Arc<KnownElements>>,
}

/// All that a job names in its segments.
pub(super) struct KnownElements {
    pub tree: Arc<RecordTree>,
    /// One for each record type. It is `None` for a type with no fields, whose segments may hold anything.
    pub of_types: Vec<Option<NamedElements>>,
}

/// The numbers of elements, each with one of its components or else whole.
pub(super) type NamedElements = HashSet<(u32, Option<u32>)>;

/// Which segments one record type takes, and where its fields are in them.
pub(super) struct SegmentType {
    /// An index in [`Edi::tags`].
    pub tag_index: u16,
    /// The level of the envelope that its segment opens, or `BODY` if it opens none.
    pub level: usize,
    pub when: Vec<WhenTest>,
    /// If this type has no `when`: the types of the same tag that have one. It takes only what they do not take.
    pub preferred_types: Vec<usize>,
    /// The fields that are read from the segment, in the order of their addresses.
    pub fields: Vec<SegmentField>,
    /// The elements that are read whole, with any component separators in them.
    pub whole_elements: Vec<u32>,
    /// The elements that its group with `rows = true` reads.
    pub row_elements: Vec<u32>,
    /// How many fields there are, computed ones too.
    pub field_count: usize,
}

/// One test of a `when`.
pub(super) struct WhenTest {
    pub address: ElementAddress,
    pub wanted: TextTest,
    /// Whether the whole element may pass the test, as well as its first component.
    pub tries_whole_element: bool,
}

/// A field that is read from a segment.
pub(super) struct SegmentField {
    /// Its index among all fields of its record type.
    pub index: usize,
    pub address: ElementAddress,
    /// Whether no field reads a later repetition of the same element.
    pub is_last_repetition: bool,
    /// Set for a number whose decimal mark may be a comma as well as a point.
    pub decimal_comma: Option<DecimalComma>,
}

/// Says that a field's decimal comma is turned into a point as its cell is cut.
pub(super) struct DecimalComma {
    /// The texts that mean null. They keep their commas, so that they are still recognised.
    pub nulls: Vec<String>,
}

impl Edi {
    #[inline]
    pub(super) fn tag_of(&self, segment_type: &SegmentType) -> Tag {
        self.tags[usize::from(segment_type.tag_index)]
    }

    /// How far a segment is taken apart for the fields of a record type.
    pub(super) fn split_of<'a>(&self, segment_type: &'a SegmentType) -> Split<'a> {
        match Split::of(self.tag_of(segment_type)) {
            Split::Never => Split::Never,
            Split::Except(_) => Split::Except(&segment_type.whole_elements),
        }
    }
}

impl SegmentType {
    /// The address of the field with this index, unless the field is computed.
    pub(super) fn address_of(&self, index: usize) -> Option<ElementAddress> {
        self.fields.iter().find(|field| field.index == index).map(|field| field.address)
    }
}

/// The words for a segment that is longer than [`Edi::max_length`].
pub(super) fn too_long(limit: usize) -> String {
    format!("the segment is longer than the limit, {limit}, and may lack its terminator")
}

/// The advice that follows those words.
pub(super) const TOO_LONG_ADVICE: &str = "if it is whole, raise `max_line_length`";
