//! XML's tokens. Each is read whole from some bytes, or not at all.

use std::ops::Range;

use wide::u8x16;

use crate::problem::show::Quoted;
use crate::vector::matching;

pub(super) const CDATA_START: &[u8] = b"<![CDATA[";
pub(super) const CDATA_END: &[u8] = b"]]>";

/// Why a token was not read.
#[derive(Debug)]
pub(super) enum ScanStop {
    /// The bytes end inside it.
    NeedsMore,
    /// It is boxed, so that a [`ScanResult`] stays small.
    Refused(Box<InvalidXml>),
}

/// Input that is not well-formed, or that the job cannot read.
#[derive(Debug)]
pub(super) struct InvalidXml {
    pub at: usize,
    pub why: String,
}

pub(super) type ScanResult<T> = Result<T, ScanStop>;

/// It is inlined so that the caller's result can stay in registers, which makes reading XML an eighth faster.
#[inline(always)]
pub(super) fn refuse<T>(at: usize, why: impl Into<String>) -> ScanResult<T> {
    Err(ScanStop::Refused(invalid(at, why)))
}

#[cold]
#[inline(never)]
fn invalid(at: usize, why: impl Into<String>) -> Box<InvalidXml> {
    Box::new(InvalidXml { at, why: why.into() })
}

/// How a start tag ends.
pub(super) struct TagEnd {
    /// The offset after its `>`.
    pub end: usize,
    /// Whether it ends in `/>`.
    pub is_self_closing: bool,
}

/// Where the name of an element or an attribute lies.
#[derive(Clone, Copy, Debug)]
pub(super) struct Name {
    pub start: usize,
    /// Where the part after its prefix starts.
    pub local_start: usize,
    pub end: usize,
}

#[derive(Clone)]
pub(super) struct Attribute {
    pub name: Name,
    /// Between its quotes.
    pub value: Range<usize>,
}

impl Name {
    pub(super) fn whole(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start..self.end]
    }

    pub(super) fn has_prefix(self) -> bool {
        self.local_start > self.start
    }

    /// The part after its prefix.
    pub(super) fn local(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.local_start..self.end]
    }

    /// With its colon. It is empty if there is none.
    pub(super) fn prefix(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start..self.local_start]
    }

    /// The same name, as if it had no prefix.
    pub(super) fn unprefixed(self) -> Name {
        Name { start: self.local_start, ..self }
    }

    /// What `find` gives for this attribute's name without its prefix. A path may leave out a prefix that is the
    /// element's own, unless the element also has the attribute without it.
    pub(super) fn find_unprefixed(
        self,
        bytes: &[u8],
        element: Name,
        attributes: &[Attribute],
        find: impl FnOnce(Name) -> Option<u32>,
    ) -> Option<u32> {
        if !self.has_prefix() || self.prefix(bytes) != element.prefix(bytes) {
            return None;
        }
        find(self.unprefixed()).filter(|_| !attributes.iter().any(|other| other.name.whole(bytes) == self.local(bytes)))
    }

    pub(super) fn declares_namespace(self, bytes: &[u8]) -> bool {
        matches!(self.whole(bytes).strip_prefix(b"xmlns"), Some([] | [b':', ..]))
    }
}

#[inline(always)]
pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

/// Whether each byte can stand in a name, apart from the colon. Any byte beyond ASCII can.
static IN_NAME: [bool; 256] = {
    let mut table = [true; 256];
    let mut byte = 0u8;
    while byte < 0x80 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
        byte += 1;
    }
    table
};

/// Whether some text is a name without a prefix.
pub(super) fn is_name(text: &str) -> bool {
    let ended = format!("{text}>");
    name(ended.as_bytes(), 0).is_ok_and(|name| (name.local_start, name.end) == (0, text.len()))
}

#[inline(always)]
pub(super) fn byte_at(bytes: &[u8], at: usize) -> ScanResult<u8> {
    bytes.get(at).copied().ok_or(ScanStop::NeedsMore)
}

/// The offset of the first of the `wanted` bytes from `at` on, or else the length of `bytes`.
#[inline(always)]
pub(super) fn find<const N: usize>(bytes: &[u8], mut at: usize, wanted: [u8; N]) -> usize {
    while let Some(vector) = bytes.get(at..at + 16) {
        match matching(vector, wanted) {
            0 => at += 16,
            found => return at + found.trailing_zeros() as usize,
        }
    }
    bytes[at..].iter().position(|byte| wanted.contains(byte)).map_or(bytes.len(), |len| at + len)
}

/// Whether `literal` stands at `at`. More is needed if the bytes end before that can be told.
pub(super) fn starts_at(bytes: &[u8], at: usize, literal: &[u8]) -> ScanResult<bool> {
    if bytes.len() - at < literal.len() && literal.starts_with(&bytes[at..]) {
        return Err(ScanStop::NeedsMore);
    }
    Ok(bytes[at..].starts_with(literal))
}

/// The offset just after the next `literal`.
pub(super) fn end_of_next(bytes: &[u8], at: usize, literal: &[u8]) -> ScanResult<usize> {
    memchr::memmem::find(&bytes[at..], literal).map(|len| at + len + literal.len()).ok_or(ScanStop::NeedsMore)
}

#[inline(always)]
pub(super) fn skip_spaces(bytes: &[u8], mut at: usize) -> ScanResult<usize> {
    while is_space(byte_at(bytes, at)?) {
        at += 1;
    }
    Ok(at)
}

/// Reads the name at `start`.
#[inline(always)]
pub(super) fn name(bytes: &[u8], start: usize) -> ScanResult<Name> {
    let mut local_start = start;
    let mut end = start;
    if let Some(&head) = bytes[start..].first_chunk() {
        // Letters, digits, `:` and `_` are passed 16 at a time, with no branch that depends on the name's length.
        let head = u8x16::from(head);
        let all = u8x16::splat;
        let within = |bytes: u8x16, low: u8, high: u8| bytes.max(all(low)).min(all(high)).simd_eq(bytes);
        let usual = within(head | all(0x20), b'a', b'z') | within(head, b'0', b':') | head.simd_eq(all(b'_'));
        let len = usual.to_bitmask().trailing_ones();
        let colons = head.simd_eq(all(b':')).to_bitmask() & ((1 << len) - 1);
        local_start = start + (32 - colons.leading_zeros()) as usize;
        end = start + len as usize;
    }
    loop {
        match byte_at(bytes, end)? {
            other if IN_NAME[usize::from(other)] => {}
            b':' => local_start = end + 1,
            _ => break,
        }
        end += 1;
    }
    // The bytes of a name that are below `:` are the digits, `-` and `.`, none of which can start it.
    if end == start || bytes[start] < b':' {
        return refuse(start, "a name must start here, with a letter or `_`; in text, write `&lt;` for `<`");
    }
    Ok(Name { start, local_start, end })
}

/// Reads the rest of a start tag, from the end of its name, and puts its attributes in `found`.
#[inline(always)]
pub(super) fn attributes(bytes: &[u8], mut at: usize, found: &mut Vec<Attribute>) -> ScanResult<TagEnd> {
    found.clear();
    if bytes[at] == b'>' {
        return Ok(TagEnd { end: at + 1, is_self_closing: false });
    }
    loop {
        let next = skip_spaces(bytes, at)?;
        match bytes[next] {
            b'>' => return Ok(TagEnd { end: next + 1, is_self_closing: false }),
            b'/' if byte_at(bytes, next + 1)? == b'>' => return Ok(TagEnd { end: next + 2, is_self_closing: true }),
            _ if next == at => return refuse(at, "a tag goes on here with a space, `>` or `/>`"),
            _ => found.push(attribute(bytes, next)?),
        }
        at = found[found.len() - 1].value.end + 1;
    }
}

#[inline]
fn attribute(bytes: &[u8], at: usize) -> ScanResult<Attribute> {
    let name = name(bytes, at)?;
    let equals = skip_spaces(bytes, name.end)?;
    let quote_at = if bytes[equals] == b'=' { skip_spaces(bytes, equals + 1)? } else { equals };
    let quote = bytes[quote_at];
    let mut end = quote_at + 1;
    if quote_at == equals || !matches!(quote, b'"' | b'\'') {
        return refuse(quote_at, "an attribute needs `=` and a value in quotes");
    }
    loop {
        end = find(bytes, end, [quote, b'&', b'<']);
        match byte_at(bytes, end)? {
            b'&' => end = reference(bytes, end)?.1,
            b'<' => return refuse(end, "an attribute's value holds `<`; close its quotes, or write `&lt;`"),
            _ => return Ok(Attribute { name, value: quote_at + 1..end }),
        }
    }
}

/// The character that a reference stands for, and where the reference ends.
pub(super) fn reference(bytes: &[u8], at: usize) -> ScanResult<(char, usize)> {
    let mut end = at + 1 + usize::from(byte_at(bytes, at + 1)? == b'#');
    while IN_NAME[usize::from(byte_at(bytes, end)?)] {
        end += 1;
    }
    let (digits, radix) = match &bytes[at + 1..=end] {
        b"amp;" => return Ok(('&', end + 1)),
        b"lt;" => return Ok(('<', end + 1)),
        b"gt;" => return Ok(('>', end + 1)),
        b"quot;" => return Ok(('"', end + 1)),
        b"apos;" => return Ok(('\'', end + 1)),
        [b'#', b'x', digits @ .., b';'] => (digits, 16),
        [b'#', digits @ .., b';'] => (digits, 10),
        [_, .., b';'] => {
            let entity = String::from_utf8_lossy(&bytes[at..=end]);
            let fix = "write the character itself, or put it in with a `replace` rule";
            return refuse(
                at,
                format!("{} is none of XML's own five entities, and no other is expanded; {fix}", Quoted(&entity)),
            );
        }
        _ => return refuse(at, "`&` starts no reference here; write `&amp;`"),
    };
    let number = str::from_utf8(digits).ok().and_then(|digits| u32::from_str_radix(digits, radix).ok());
    match number.and_then(char::from_u32).filter(|&c| is_char(c)) {
        Some(c) => Ok((c, end + 1)),
        None => refuse(
            at,
            format!("{} is no character that XML allows", Quoted(&String::from_utf8_lossy(&bytes[at..=end]))),
        ),
    }
}

/// Whether XML allows a character, even as a reference.
pub(super) fn is_char(c: char) -> bool {
    !matches!(c, '\0'..='\u{8}' | '\u{B}' | '\u{C}' | '\u{E}'..='\u{1F}' | '\u{FFFE}' | '\u{FFFF}')
}

/// The end of the DOCTYPE in which `at` lies, with the declarations between its square brackets.
pub(super) fn doctype_end(bytes: &[u8], mut at: usize) -> ScanResult<usize> {
    let mut in_subset = false;
    loop {
        at = find(bytes, at, *b"\"'[]<>");
        at = match byte_at(bytes, at)? {
            quote @ (b'"' | b'\'') => end_of_next(bytes, at + 1, &[quote])?,
            b'<' if starts_at(bytes, at, b"<!--")? => end_of_next(bytes, at + 4, b"-->")?,
            b'<' if starts_at(bytes, at, b"<?")? => end_of_next(bytes, at + 2, b"?>")?,
            b'>' if !in_subset => return Ok(at + 1),
            other => {
                in_subset = other == b'[' || (in_subset && other != b']');
                at + 1
            }
        };
    }
}
