//! Interchanges, groups and messages: their segments, and what their trailers must say.

use std::sync::Arc;

use super::syntax::Syntax;
use super::tag::Tag;
use super::values::Split;
use crate::layout::ElementAddress;
use crate::problem::show::{Quoted, counted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standard {
    X12,
    Edifact,
}

// The levels of envelope, from the outside in.
pub(super) const INTERCHANGE: usize = 0;
pub(super) const GROUP: usize = 1;
pub(super) const MESSAGE: usize = 2;
/// The level of the segments inside a message.
pub(super) const BODY: usize = 3;

/// What a thing of each level is called.
pub(super) const LEVEL_NAMES: [&str; 4] = ["interchange", "group", "message", "segment"];

/// Where every trailer says how many things its envelope holds.
const TRAILER_COUNT: ElementAddress = ElementAddress::element(1);
/// Where every trailer repeats its header's control number.
const TRAILER_CONTROL_NUMBER: ElementAddress = ElementAddress::element(2);
/// A corrected count is padded with zeros to no more digits than the largest count has.
const MAX_COUNT_DIGITS: usize = 20;

/// The two segments that enclose an interchange, a group or a message.
#[derive(Clone, Copy)]
pub(super) struct Envelope {
    pub header: Tag,
    pub trailer: Tag,
    /// The header's element that holds the control number.
    control_element: u32,
}

const X12_ENVELOPES: [Envelope; 3] = [
    Envelope { header: Tag::of("ISA"), trailer: Tag::of("IEA"), control_element: 13 },
    Envelope { header: Tag::of("GS"), trailer: Tag::of("GE"), control_element: 6 },
    Envelope { header: Tag::of("ST"), trailer: Tag::of("SE"), control_element: 2 },
];

const EDIFACT_ENVELOPES: [Envelope; 3] = [
    Envelope { header: Tag::of("UNB"), trailer: Tag::of("UNZ"), control_element: 5 },
    Envelope { header: Tag::of("UNG"), trailer: Tag::of("UNE"), control_element: 5 },
    Envelope { header: Tag::of("UNH"), trailer: Tag::of("UNT"), control_element: 1 },
];

/// What the trailer of an envelope must say.
#[derive(Clone)]
pub(super) struct ExpectedTrailer {
    pub level: usize,
    pub control_number: String,
    /// How many groups, messages or segments the envelope holds so far.
    pub count: u64,
}

/// What a trailer says in place of what it must say. A value that is right is `None`.
struct WrongValues {
    count: Option<String>,
    control_number: Option<String>,
}

impl Standard {
    /// The envelope of each level.
    pub(super) fn envelopes(self) -> &'static [Envelope; 3] {
        match self {
            Standard::X12 => &X12_ENVELOPES,
            Standard::Edifact => &EDIFACT_ENVELOPES,
        }
    }

    /// The level of the envelope that a segment opens, or [`BODY`] if it opens none.
    pub(super) fn level_opened_by(self, tag: Tag) -> usize {
        self.envelopes().iter().position(|envelope| envelope.header == tag).unwrap_or(BODY)
    }

    pub(super) fn level_closed_by(self, tag: Tag) -> Option<usize> {
        self.envelopes().iter().position(|envelope| envelope.trailer == tag)
    }

    /// Where a message's header names its type.
    pub(super) fn message_type_address(self) -> ElementAddress {
        match self {
            Standard::X12 => ElementAddress::element(1),
            Standard::Edifact => ElementAddress::element(2),
        }
    }

    /// The trailer that a header's content calls for, while its envelope holds nothing yet.
    pub(super) fn expected_trailer(self, level: usize, syntax: &Syntax, header: &[u8]) -> ExpectedTrailer {
        let envelope = self.envelopes()[level];
        let address = ElementAddress::element(envelope.control_element);
        let control_number = syntax.read(header, Split::of(envelope.header), address, &mut String::new()).into();
        ExpectedTrailer { level, control_number, count: 0 }
    }

    fn wrong_values(self, syntax: &Syntax, trailer: &[u8], expected: &ExpectedTrailer) -> WrongValues {
        let mut count_buffer = String::new();
        let mut control_buffer = String::new();
        let count = syntax.read(trailer, Split::ALL, TRAILER_COUNT, &mut count_buffer);
        let control = syntax.read(trailer, Split::ALL, TRAILER_CONTROL_NUMBER, &mut control_buffer);
        let number = |text: &str| text.parse::<u64>().ok().filter(|_| !text.starts_with('+'));
        // The control numbers of X12's interchanges and groups are compared as numbers, so that 007 is 7.
        // All others are texts.
        let is_numeric = self == Standard::X12 && expected.level != MESSAGE && number(control).is_some();
        let control_agrees =
            control == expected.control_number || (is_numeric && number(control) == number(&expected.control_number));
        WrongValues {
            count: (number(count) != Some(expected.count)).then(|| count.into()),
            control_number: (!control_agrees).then(|| control.into()),
        }
    }

    /// Says what is wrong with a trailer's content, if anything is. The trailer counts things of `counted_level`.
    pub(super) fn check_trailer(
        self,
        syntax: &Syntax,
        content: &[u8],
        expected: &ExpectedTrailer,
        counted_level: usize,
    ) -> Option<Arc<str>> {
        let wrong = self.wrong_values(syntax, content, expected);
        let Envelope { header, trailer, .. } = self.envelopes()[expected.level];
        let control_number = Quoted(&expected.control_number);
        let of_count = wrong.count.map(|stated| {
            let envelope = LEVEL_NAMES[expected.level];
            let found = counted(expected.count, LEVEL_NAMES[counted_level]);
            format!("{trailer} gives the count {}, but the {envelope} {control_number} has {found}", Quoted(&stated))
        });
        let of_control_number = wrong.control_number.map(|stated| {
            format!("{trailer} gives the control number {}, but {header} gives {control_number}", Quoted(&stated))
        });
        let sentences = of_count.into_iter().chain(of_control_number);
        sentences.reduce(|first, second| format!("{first}; {second}")).map(Arc::from)
    }

    /// A trailer's content, with whatever is wrong in it made right.
    pub(super) fn corrected_trailer(
        self,
        syntax: &Syntax,
        content: &[u8],
        expected: &ExpectedTrailer,
    ) -> Result<Vec<u8>, String> {
        let wrong = self.wrong_values(syntax, content, expected);
        let mut content = content.to_vec();
        if let Some(stated) = wrong.count {
            // A count that was padded with zeros keeps its width.
            let width = if stated.starts_with('0') { stated.len().min(MAX_COUNT_DIGITS) } else { 0 };
            content = syntax.write(&content, Split::ALL, TRAILER_COUNT, &format!("{:0width$}", expected.count))?;
        }
        if wrong.control_number.is_some() {
            content = syntax.write(&content, Split::ALL, TRAILER_CONTROL_NUMBER, &expected.control_number)?;
        }
        Ok(content)
    }
}
