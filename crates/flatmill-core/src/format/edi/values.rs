//! The values inside one segment: finding, reading and replacing them.

use std::ops::Range;

use super::syntax::{Syntax, Tag, is_line_end};
use crate::layout::ElementAddress;
use crate::problem::show::Quoted;

/// How far the elements of a segment are taken apart.
#[derive(Clone, Copy)]
pub enum Split<'a> {
    /// Into repetitions and components, but these elements only into repetitions.
    Except(&'a [u32]),
    /// Not at all, as in ISA, which names the separators.
    Never,
}

impl Split<'_> {
    pub const ALL: Split<'static> = Split::Except(&[]);

    /// The most that a segment with this tag allows.
    pub fn of(tag: Tag) -> Split<'static> {
        if tag == Tag::of("ISA") { Split::Never } else { Split::ALL }
    }

    #[inline(always)]
    fn has_components(self, element: u32) -> bool {
        matches!(self, Split::Except(whole) if !whole.contains(&element))
    }
}

pub struct Value {
    pub place: ElementAddress,
    pub bytes: Range<usize>,
    /// Whether it holds no release character and no line end.
    pub bare: bool,
}

/// A segment's values, in order, empty ones too.
pub struct Values<'a> {
    syntax: &'a Syntax,
    content: &'a [u8],
    split: Split<'a>,
    next: Option<(ElementAddress, usize)>,
}

impl Iterator for Values<'_> {
    type Item = Value;

    #[inline(always)]
    fn next(&mut self) -> Option<Value> {
        let ((place, start), syntax, content, split) = (self.next.take()?, self.syntax, self.content, self.split);
        let (separators, mut at, mut bare, mut released) = (&syntax.separators, start, true, false);
        loop {
            while !released && content.get(at).is_some_and(|&byte| !syntax.marks[usize::from(byte)]) {
                at += 1;
            }
            let Some((c, after)) = syntax.char_at(content, at) else {
                return Some(Value { place, bytes: start..content.len(), bare });
            };
            let following = if released {
                released = syntax.is_dropped(c);
                None
            } else if c == separators.element {
                Some(ElementAddress::element(place.element + 1))
            } else if c == separators.component && split.has_components(place.element) {
                Some(ElementAddress { component: place.component + 1, ..place })
            } else if Some(c) == separators.repetition && !matches!(split, Split::Never) {
                Some(ElementAddress { repetition: place.repetition + 1, component: 1, ..place })
            } else {
                released = Some(c) == separators.release;
                bare &= !released && !syntax.is_dropped(c);
                None
            };
            if let Some(following) = following {
                self.next = Some((following, after));
                return Some(Value { place, bytes: start..at, bare });
            }
            at = after;
        }
    }
}

impl Syntax {
    #[inline]
    pub fn values<'a>(&'a self, content: &'a [u8], split: Split<'a>) -> Values<'a> {
        Values { syntax: self, content, split, next: Some((ElementAddress::element(0), 0)) }
    }

    /// The text of a value's bytes, and whether any of them are forbidden.
    pub fn text(&self, bytes: &[u8]) -> (String, bool) {
        // A line may be wrapped inside a character.
        let unwrapped = bytes.iter().copied().filter(|&byte| !(self.ascii && self.is_dropped(byte.into())));
        let (mut text, mut bad, mut released) = (Vec::new(), Vec::new(), false);
        self.encoding.decode(&unwrapped.collect::<Vec<_>>(), &mut text, &mut bad);
        let mut text = String::from_utf8(text).expect("decode writes UTF-8");
        text.retain(|c| {
            !self.is_dropped(c) && {
                released = !released && Some(c) == self.separators.release;
                !released
            }
        });
        (text, !bad.is_empty())
    }

    /// The text at a place without the spaces around it, in `buffer` if it cannot be lent.
    pub fn read<'a>(
        &self,
        content: &'a [u8],
        split: Split<'_>,
        place: ElementAddress,
        buffer: &'a mut String,
    ) -> &'a str {
        let value = self.values(content, split).find(|value| value.place >= place);
        let Some(Value { bytes, bare, .. }) = value.filter(|value| value.place == place) else { return "" };
        match str::from_utf8(&content[bytes.clone()]) {
            Ok(text) if bare && self.ascii && text.is_ascii() => text,
            _ => {
                *buffer = self.text(&content[bytes]).0;
                buffer
            }
        }
        .trim_matches(' ')
    }

    /// A segment's content with `text` at a place, or why it cannot stand there.
    pub fn write(
        &self,
        content: &[u8],
        split: Split<'_>,
        place: ElementAddress,
        text: &str,
    ) -> Result<Vec<u8>, String> {
        let last = self.values(content, split).take_while(|value| value.place <= place).last();
        let (Value { place: mut reached, mut bytes, .. }, separators) =
            (last.expect("there is a tag"), self.separators);
        let mut spelled = String::new();
        while reached < place {
            bytes.start = bytes.end;
            if reached.element < place.element {
                reached = ElementAddress::element(reached.element + 1);
                spelled.push(separators.element);
            } else if reached.repetition < place.repetition {
                reached = ElementAddress { repetition: reached.repetition + 1, component: 1, ..reached };
                spelled.push(separators.repetition.ok_or("the interchange has no repetition separator")?);
            } else {
                reached.component += 1;
                spelled.push(separators.component);
            }
        }
        // An element that is read whole may keep the component separator that it had.
        let had_components = self.text(&content[bytes.clone()]).0.contains(separators.component);
        let kept = (had_components && !split.has_components(place.element)).then_some(separators.component);
        for c in text.chars() {
            if is_line_end(c, self.encoding) {
                return Err(format!("{} holds a line end, which a segment cannot keep", Quoted(text)));
            }
            if Some(c) != kept && separators.all().any(|separator| separator == c) {
                let why = || format!("{} holds the separator {c:?}, and there is no release character", Quoted(text));
                spelled.push(separators.release.ok_or_else(why)?);
            }
            spelled.push(c);
        }
        Ok([&content[..bytes.start], &self.encode(&spelled)?, &content[bytes.end..]].concat())
    }

    pub fn encode(&self, text: &str) -> Result<Vec<u8>, String> {
        self.encoding.encode(text).map_err(|c| format!("{} does not have {c:?}", self.encoding.name()))
    }
}
