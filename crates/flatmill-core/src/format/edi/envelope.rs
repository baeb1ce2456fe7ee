//! Interchanges, groups and messages: their segments, and what their trailers must say.

use std::sync::Arc;

use super::syntax::{Syntax, Tag};
use super::values::Split;
use crate::layout::ElementAddress;
use crate::problem::show::{Quoted, counted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standard {
    X12,
    Edifact,
}

/// The levels of envelope, and the one of all that lies inside a message.
pub(super) const INTERCHANGE: usize = 0;
pub(super) const GROUP: usize = 1;
pub(super) const MESSAGE: usize = 2;
pub(super) const BODY: usize = 3;

pub(super) const NOUNS: [&str; 4] = ["interchange", "group", "message", "segment"];

/// A trailer has a count in its first element, and its header's control number in its second.
#[derive(Clone, Copy)]
pub struct Envelope {
    pub header: Tag,
    pub trailer: Tag,
    /// The header's element that holds the control number.
    control: u32,
}

impl Standard {
    pub fn envelopes(self) -> &'static [Envelope; 3] {
        const fn of(header: &str, trailer: &str, control: u32) -> Envelope {
            Envelope { header: Tag::of(header), trailer: Tag::of(trailer), control }
        }
        match self {
            Standard::X12 => &const { [of("ISA", "IEA", 13), of("GS", "GE", 6), of("ST", "SE", 2)] },
            Standard::Edifact => &const { [of("UNB", "UNZ", 5), of("UNG", "UNE", 5), of("UNH", "UNT", 1)] },
        }
    }

    /// The level that a segment opens, or else that of a body.
    pub fn opens(self, tag: Tag) -> usize {
        self.envelopes().iter().position(|envelope| envelope.header == tag).unwrap_or(BODY)
    }

    pub fn closes(self, tag: Tag) -> Option<usize> {
        self.envelopes().iter().position(|envelope| envelope.trailer == tag)
    }

    /// Where a message's header names its type.
    pub fn message_type(self) -> ElementAddress {
        ElementAddress::element(if self == Standard::X12 { 1 } else { 2 })
    }

    /// The control number in the content of a header.
    pub fn control(self, level: usize, syntax: &Syntax, header: &[u8]) -> String {
        let Envelope { header: tag, control, .. } = self.envelopes()[level];
        syntax.read(header, Split::of(tag), ElementAddress::element(control), &mut String::new()).into()
    }

    /// For a trailer's count and its control number: what it says, if that is wrong.
    fn misstated(self, syntax: &Syntax, trailer: &[u8], due: &Due) -> [Option<String>; 2] {
        let (mut count, mut control) = Default::default();
        let count = syntax.read(trailer, Split::ALL, ElementAddress::element(1), &mut count);
        let control = syntax.read(trailer, Split::ALL, ElementAddress::element(2), &mut control);
        let number = |text: &str| text.parse::<u64>().ok().filter(|_| !text.starts_with('+'));
        // Only X12's outer control numbers are numbers. The others are texts.
        let is_number = self == Standard::X12 && due.level != MESSAGE && number(control).is_some();
        let agrees = control == due.control || (is_number && number(control) == number(&due.control));
        [(number(count) != Some(due.count)).then(|| count.into()), (!agrees).then(|| control.into())]
    }

    /// What is wrong with a trailer, which counts things of the level `inner`.
    pub fn check(self, syntax: &Syntax, trailer: &[u8], due: &Due, inner: usize) -> Option<Arc<str>> {
        let [count, control] = self.misstated(syntax, trailer, due);
        let (Envelope { header, trailer, .. }, noun) = (self.envelopes()[due.level], NOUNS[due.level]);
        let count = count.map(|stated| {
            let (own, found) = (Quoted(&due.control), counted(due.count, NOUNS[inner]));
            format!("{trailer} gives the count {}, but the {noun} {own} has {found}", Quoted(&stated))
        });
        let control = control.map(|stated| {
            format!(
                "{trailer} gives the control number {}, but {header} gives {}",
                Quoted(&stated),
                Quoted(&due.control)
            )
        });
        count.into_iter().chain(control).reduce(|count, control| format!("{count}; {control}")).map(Arc::from)
    }

    /// A trailer's content, with whatever is wrong in it made right.
    pub fn corrected(self, syntax: &Syntax, trailer: &[u8], due: &Due) -> Result<Vec<u8>, String> {
        let [count, control] = self.misstated(syntax, trailer, due);
        let mut trailer = trailer.to_vec();
        if let Some(stated) = count {
            let width = if stated.starts_with('0') { stated.len() } else { 0 };
            trailer = syntax.write(
                &trailer,
                Split::ALL,
                ElementAddress::element(1),
                &format!("{:01$}", due.count, width.min(20)),
            )?;
        }
        control.map_or(Ok(trailer.clone()), |_| {
            syntax.write(&trailer, Split::ALL, ElementAddress::element(2), &due.control)
        })
    }
}

/// What the trailer of an envelope must say.
#[derive(Clone)]
pub struct Due {
    pub level: usize,
    pub control: String,
    pub count: u64,
}
