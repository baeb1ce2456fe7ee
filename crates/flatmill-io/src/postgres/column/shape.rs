//! Arrays, ranges and rows. The server judges how one is written, but it would cut and round the parts in silence.

use std::borrow::Cow;

use super::moment::Zone;
use super::scalar::Scalar;

#[derive(Clone)]
pub(super) enum Shape {
    Scalar(Scalar),
    Array(Box<Shape>),
    /// A range, or a set of ranges.
    Range(Box<Shape>),
    Row(Vec<Shape>),
}

impl Shape {
    pub(super) fn scalar(&self) -> Option<&Scalar> {
        if let Shape::Scalar(scalar) = self { Some(scalar) } else { None }
    }

    /// The text to send for a value, or a sentence that says why it does not fit.
    pub(super) fn fit<'t>(&self, text: &'t str, zone: &Zone) -> Result<Cow<'t, str>, String> {
        match self {
            _ if text.contains('\0') => Err("it has a NUL".into()),
            Shape::Scalar(scalar) => scalar.fit(text, zone).map_err(|why| format!("it {why}")),
            _ => match self.each_part(text, &mut |scalar, part| scalar.fit(part, &Zone::NotApplied).map(drop)) {
                Ok(()) => Ok(text.into()),
                Err(why) => Err(format!("a part of it {why}")),
            },
        }
    }

    /// The intervals in a value that fits whose type keeps only some units, each with that type's modifier.
    pub(super) fn limited_intervals(&self, text: &str) -> Vec<(i32, String)> {
        let mut found = Vec::new();
        _ = self.each_part(text, &mut |scalar, part| {
            if let &Scalar::Interval(modifier @ 0..) = scalar {
                found.push((modifier, scalar.fit(part, &Zone::NotApplied)?.into_owned()));
            }
            Ok(())
        });
        found
    }

    pub(super) fn has_limited_intervals(&self) -> bool {
        match self {
            Shape::Scalar(scalar) => matches!(scalar, Scalar::Interval(0..)),
            Shape::Array(inner) | Shape::Range(inner) => inner.has_limited_intervals(),
            Shape::Row(shapes) => shapes.iter().any(Shape::has_limited_intervals),
        }
    }

    fn each_part(&self, text: &str, visit: &mut dyn FnMut(&Scalar, &str) -> Result<(), String>) -> Result<(), String> {
        let bare = text.trim_ascii();
        let mut check_each = |shape: &Shape, parts: Vec<Part>, no_value: &str| {
            let mut values = parts.iter().filter_map(|part| part.trimmed_value(no_value));
            values.try_for_each(|value| shape.each_part(value, visit))
        };
        match self {
            Shape::Scalar(scalar) => visit(scalar, text),
            // An array's bounds may stand before its braces.
            Shape::Array(element) => check_each(element, split(&bare[bare.find('{').unwrap_or(0)..], "{},"), "null"),
            Shape::Range(bound) => check_each(bound, split(bare, "{}[](),"), "empty"),
            Shape::Row(shapes) => {
                let inner = bare.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or_default();
                let mut parts = shapes.iter().zip(split(inner, ",")).filter(|(_, part)| !part.text.is_empty());
                parts.try_for_each(|(shape, part)| shape.each_part(&part.text, visit))
            }
        }
    }
}

/// What stands between two delimiters, without its quotes and escapes.
#[derive(Default)]
struct Part {
    text: String,
    /// The bytes of `text` from the first that was quoted or escaped to the last.
    protected: Option<(usize, usize)>,
}

impl Part {
    /// Adds a character that is quoted or escaped, or with `None` only notes a quote.
    fn push_protected(&mut self, c: Option<char>) {
        let start = self.protected.map_or(self.text.len(), |(start, _)| start);
        self.text.extend(c);
        self.protected = Some((start, self.text.len()));
    }

    /// Its text without the spaces around it, unless that is nothing or the bare word `no_value`.
    fn trimmed_value(&self, no_value: &str) -> Option<&str> {
        let Some((start, end)) = self.protected else {
            return Some(self.text.trim_ascii())
                .filter(|text| !text.is_empty() && !text.eq_ignore_ascii_case(no_value));
        };
        let start = start.min(self.text.len() - self.text.trim_ascii_start().len());
        Some(&self.text[start..end.max(self.text.trim_ascii_end().len())])
    }
}

fn split(text: &str, delimiters: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut part = Part::default();
    let mut is_quoted = false;
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' => part.push_protected(chars.next()),
            '"' if is_quoted && chars.peek() == Some(&'"') => part.push_protected(chars.next()),
            '"' => {
                is_quoted = !is_quoted;
                part.push_protected(None);
            }
            _ if is_quoted => part.push_protected(Some(c)),
            _ if delimiters.contains(c) => parts.push(std::mem::take(&mut part)),
            _ => part.text.push(c),
        }
    }
    parts.push(part);
    parts
}
