//! The values inside one segment: finding, reading and replacing them.

use std::ops::Range;

use super::syntax::{Syntax, is_line_end};
use super::tag::Tag;
use crate::layout::ElementAddress;
use crate::problem::show::Quoted;

/// How far the elements of a segment are taken apart.
#[derive(Clone, Copy)]
pub(super) enum Split<'a> {
    /// Into repetitions and components, but the listed elements only into repetitions.
    Except(&'a [u32]),
    /// Not at all. This is for ISA, which holds the separators themselves as values.
    Never,
}

impl Split<'_> {
    pub(super) const ALL: Split<'static> = Split::Except(&[]);

    /// The finest split that a segment with this tag allows.
    pub(super) fn of(tag: Tag) -> Split<'static> {
        if tag == Tag::of("ISA") { Split::Never } else { Split::ALL }
    }

    #[inline(always)]
    fn has_components(self, element: u32) -> bool {
        matches!(self, Split::Except(whole) if !whole.contains(&element))
    }
}

/// Where one value lies in a segment's content.
pub(super) struct RawValue {
    pub address: ElementAddress,
    pub bytes: Range<usize>,
    /// Whether it holds no release character and no line end, so that nothing must be taken out of it.
    pub is_literal: bool,
}

/// A segment's values, in order, empty ones too. The tag is element 0.
pub(super) struct RawValues<'a> {
    syntax: &'a Syntax,
    content: &'a [u8],
    split: Split<'a>,
    /// The address of the next value, and its offset in `content`.
    next: Option<(ElementAddress, usize)>,
}

impl Iterator for RawValues<'_> {
    type Item = RawValue;

    #[inline(always)]
    fn next(&mut self) -> Option<RawValue> {
        let (address, start) = self.next.take()?;
        let RawValues { syntax, content, split, .. } = *self;
        let separators = &syntax.separators;
        let mut at = start;
        let mut is_literal = true;
        let mut is_released = false;
        loop {
            while !is_released && content.get(at).is_some_and(|&byte| !syntax.value_stops[usize::from(byte)]) {
                at += 1;
            }
            let Some((c, after)) = syntax.char_at(content, at) else {
                return Some(RawValue { address, bytes: start..content.len(), is_literal });
            };
            let next_address = if is_released {
                is_released = syntax.is_wrapping(c);
                None
            } else if c == separators.element {
                Some(ElementAddress::element(address.element + 1))
            } else if c == separators.component && split.has_components(address.element) {
                Some(ElementAddress { component: address.component + 1, ..address })
            } else if Some(c) == separators.repetition && !matches!(split, Split::Never) {
                Some(ElementAddress { repetition: address.repetition + 1, component: 1, ..address })
            } else {
                is_released = Some(c) == separators.release;
                is_literal &= !is_released && !syntax.is_wrapping(c);
                None
            };
            if let Some(next_address) = next_address {
                self.next = Some((next_address, after));
                return Some(RawValue { address, bytes: start..at, is_literal });
            }
            at = after;
        }
    }
}

/// A value in UTF-8, without release characters and line ends.
pub(super) struct DecodedValue {
    pub text: String,
    /// Whether U+FFFD stands in it for bytes that the encoding forbids.
    pub is_damaged: bool,
}

impl Syntax {
    #[inline]
    pub(super) fn values<'a>(&'a self, content: &'a [u8], split: Split<'a>) -> RawValues<'a> {
        RawValues { syntax: self, content, split, next: Some((ElementAddress::element(0), 0)) }
    }

    /// Decodes the bytes of one value.
    pub(super) fn decode(&self, bytes: &[u8]) -> DecodedValue {
        // A line may be wrapped inside a character, so line ends go before decoding where that is possible.
        let is_wrapping = |byte: u8| self.is_ascii_compatible && self.is_wrapping(byte.into());
        let unwrapped: Vec<u8> = bytes.iter().copied().filter(|&byte| !is_wrapping(byte)).collect();
        let mut utf8 = Vec::new();
        let mut forbidden = Vec::new();
        self.encoding.decode(&unwrapped, &mut utf8, &mut forbidden);
        let mut text = String::from_utf8(utf8).expect("decode writes UTF-8");
        let mut releases_next = false;
        text.retain(|c| {
            if self.is_wrapping(c) {
                return false;
            }
            releases_next = !releases_next && Some(c) == self.separators.release;
            !releases_next
        });
        DecodedValue { text, is_damaged: !forbidden.is_empty() }
    }

    /// The text at an address, without the spaces around it. If it must be decoded, it is kept in `buffer`.
    pub(super) fn read<'a>(
        &self,
        content: &'a [u8],
        split: Split<'_>,
        address: ElementAddress,
        buffer: &'a mut String,
    ) -> &'a str {
        let reached = self.values(content, split).find(|value| value.address >= address);
        let Some(value) = reached.filter(|value| value.address == address) else { return "" };
        let bytes = &content[value.bytes];
        let text = match str::from_utf8(bytes) {
            Ok(text) if value.is_literal && self.is_ascii_compatible && text.is_ascii() => text,
            _ => {
                *buffer = self.decode(bytes).text;
                buffer
            }
        };
        text.trim_matches(' ')
    }

    /// A segment's content with `text` at an address, or the reason why it cannot stand there.
    pub(super) fn write(
        &self,
        content: &[u8],
        split: Split<'_>,
        address: ElementAddress,
        text: &str,
    ) -> Result<Vec<u8>, String> {
        let nearest = self.values(content, split).take_while(|value| value.address <= address).last();
        let nearest = nearest.expect("there is a tag");
        // If the segment has no value at the address, the text is added behind the nearest one before it.
        let replaced = if nearest.address == address { nearest.bytes } else { nearest.bytes.end..nearest.bytes.end };
        let mut spelled = self.separators_between(nearest.address, address)?;

        // An element that is read whole may keep the component separator that it had.
        let component = self.separators.component;
        let had_components = self.decode(&content[replaced.clone()]).text.contains(component);
        let kept_separator = (had_components && !split.has_components(address.element)).then_some(component);
        self.push_released(text, kept_separator, &mut spelled)?;
        Ok([&content[..replaced.start], &self.encode(&spelled)?, &content[replaced.end..]].concat())
    }

    /// The separators that lead from the end of one value to the start of a later one.
    fn separators_between(&self, from: ElementAddress, to: ElementAddress) -> Result<String, String> {
        let mut separators = String::new();
        let mut reached = from;
        while reached < to {
            if reached.element < to.element {
                reached = ElementAddress::element(reached.element + 1);
                separators.push(self.separators.element);
            } else if reached.repetition < to.repetition {
                reached = ElementAddress { repetition: reached.repetition + 1, component: 1, ..reached };
                separators.push(self.separators.repetition.ok_or("the interchange has no repetition separator")?);
            } else {
                reached.component += 1;
                separators.push(self.separators.component);
            }
        }
        Ok(separators)
    }

    /// Appends `text`, with a release character before each separator other than `kept_separator`.
    fn push_released(&self, text: &str, kept_separator: Option<char>, out: &mut String) -> Result<(), String> {
        for c in text.chars() {
            if is_line_end(c, self.encoding) {
                return Err(format!("{} holds a line end, which a segment cannot keep", Quoted(text)));
            }
            if Some(c) != kept_separator && self.separators.all().any(|separator| separator == c) {
                let why = || format!("{} holds the separator {c:?}, and there is no release character", Quoted(text));
                out.push(self.separators.release.ok_or_else(why)?);
            }
            out.push(c);
        }
        Ok(())
    }

    pub(super) fn encode(&self, text: &str) -> Result<Vec<u8>, String> {
        self.encoding.encode_or_explain(text)
    }
}
